"""The confidence under which a call is held back: one for all functions, and others by name or glob."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from ..catalog import Catalog
from ..errors import InputError

Floors = tuple[tuple[str, float], ...]
EVERY = "*"


def read_floors(given: float | Mapping[str, float] | None) -> tuple[float | None, Floors]:
    """The general floor, which a mapping has under "*", and the others."""
    floors = dict(given) if isinstance(given, Mapping) else {} if given is None else {EVERY: given}
    for floor in floors.values():
        if not isinstance(floor, int | float) or not 0 <= floor <= 1:
            raise InputError(f"a confidence floor must be from 0 to 1, not {floor!r:.40}")
    return floors.pop(EVERY, None), tuple(floors.items())


def matches(name: str, glob: str) -> bool:
    return name == glob or fnmatchcase(name, glob)


def check_floors(floors: Floors, catalog: Catalog) -> None:
    """A misspelt name would protect nothing."""
    for glob, _ in floors if catalog else ():
        if not any(matches(function.name, glob) for function in catalog):
            raise InputError(f"{glob!r:.80} has a confidence floor, and matches no function")
