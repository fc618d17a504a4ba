"""Finding a tool, drafting a call, and running one."""

import difflib
import re
import threading
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import anyio
from anyio import to_thread
from mcp.types import CallToolResult

from ..calling.caller import Caller
from ..calling.result import Result
from ..calling.runtime import Runtime
from ..calling.searching import search_all
from ..conversation import Call
from ..errors import InputError
from ..schema.schema import Schema
from ..storage.files import to_json
from .directory import Directory, Snapshot

_QUOTED = re.compile(r"""[`"']([^\s`"']+)[`"']""")
_WORD = re.compile(r"[\w./-]*\w", re.ASCII)
_IDENTIFIER_MARK = re.compile(r"[_./\d-]|[a-z][A-Z]")


def check_arguments(name: str, schema: Schema, arguments: dict[str, Any]) -> None:
    if violation := schema.violation(arguments):
        raise InputError(f"{name} was not run: {violation}\nIts input schema: {to_json(schema.document)}")


def _named(request: str, snapshot: Snapshot) -> list[str]:
    """The tools that a request names. Within a sentence, a plain word such as `search` counts only in quotes."""
    identifiers = filter(_IDENTIFIER_MARK.search, _WORD.findall(request))
    words = dict.fromkeys([request.strip(), *_QUOTED.findall(request), *identifiers])
    renamed = [name for name, entry in snapshot.entries.items() if entry.own_name in words]
    return [name for name in dict.fromkeys([*words, *renamed]) if name in snapshot.catalog]


def _definition(name: str, snapshot: Snapshot) -> dict[str, Any]:
    function = snapshot.catalog[name]
    return {
        "name": name,
        "description": function.description,
        "inputSchema": function.parameters,
        "readOnly": snapshot.entries[name].read_only,
    }


def _first_call(calls: tuple[Call, ...]) -> dict[str, Any] | None:
    """As `call_tool` takes it."""
    return {"name": calls[0].name, "arguments": calls[0].parameters} if calls else None


def _drafted(result: Result, snapshot: Snapshot) -> dict[str, Any]:
    always = {
        "call": _first_call(result.calls),
        "status": result.status,
        "confidence": round(result.confidence, 4),
        "question": result.question,
    }
    closest = None if result.calls else result.function
    where_given = {
        "reason": result.reason,
        "draft": _first_call(result.draft),
        "found": result.found,
        "missing": list(result.missing),
        "closest": closest and _definition(closest, snapshot),
        "runners_up": [{"name": name, "probability": round(share, 4)} for name, share in result.runners_up],
        "edits": [asdict(edit) for edit in result.edits],
        "cuts": list(result.cuts),
        "unavailable": snapshot.unavailable,
    }
    return always | {key: value for key, value in where_given.items() if value}


def _why_not_served(name: str, snapshot: Snapshot) -> str:
    entry = snapshot.entries.get(name)
    if entry and (fault := snapshot.unavailable.get(entry.source.title)):
        return f"{name} was not run: {entry.source.title} cannot be used now: {fault}"
    names = [function.name for function in snapshot.catalog]
    close = _named(name, snapshot) or difflib.get_close_matches(name[:200], names)
    advice = f"the closest: {', '.join(close)}" if close else "ask find_tools"
    return f"no tool is called {name!r:.200}; {advice}{_outages(snapshot)}"


def _outages(snapshot: Snapshot) -> str:
    return "".join(f"\n{title} cannot be used now: {fault}" for title, fault in snapshot.unavailable.items())


class Gateway:
    """A search loads only what `runtime` needs for ranking. `start_caller` is called for the first draft."""

    def __init__(
        self, directory: Directory, runtime: Runtime, start_caller: Callable[[], Caller], tool_timeout: float
    ) -> None:
        self.directory, self._runtime, self._tool_timeout = directory, runtime, tool_timeout
        self._start_caller, self._starting = start_caller, threading.Lock()
        self._caller: Caller | None = None
        # Requests that wait for a model do so in queues of their own, and hold no thread that a call needs.
        self._searches, self._loads = anyio.CapacityLimiter(1), anyio.CapacityLimiter(1)

    async def _with_tools(self) -> Snapshot:
        snapshot = await self.directory.current()
        if not snapshot.catalog:
            raise InputError(f"no tool is served{_outages(snapshot)}")
        return snapshot

    def _loaded_caller(self) -> Caller:
        with self._starting:  # a request that gave up leaves its thread loading
            self._caller = self._caller or self._start_caller()
            return self._caller

    async def find(self, request: str, count: int) -> dict[str, Any]:
        snapshot = await self._with_tools()

        def best() -> list[str]:
            (ranked,) = search_all(self._runtime, snapshot.catalog, [request], count)
            return list(dict.fromkeys([*_named(request, snapshot), *ranked]))[:count]

        names = await to_thread.run_sync(best, abandon_on_cancel=True, limiter=self._searches)
        found: dict[str, Any] = {"tools": [_definition(name, snapshot) for name in names]}
        return found | {"unavailable": snapshot.unavailable} if snapshot.unavailable else found

    async def draft(self, request: str) -> dict[str, Any]:
        caller = await to_thread.run_sync(self._loaded_caller, abandon_on_cancel=True, limiter=self._loads)
        snapshot = await self._with_tools()
        return _drafted(await caller.acall(request, functions=snapshot.catalog), snapshot)

    async def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        snapshot = await self.directory.current()
        if name not in snapshot.catalog:
            raise InputError(_why_not_served(name, snapshot))
        await to_thread.run_sync(check_arguments, name, snapshot.catalog[name].compiled, arguments)
        entry = snapshot.entries[name]
        return await entry.source.call(entry.own_name, arguments, self._tool_timeout)
