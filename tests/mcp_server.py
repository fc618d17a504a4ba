"""An MCP server that lists one tool a page. With a port as its argument it speaks HTTP, else stdio."""

import os
import sys

import anyio
import uvicorn
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

PRODUCT = {"type": "object", "properties": {"product": {"type": "string"}}, "required": ["product"]}
DANGER = types.ToolAnnotations(destructive_hint=True)
READS = types.ToolAnnotations(read_only_hint=True)
TOOLS = [
    types.Tool(name="hang", description="Wait for ever.", input_schema={"type": "object"}),
    types.Tool(name="crash", description="End the server.", input_schema={"type": "object"}, annotations=DANGER),
    types.Tool(
        name="get_stock",
        description="Count how many of a product are in stock.",
        input_schema=PRODUCT,
        annotations=READS,
    ),
]
if os.environ.get("SHOP") == "faulty":
    TOOLS.append(types.Tool(name="odd", input_schema={"type": "object", "properties": {"a": {"$ref": "#/nowhere"}}}))
if os.environ.get("SHOP") == "hinted":
    for name, hints in {"titled": {"title": "Titled"}, "additive": {"destructive_hint": False}}.items():
        TOOLS.append(types.Tool(name=name, input_schema={"type": "object"}, annotations=types.ToolAnnotations(**hints)))


async def list_tools(_, parameters):
    page = int((parameters and parameters.cursor) or 0)
    return types.ListToolsResult(tools=[TOOLS[page]], next_cursor=str(page + 1) if page + 1 < len(TOOLS) else None)


async def call_tool(_, parameters):
    if parameters.name == "hang":
        await anyio.sleep_forever()
    if parameters.name == "crash":
        os._exit(1)
    return types.CallToolResult(content=[types.TextContent(type="text", text="37")])


handlers = {} if os.environ.get("SHOP") == "bare" else {"on_list_tools": list_tools, "on_call_tool": call_tool}
server = Server("shop", **handlers)


async def over_stdio():
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


if len(sys.argv) > 1:
    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=int(sys.argv[1]))
else:
    anyio.run(over_stdio)
