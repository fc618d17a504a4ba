import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from .. import deadline, limits
from ..errors import DefinitionError, DefinitionWarning
from ..storage.cache import digest
from ..storage.documents import LINES_SUFFIXES, YAML_SUFFIXES, check_plain, parse_document, read_document
from .definitions import ORIGIN, define, entries
from .function import Function

# A catalogue, or any mix of definitions, typed functions and pydantic models.
Definitions = Iterable[Any] | Mapping[str, Any]


def definition_files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    files = []
    for path in map(Path, paths):
        if not path.is_dir():
            files.append(path)
            continue
        suffixes = (".json", *LINES_SUFFIXES, *YAML_SUFFIXES)
        inside = [file for file in sorted(path.rglob("*")) if file.suffix.lower() in suffixes and file.is_file()]
        inside = [file for file in inside if not any(part[0] == "." for part in file.relative_to(path).parts)]
        if not inside:
            raise DefinitionError(f"{path}: the folder holds no JSON, JSON Lines or YAML file")
        files += inside
    return files


def _from_python(entry: Any) -> Any:
    if isinstance(entry, Function):
        return entry.model_dump() | {ORIGIN: entry.origin}
    if callable(entry):
        from .python import describe

        return describe(entry) | {ORIGIN: entry}
    if isinstance(entry, BaseModel):  # an SDK's own tool object
        entry = next(entries(entry.model_dump(mode="json", by_alias=True)))
    check_plain({k: v for k, v in entry.items() if k != ORIGIN} if isinstance(entry, dict) else entry, "functions")
    return entry


class Catalog:
    """Functions by name, in the order given."""

    def __init__(self, functions: Definitions = ()) -> None:
        self._functions: dict[str, Function] = {}
        if isinstance(functions, str | os.PathLike):
            raise DefinitionError(f"expected definitions, not the path {functions!r}; use Catalog.load(path)")
        if isinstance(functions, Mapping):
            document: Any = dict(functions)
        else:
            document = list(functions) if isinstance(functions, Iterable) else functions
        self._add([_from_python(entry) for entry in entries(document)])

    @classmethod
    def load(cls, *paths: str | os.PathLike[str]) -> Self:
        """Read JSON, JSON Lines or YAML files, and folders of them."""
        catalog = cls()
        for path in definition_files(paths):
            catalog._add_file(read_document(path), path)
        if not catalog:
            raise DefinitionError(f"{', '.join(map(str, paths))}: defines no function")
        return catalog

    def _add_file(self, document: Any, path: Path) -> None:
        try:
            self._check_room(len(document) if isinstance(document, list) else 0)
            self._add(list(entries(document)))
        except DefinitionError as error:
            raise DefinitionError(f"{path}: {error}") from error

    def _check_room(self, more: int) -> None:
        if len(self) + more > limits.FUNCTIONS:
            raise DefinitionError(f"more than the limit of {limits.FUNCTIONS:,} functions")

    def _add(self, found: list[Any]) -> None:
        self._check_room(len(found))
        for position, entry in enumerate(found, 1):
            deadline.check()
            function = define(entry, position)
            if function.name in self._functions:
                raise DefinitionError(f"function {function.name!r}: the name is a duplicate; rename or remove one")
            for path in function.compiled.left_out:
                message = f"function {function.name!r}: no value satisfies the optional {path}, so it is left out"
                warnings.warn(message, DefinitionWarning, stacklevel=3)
            self._functions[function.name] = function

    def __iter__(self) -> Iterator[Function]:
        return iter(self._functions.values())

    def __len__(self) -> int:
        return len(self._functions)

    def __contains__(self, name: object) -> bool:
        return name in self._functions

    def __getitem__(self, name: str) -> Function:
        return self._functions[name]

    def __repr__(self) -> str:
        return f"<Catalog of {len(self)} functions>"

    @cached_property
    def fingerprint(self) -> str:
        """Equal for catalogues that define the same functions, in any order."""
        rows = [
            (f.name, f.description, f.parameters, f.examples, *f.answers) for f in sorted(self, key=lambda f: f.name)
        ]
        return digest(json.dumps(rows))


def parse_catalog(text: str, path: Path) -> Catalog:
    """From the text of a file that is not on this disk."""
    catalog = Catalog()
    catalog._add_file(parse_document(text, path), path)
    if not catalog:
        raise DefinitionError(f"{path}: defines no function")
    return catalog
