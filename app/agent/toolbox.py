"""Tools from several sources, as one catalogue."""

from collections import Counter
from typing import Any

from ..catalog import Catalog
from .tools import Tools


class Toolbox:
    def __init__(self) -> None:
        self._sources: list[tuple[str, Tools]] = []
        self._owners: dict[str, tuple[Tools, str]] = {}
        self.catalog, self.destructive = Catalog(), frozenset[str]()

    def add(self, source: Tools, label: str = "") -> None:
        """A tool whose name another has too is called LABEL_NAME."""
        self._sources.append((label, source))
        counts = Counter(function.name for _, own in self._sources for function in own.catalog)
        listed = [
            (f"{own}_{function.name}" if own and counts[function.name] > 1 else function.name, tools, function)
            for own, tools in self._sources
            for function in tools.catalog
        ]
        self.catalog = Catalog(function.model_copy(update={"name": name}) for name, _, function in listed)
        self._owners = {name: (tools, function.name) for name, tools, function in listed}
        self.destructive = frozenset(name for name, (tools, own) in self._owners.items() if own in tools.destructive)

    def run(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        source, own_name = self._owners[name]
        return source.run(own_name, arguments, timeout)

    @property
    def is_open(self) -> bool:
        return bool(self._sources)

    def close(self) -> None:
        while self._sources:
            self._sources.pop()[1].close()
