"""The tools of all sources under one set of names, as they come and go."""

import logging
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple

import anyio
from anyio import to_thread

from ..agent.toolbox import public_names
from ..agent.tools import Listing
from ..calling.floors import matches
from ..catalog import Catalog, Function
from ..errors import InputError
from .source import Source

log = logging.getLogger("gramcall")


class Entry(NamedTuple):
    source: Source
    own_name: str
    read_only: bool


@dataclass(frozen=True)
class Snapshot:
    # The tools that can be called now.
    catalog: Catalog
    # By name. Also those of a source that is down.
    entries: dict[str, Entry]
    # Why a source cannot be used, by its title.
    unavailable: dict[str, str]


class _State(NamedTuple):
    source: Source
    listing: Listing | None
    fault: str | None


class Directory:
    def __init__(self, sources: Sequence[Source], only: Sequence[str] | None = None, read_only: bool = False) -> None:
        self._sources, self._only, self._read_only = sources, only, read_only
        self._states: list[_State] = []
        self._snapshot, self._building = Snapshot(Catalog(), {}, {}), anyio.Lock()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Starts every source, and waits for none."""
        async with anyio.create_task_group() as tasks:
            for source in self._sources:
                tasks.start_soon(source.keep_open)
            tasks.start_soon(self._check_only)
            yield
            tasks.cancel_scope.cancel()

    async def current(self) -> Snapshot:
        async with anyio.create_task_group() as tasks:
            for source in self._sources:
                tasks.start_soon(source.settle)
        async with self._building:
            states = [_State(source, source.listing, source.fault) for source in self._sources]
            if states != self._states:
                self._snapshot, self._states = await to_thread.run_sync(self._build, states), states
            return self._snapshot

    async def _check_only(self) -> None:
        entries = (await self.current()).entries
        for pattern in self._only or ():
            if not any(_matches(pattern, name, entry) for name, entry in entries.items()):
                log.warning("warning: --only %s: no tool that is served so far has such a name", pattern)

    def _is_served(self, name: str, entry: Entry) -> bool:
        if self._read_only and not entry.read_only:
            return False
        return self._only is None or any(_matches(pattern, name, entry) for pattern in self._only)

    def _entries(self, states: list[_State]) -> dict[str, Entry]:
        listed = [(source, listing) for source, listing, _ in states if listing]
        renamings = public_names([(source.label, listing.names) for source, listing in listed])
        named = [
            (name, Entry(source, own, own in listing.read_only))
            for (source, listing), renamed in zip(listed, renamings, strict=True)
            for own, name in renamed.items()
        ]
        served = [(name, entry) for name, entry in named if self._is_served(name, entry)]
        counts = Counter(name for name, _ in served)
        for name in (name for name, count in counts.items() if count > 1):
            log.warning("warning: several tools are called %r, so none of them is served; rename one", name)
        return {name: entry for name, entry in served if counts[name] == 1}

    def _build(self, states: list[_State]) -> Snapshot:
        entries = self._entries(states)
        functions: list[Function] = []
        unavailable = {source.title: fault for source, _, fault in states if fault}
        for source, listing, fault in states:
            if fault or not listing:
                continue
            names = {entry.own_name: name for name, entry in entries.items() if entry.source is source}
            try:
                functions += [f.model_copy(update={"name": names[f.name]}) for f in listing.load(names)]
            except InputError as error:
                log.warning("warning: %s", error)
                unavailable[source.title] = str(error)
        return Snapshot(Catalog(functions), entries, unavailable)


def _matches(pattern: str, name: str, entry: Entry) -> bool:
    """LABEL_NAME always counts, since the source that shares the name may not have started."""
    label = entry.source.label
    return matches(name, pattern) or (bool(label) and pattern == f"{label}_{entry.own_name}")
