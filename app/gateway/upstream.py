"""An MCP server behind the gateway."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp import Client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types import CallToolResult, ToolListChangedNotification

from ..agent.mcp_tools import START_SECONDS, McpListing, cause, list_tools, transport
from ..agent.tools import timed_out
from .source import Source, text_result

_CHANGE_PATIENCE_SECONDS = 2
_RESUBSCRIBE_SECONDS = 5
_PROTOCOL_META = "io.modelcontextprotocol/"


@asynccontextmanager
async def _watched(server: dict[str, Any]) -> AsyncIterator[Any]:
    """A transport that raises when its server ends. The SDK's own would only fail the next call."""
    async with transport(server) as (reading, writing), anyio.create_task_group() as tasks:
        sender, receiver = anyio.create_memory_object_stream[Any]()

        async def relay() -> None:
            with sender, suppress(anyio.BrokenResourceError):
                async for message in reading:
                    await sender.send(message)
                raise ConnectionError("it closed the connection")

        tasks.start_soon(relay)
        with receiver:
            yield receiver, writing
        tasks.cancel_scope.cancel()


class Upstream(Source):
    _client: Client
    _connection: anyio.CancelScope

    def __init__(self, name: str, server: dict[str, Any]) -> None:
        super().__init__(f"MCP server {name!r}", name)
        self._server, self._changed = server, anyio.Event()

    async def _serve(self) -> None:
        client = Client(
            _watched(self._server),
            read_timeout_seconds=START_SECONDS,
            message_handler=self._on_message,
            cache=None,
            validate_tool_results=False,
        )
        async with client, anyio.create_task_group() as tasks:
            self._client, self._connection = client, tasks.cancel_scope
            if (tools := client.server_capabilities.tools) and tools.list_changed:
                tasks.start_soon(self._subscribe)
            while True:
                self._changed = anyio.Event()
                self._offer(McpListing(self.label, await list_tools(client)))
                await self._changed.wait()

    def _on_change(self) -> None:
        self._expect_listing(_CHANGE_PATIENCE_SECONDS)
        self._changed.set()

    async def _on_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._on_change()

    async def _subscribe(self) -> None:
        """From protocol 2026-07-28 on, a server tells of changes only when it is asked to."""
        with suppress(ListenNotSupportedError):
            while True:
                with suppress(MCPError, SubscriptionLost, TimeoutError):
                    async with self._client.listen(tools_list_changed=True) as changes:
                        self._on_change()  # for what happened while nobody listened
                        async for _ in changes:
                            self._on_change()
                await anyio.sleep(_RESUBSCRIBE_SECONDS)

    async def call(self, name: str, arguments: dict[str, Any], timeout: float) -> CallToolResult:
        client, connection = self._client, self._connection
        try:
            with anyio.fail_after(timeout):
                result = await client.call_tool(name, arguments, read_timeout_seconds=timeout + 1)
        except TimeoutError:
            return text_result(timed_out(timeout), is_error=True)
        except (ConnectionClosedError, SessionNotFoundError) as error:
            if client is self._client and not self.fault:
                self._fail(cause(error))
                connection.cancel()
            # Never sent again from here: the tool may have acted before its server was lost.
            return text_result(f"Error: {self.title} was lost, and the tool may or may not have run.", is_error=True)
        except Exception as error:
            return text_result(f"Error: {self.title} failed: {cause(error)}", is_error=True)
        # The protocol's own keys describe that connection, and not the tool's result.
        meta = {key: value for key, value in (result.meta or {}).items() if not key.startswith(_PROTOCOL_META)}
        return result.model_copy(update={"meta": meta or None})
