"""The tools of an MCP server, over stdio or streamable HTTP."""

import json
import os
import re
import sys
import warnings
import weakref
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Tool, ToolAnnotations

from ..catalog import Catalog, Function
from ..errors import DefinitionWarning, InputError
from ..mentions.mentions import leaves
from ..storage.documents import read_document
from .tools import timed_out

START_SECONDS = 60
_MOST_PAGES = 1000
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^{}]*))?\}")


def read_servers(path: Path) -> dict[str, dict[str, Any]]:
    document = read_document(path)
    servers = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(servers, dict):
        raise InputError(f'{path}: expected {{"mcpServers": {{NAME: {{"command": …}} or {{"url": …}}}}}}')
    for name, server in servers.items():
        if not isinstance(server, dict) or not isinstance(server.get("command", server.get("url")), str):
            raise InputError(f'{path}: server {name!r} needs a "command" or a "url"')
    return {name: _expanded(s, f"{path}: server {name!r}") for name, s in servers.items() if not s.get("disabled")}


def _expanded(setting: Any, place: str) -> Any:
    """With `${NAME}` and `${NAME:-default}` read from the environment."""

    def value(match: re.Match[str]) -> str:
        if match[2] is None and match[1] not in os.environ:
            raise InputError(f"{place} needs the environment variable {match[1]}, which is not set")
        return os.environ.get(match[1]) or match[2] or ""

    if isinstance(setting, dict):
        return {key: _expanded(part, place) for key, part in setting.items()}
    if isinstance(setting, list):
        return [_expanded(part, place) for part in setting]
    return _VARIABLE.sub(value, setting) if isinstance(setting, str) else setting


def _in_words(part: Any) -> str:
    if part.type == "text":
        return str(part.text)
    if part.type == "resource_link":
        return " ".join(filter(None, [f"{part.name}: {part.uri}", part.description and f"({part.description})"]))
    if part.type == "resource":
        resource = part.resource
        return f"{resource.uri}: {getattr(resource, 'text', None) or f'[{resource.mime_type or part.type}]'}"
    return f"[{getattr(part, 'mime_type', part.type)}]"


def observation(result: Any) -> str:
    parts, structured = [_in_words(part) for part in result.content], result.structured_content
    # A server should send its structured content as text too, and then it is not said twice.
    unsaid = [leaf for leaf in leaves(structured) if leaf is not None and not _is_among(leaf, parts)]
    text = "\n".join([*filter(None, parts), *([json.dumps(structured, ensure_ascii=False)] if unsaid else [])])
    return f"Error: {text or 'the tool failed, and gave no reason.'}" if result.is_error else text or "Done."


def _is_among(leaf: Any, parts: list[str]) -> bool:
    return any(spelling in part for part in parts for spelling in (str(leaf), json.dumps(leaf).strip('"')))


def cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


@asynccontextmanager
async def transport(server: dict[str, Any]) -> AsyncIterator[Any]:
    """The two streams to a server of an mcpServers file."""
    async with AsyncExitStack() as stack:
        opening: Any
        if "command" in server:
            launch = StdioServerParameters(**{k: server[k] for k in ("command", "args", "env", "cwd") if k in server})
            opening = stdio_client(launch, sys.__stderr__ or stack.enter_context(Path(os.devnull).open("w")))  # noqa: SIM115
        else:
            http = httpx2.AsyncClient(headers=server.get("headers"), timeout=httpx2.Timeout(30, read=None))
            opening = streamable_http_client(server["url"], http_client=await stack.enter_async_context(http))
        yield await stack.enter_async_context(opening)


async def list_tools(client: Client) -> list[Tool]:
    """Every page of them."""
    tools: list[Tool] = []
    cursor = None
    for _ in range(_MOST_PAGES if client.server_capabilities.tools else 0):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    if cursor:
        raise InputError(f"its list of tools is longer than {_MOST_PAGES} pages")
    return tools


class McpListing:
    """The tools that a server has listed."""

    def __init__(self, name: str, listed: list[Tool]) -> None:
        self._name, self._tools = name, {tool.name: tool for tool in listed}
        self.names = list(self._tools)
        hints = {tool.name: tool.annotations or ToolAnnotations() for tool in listed}
        self.read_only = frozenset(tool for tool, hint in hints.items() if hint.read_only_hint)
        # By the protocol, a tool that changes things is destructive unless it says that it is not.
        additive = {tool for tool, hint in hints.items() if hint.destructive_hint is False}
        self.destructive = frozenset(hints) - self.read_only - additive

    def load(self, names: Collection[str]) -> Catalog:
        usable: list[Function] = []
        for tool in (tool for tool in self._tools.values() if tool.name in names):
            try:
                usable += Catalog(
                    [{"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}]
                )
            except InputError as error:
                message = f"MCP server {self._name!r}: a tool is left out: {error}"
                warnings.warn(message, DefinitionWarning, stacklevel=2)
        if not self._tools or (names and not usable):
            warnings.warn(f"MCP server {self._name!r} has no usable tool", DefinitionWarning, stacklevel=2)
        return Catalog(usable)


def _disconnect(stack: ExitStack) -> None:
    with suppress(Exception):  # a server that has died cannot be closed politely
        stack.close()


class McpTools(McpListing):
    def __init__(self, name: str, server: dict[str, Any]) -> None:
        stack = ExitStack()
        # Also at exit, if nobody closes it: any later, the portal would wait for ever on its frozen thread.
        self._disconnect = weakref.finalize(self, _disconnect, stack)
        try:
            self._portal = stack.enter_context(start_blocking_portal())
            client = Client(transport(server), read_timeout_seconds=START_SECONDS)
            self._client = stack.enter_context(self._portal.wrap_async_context_manager(client))
            listed = self._portal.call(list_tools, self._client)
        except Exception as error:  # the SDK raises its own errors, its transports', and groups of them
            self.close()
            raise InputError(f"MCP server {name!r} cannot be used: {cause(error)}") from error
        super().__init__(name, listed)

    async def _call(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        with anyio.move_on_after(timeout):
            return observation(await self._client.call_tool(name, arguments, read_timeout_seconds=timeout + 1))
        return timed_out(timeout)

    def run(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        try:
            return str(self._portal.call(self._call, name, arguments, timeout))
        except Exception as error:
            return f"Error: the tool's server failed: {cause(error)}"

    def close(self) -> None:
        self._disconnect()
