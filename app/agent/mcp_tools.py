"""The tools of an MCP server, over stdio or streamable HTTP."""

import json
import os
import sys
import weakref
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from ..catalog import Catalog
from ..errors import InputError
from ..storage.documents import read_document
from .tools import timed_out

_START_SECONDS = 60
_MOST_PAGES = 1000


def read_servers(path: Path) -> dict[str, dict[str, Any]]:
    document = read_document(path)
    servers = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(servers, dict):
        raise InputError(f'{path}: expected {{"mcpServers": {{NAME: {{"command": …}} or {{"url": …}}}}}}')
    for name, server in servers.items():
        if not isinstance(server, dict) or not isinstance(server.get("command", server.get("url")), str):
            raise InputError(f'{path}: server {name!r} needs a "command" or a "url"')
    return {name: server for name, server in servers.items() if not server.get("disabled")}


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


@asynccontextmanager
async def _connected(server: dict[str, Any]) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        transport: Any
        if "command" in server:
            launch = StdioServerParameters(**{k: server[k] for k in ("command", "args", "env", "cwd") if k in server})
            transport = stdio_client(launch, sys.__stderr__ or stack.enter_context(Path(os.devnull).open("w")))  # noqa: SIM115
        else:
            http = httpx2.AsyncClient(headers=server.get("headers"), timeout=httpx2.Timeout(30, read=None))
            transport = streamable_http_client(server["url"], http_client=await stack.enter_async_context(http))
        yield await stack.enter_async_context(Client(transport, read_timeout_seconds=_START_SECONDS))


def _disconnect(stack: ExitStack) -> None:
    with suppress(Exception):  # a server that has died cannot be closed politely
        stack.close()


class McpTools:
    def __init__(self, name: str, server: dict[str, Any]) -> None:
        stack = ExitStack()
        # Also at exit, if nobody closes it: any later, the portal would wait for ever on its frozen thread.
        self._disconnect = weakref.finalize(self, _disconnect, stack)
        try:
            self._portal = stack.enter_context(start_blocking_portal())
            self._client = stack.enter_context(self._portal.wrap_async_context_manager(_connected(server)))
            self.catalog = Catalog(self._portal.call(self._list))
        except Exception as error:  # the SDK raises its own errors, its transports', and groups of them
            self.close()
            raise InputError(f"MCP server {name!r} cannot be used: {_cause(error)}") from error

    async def _list(self) -> list[dict[str, Any]]:
        tools: list[dict[str, Any]] = []
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await self._client.list_tools(cursor=cursor)
            tools += [{"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in page.tools]
            if not (cursor := page.next_cursor):
                return tools
        raise InputError(f"its list of tools is longer than {_MOST_PAGES} pages")

    async def _call(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        with anyio.move_on_after(timeout):
            result = await self._client.call_tool(name, arguments, read_timeout_seconds=timeout + 1)
            text = "\n".join(getattr(part, "text", None) or f"[{part.type}]" for part in result.content)
            text = text or json.dumps(result.structured_content or "Done.", ensure_ascii=False)
            return f"Error: {text}" if result.is_error else text
        return timed_out(timeout)

    def run(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        try:
            return str(self._portal.call(self._call, name, arguments, timeout))
        except Exception as error:
            return f"Error: the tool's server failed: {_cause(error)}"

    def close(self) -> None:
        self._disconnect()
