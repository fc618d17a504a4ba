"""Tools from several sources, as one catalogue."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..catalog import Catalog
from ..errors import InputError
from .tool_file import ToolFile
from .tools import PythonTools, Tools

FilePath = str | os.PathLike[str]


def matching(patterns: Iterable[str], names: Collection[str], option: str) -> set[str]:
    """The names that any of the globs matches. A glob that matches none is a mistake in `option`."""
    found: set[str] = set()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        matched = {pattern} if pattern in names else {name for name in names if fnmatchcase(name, pattern)}
        if not matched:
            raise InputError(f"{option} {pattern}: no tool has such a name")
        found |= matched
    return found


def public_names(sources: Sequence[tuple[str, Collection[str]]]) -> list[dict[str, str]]:
    """For each label and its tools, what they are called among the others: a shared name becomes LABEL_NAME."""
    counts = Counter(own for _, names in sources for own in names)
    return [{own: f"{label}_{own}" if label and counts[own] > 1 else own for own in names} for label, names in sources]


class Toolbox:
    """Opens the sources, and loads the tools that `only` matches."""

    def __init__(
        self,
        tools: Iterable[Callable[..., Any] | FilePath] = (),
        *,
        mcp: FilePath | None = None,
        openapi: FilePath | None = None,
        base_url: str | None = None,
        headers: Mapping[str, str] | None = None,
        only: Iterable[str] | None = None,
    ) -> None:
        self._sources: list[tuple[str, Tools]] = []
        self._owners: dict[str, tuple[Tools, str]] = {}
        try:
            for source in _opened(list(tools), mcp, openapi, base_url, headers):
                self._sources.append(source)
            self.catalog = self._load(only)
        except BaseException:
            self.close()
            raise
        self.read_only = frozenset(name for name, (source, own) in self._owners.items() if own in source.read_only)
        self.destructive = frozenset(name for name, (source, own) in self._owners.items() if own in source.destructive)

    def _load(self, only: Iterable[str] | None) -> Catalog:
        # Names are settled first, so that a tool is called the same whichever others are left out.
        renamings = public_names([(label, source.names) for label, source in self._sources])
        offered = {name for renamed in renamings for name in renamed.values()}
        wanted = offered if only is None else matching(only, offered, "--only")
        functions = []
        for (_, source), renamed in zip(self._sources, renamings, strict=True):
            for function in source.load({own for own, name in renamed.items() if name in wanted}):
                self._owners[renamed[function.name]] = (source, function.name)
                functions.append(function.model_copy(update={"name": renamed[function.name]}))
        return Catalog(functions)

    def run(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        source, own_name = self._owners[name]
        return source.run(own_name, arguments, timeout)

    @property
    def is_open(self) -> bool:
        return bool(self._sources)

    def close(self) -> None:
        while self._sources:
            self._sources.pop()[1].close()


def _opened(
    tools: list[Any],
    mcp: FilePath | None,
    openapi: FilePath | None,
    base_url: str | None,
    headers: Mapping[str, str] | None,
) -> Iterator[tuple[str, Tools]]:
    """Each source with its label, one at a time, so that the earlier ones can be closed if one fails."""
    yield "", PythonTools(tool for tool in tools if callable(tool))
    for path in (tool for tool in tools if not callable(tool)):
        yield "", ToolFile(Path(path))
    if mcp:
        from .mcp_tools import McpTools, read_servers

        for name, server in read_servers(Path(mcp)).items():
            yield name, McpTools(name, server)
    if openapi:
        from .api_tools import ApiTools

        yield "api", ApiTools(Path(openapi), base_url, headers)
