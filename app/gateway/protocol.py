"""The gateway as an MCP server."""

import sys
from contextlib import redirect_stdout
from importlib.metadata import version
from typing import Any

import anyio
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, CallToolRequestParams, CallToolResult, ListToolsResult, Tool, ToolAnnotations
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from ..catalog.spellings import compile_schema
from ..errors import GramcallError
from ..storage.files import to_json
from .gateway import Gateway, check_arguments
from .source import text_result

_COUNT = 5
_REQUEST = {"type": "string", "description": "What is to be done, in plain words, with any values that it needs."}


def _schema(required: str, **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": [required], "additionalProperties": False}


TOOLS = [
    Tool(
        name="find_tools",
        description="Search the tools that are behind this server, and get the best definitions. "
        "A tool that is named exactly comes first. Run one with call_tool.",
        input_schema=_schema(
            "request", request=_REQUEST, count={"type": "integer", "minimum": 1, "maximum": 50, "default": _COUNT}
        ),
        annotations=ToolAnnotations(read_only_hint=True),
    ),
    Tool(
        name="draft_call",
        description="Have a small local model choose a tool and write its arguments. Runs nothing. Returns the call, "
        "a status, a confidence from 0 to 1, and a question if a value is missing. Check the call, then pass it to "
        "call_tool.",
        input_schema=_schema("request", request=_REQUEST),
        annotations=ToolAnnotations(read_only_hint=True),
    ),
    Tool(
        name="call_tool",
        description="Run a tool that find_tools or draft_call gave, and get its result.",
        input_schema=_schema(
            "name", name={"type": "string"}, arguments={"type": "object", "description": "As its inputSchema says."}
        ),
        annotations=ToolAnnotations(read_only_hint=False, destructive_hint=True),
    ),
]


def _for_protocol(result: CallToolResult, protocol: str) -> CallToolResult:
    """Before 2026-07-28, structured content could only be an object."""
    if protocol in MODERN_PROTOCOL_VERSIONS or isinstance(result.structured_content, dict | None):
        return result
    return result.model_copy(update={"structured_content": {"result": result.structured_content}})


def create_server(gateway: Gateway, timeout: float) -> Server[None]:
    """`timeout` is for a search or a draft. The gateway's sources run as long as the server does."""
    schemas = {tool.name: compile_schema(tool.input_schema) for tool in TOOLS}

    async def answer(name: str, given: dict[str, Any]) -> CallToolResult:
        check_arguments(name, schemas[name], given)
        if name == "call_tool":
            return await gateway.call(given["name"], given.get("arguments", {}))
        with anyio.move_on_after(timeout):
            if name == "find_tools":
                data = await gateway.find(given["request"], int(given.get("count", _COUNT)))
            else:
                data = await gateway.draft(given["request"])
            return text_result(to_json(data), is_error=False).model_copy(update={"structured_content": data})
        return text_result(f"Error: no answer within {timeout:g} s", is_error=True)

    async def call_tool(context: ServerRequestContext[None], call: CallToolRequestParams) -> CallToolResult:
        if call.name not in schemas:
            raise MCPError(INVALID_PARAMS, f"the tools of this server are {', '.join(schemas)}, not {call.name!r:.200}")
        try:
            return _for_protocol(await answer(call.name, call.arguments or {}), context.protocol_version)
        except (GramcallError, OSError) as error:
            return text_result(f"Error: {error}", is_error=True)

    async def list_tools(*_: object) -> ListToolsResult:
        return ListToolsResult(tools=TOOLS)

    return Server(
        "gramcall",
        version=version("gramcall"),
        lifespan=lambda _: gateway.directory.running(),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def serve_stdio(server: Server[None]) -> None:
    async with stdio_server() as (reading, writing):
        # The SDK diverts the descriptor, but text left in Python's buffer would reach the client at exit.
        with redirect_stdout(sys.stderr):
            await server.run(reading, writing, server.create_initialization_options())
