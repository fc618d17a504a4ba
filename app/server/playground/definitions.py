"""The definitions in the page's editor: their catalogue, and what is wrong with them."""

import threading
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...catalog import Catalog
from ...catalog.catalog import parse_catalog
from ...catalog.spellings import ignored_keywords
from ...errors import DefinitionWarning, InputError
from ...memory import MEGABYTE, MemoryCache
from .places import placed


@dataclass(frozen=True)
class _Read:
    catalog: Catalog
    warnings: list[str]


_latest = MemoryCache[_Read](64 * MEGABYTE)
# Python has one handler of warnings for the whole process.
_listening = threading.Lock()


def _parse(text: str, path: Path) -> _Read:
    heard, thread = list[str](), threading.get_ident()
    with _listening, warnings.catch_warnings(action="always", category=DefinitionWarning):
        show = warnings.showwarning

        def hear(message: Any, *about: Any, **more: Any) -> None:
            if isinstance(message, DefinitionWarning) and threading.get_ident() == thread:
                heard.append(str(message))
            else:
                show(message, *about, **more)

        warnings.showwarning = hear
        catalog = parse_catalog(text, path)
    ignored = [f"function {f.name!r}: {note} is ignored" for f in catalog for note in ignored_keywords(f.parameters)]
    return _Read(catalog, heard + ignored)


def _read(text: str, path: Path) -> _Read:
    return _latest.get((text, path), lambda: _parse(text, path))


def catalog_of(text: str, path: Path) -> Catalog:
    return _read(text, path).catalog


def as_definitions(catalog: Catalog) -> list[dict[str, Any]]:
    """In JSON Schema, with their examples."""
    return [
        f.as_openai_tool()["function"]
        | f.model_dump(include={"examples", "answers"}, exclude_defaults=True, mode="json")
        for f in catalog
    ]


def checked(text: str, path: Path) -> dict[str, Any]:
    """With an error, there are no functions."""
    try:
        read = _read(text, path)
    except InputError as error:
        return {"functions": [], "errors": placed([str(error)], text, path), "warnings": []}
    return {"functions": as_definitions(read.catalog), "errors": [], "warnings": placed(read.warnings, text, path)}
