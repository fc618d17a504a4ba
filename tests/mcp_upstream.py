"""An MCP server for the gateway's tests: `mcp_upstream.py shop|weather [legacy|PORT]`. It lists two tools a page."""

import os
import sys

import anyio
import uvicorn
from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.message import SessionMessage
from mcp.shared.subscriptions import ToolsListChanged

ROLE, MODE = sys.argv[1], "".join(sys.argv[2:])


def tool(name, description, *required, reads=False):
    schema = {"type": "object", "properties": {key: {"type": "string"} for key in required}, "required": required}
    hints = types.ToolAnnotations(read_only_hint=reads)
    return types.Tool(name=name, description=description, input_schema=schema, annotations=hints)


PROCESS_ID = tool("process_id", "Give the id of the server's process.", reads=True)
TOOLS = {
    "shop": [
        PROCESS_ID,
        tool("hang", "Wait for ever."),
        tool("crash", "End the server."),
        tool("unlock", "Offer one more tool."),
        tool("photograph", "Take a picture."),
        tool("get_stock", "Count how many of a product are in stock.", "product", reads=True),
    ],
    "weather": [PROCESS_ID, tool("get_weather", "Get the current weather in a city.", "city", reads=True)],
}[ROLE]
bus = InMemorySubscriptionBus()


async def list_tools(_, parameters):
    start = int((parameters and parameters.cursor) or 0)
    more = str(start + 2) if start + 2 < len(TOOLS) else None
    return types.ListToolsResult(tools=TOOLS[start : start + 2], next_cursor=more)


async def call_tool(context, call):
    match call.name:
        case "hang":
            await anyio.sleep_forever()
        case "crash":
            os._exit(1)
        case "unlock":
            TOOLS.append(tool("refund", "Pay an order back."))
            await (context.session.send_tool_list_changed() if MODE == "legacy" else bus.publish(ToolsListChanged()))
        case "photograph" if call.arguments:
            return types.CallToolResult(content=[], structured_content=list(call.arguments))
        case "photograph":
            parts = [types.TextContent(text="blurred " * 5000), types.ImageContent(data="AAAA", mime_type="image/png")]
            return types.CallToolResult(content=parts, structured_content={"iso": 9}, is_error=True, _meta={"lens": 2})
    text = os.getpid() if call.name == "process_id" else " ".join([ROLE, call.name, *(call.arguments or {}).values()])
    return types.CallToolResult(content=[types.TextContent(text=str(text))])


server = Server(ROLE, on_list_tools=list_tools, on_call_tool=call_tool, on_subscriptions_listen=ListenHandler(bus))


async def over_stdio():
    async with stdio_server() as (reading, writing):
        if MODE == "legacy":  # a server from before 2026 does not know the client's first question
            unknown = types.ErrorData(code=types.METHOD_NOT_FOUND, message="Method not found")
            asked = (await reading.receive()).message
            await writing.send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=asked.id, error=unknown)))
        await server.run(
            reading, writing, server.create_initialization_options(NotificationOptions(tools_changed=True))
        )


if MODE.isdigit():
    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=int(MODE))
else:
    anyio.run(over_stdio)
