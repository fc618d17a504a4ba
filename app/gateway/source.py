"""A source of tools that is opened in the background, and opened again whenever it fails."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import anyio
from anyio import to_thread
from mcp.types import CallToolResult, TextContent

from ..agent.mcp_tools import cause
from ..agent.tools import Listing, Tools
from ..conversation import valid_text

_START_PATIENCE_SECONDS = 10
_FIRST_PAUSE_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 60
log = logging.getLogger("gramcall")


def text_result(text: str, *, is_error: bool) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=valid_text(text))], is_error=is_error)


class Source(ABC):
    def __init__(self, title: str, label: str) -> None:
        # The title is for messages. The label goes before a tool's name that another source has too.
        self.title, self.label = title, label
        # The latest. It is kept while the source is down, so that no other source's tool is renamed.
        self.listing: Listing | None = None
        # Why its tools cannot be used now.
        self.fault: str | None = "it is still starting"
        self._settled = anyio.Event()
        self._patience_ends: float | None = None

    @abstractmethod
    async def _serve(self) -> None:
        """Open the source, `_offer` its tools, and stay until it fails."""

    @abstractmethod
    async def call(self, name: str, arguments: dict[str, Any], timeout: float) -> CallToolResult:
        """Whatever goes wrong is a result that is marked as an error."""

    async def keep_open(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            opened = anyio.current_time()
            try:
                await self._serve()
                self._fail(self.fault or "it was closed")
            except Exception as error:  # the SDK raises its own errors, its transports', and groups of them
                self._fail(cause(error))
            if anyio.current_time() - opened > _LONGEST_PAUSE_SECONDS:
                pause = _FIRST_PAUSE_SECONDS
            await anyio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    async def settle(self) -> None:
        """Wait for a list of tools that is on its way, but only for a while, which all requests share."""
        if self._patience_ends is None:
            self._patience_ends = anyio.current_time() + _START_PATIENCE_SECONDS
        with anyio.CancelScope(deadline=self._patience_ends):
            await self._settled.wait()

    def _expect_listing(self, seconds: float) -> None:
        if self._settled.is_set():
            self._settled, self._patience_ends = anyio.Event(), anyio.current_time() + seconds

    def _offer(self, listing: Listing) -> None:
        if self.fault:
            log.info("%s is ready; tools: %d", self.title, len(listing.names))
        self.listing, self.fault = listing, None
        self._settled.set()

    def _fail(self, fault: str) -> None:
        if fault != self.fault:
            log.warning("warning: %s cannot be used, and will be tried again: %s", self.title, fault)
        self.fault = fault
        self._settled.set()


class FileSource(Source):
    """A Python file or an OpenAPI file. Their tools block, and answer in text."""

    _tools: Tools

    def __init__(self, title: str, label: str, open_tools: Callable[[], Tools]) -> None:
        super().__init__(title, label)
        self._open_tools = open_tools

    async def _serve(self) -> None:
        self._tools = await to_thread.run_sync(self._open_tools, abandon_on_cancel=True)
        try:
            self._offer(self._tools)
            await anyio.sleep_forever()
        finally:
            self._tools.close()

    async def call(self, name: str, arguments: dict[str, Any], timeout: float) -> CallToolResult:
        # With a limiter of its own, a call that hangs takes no thread from the pool that all requests share.
        text = await to_thread.run_sync(
            self._tools.run, name, arguments, timeout, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
        )
        return text_result(text, is_error=text.startswith("Error: "))
