"""Reads a prompt file. A malformed entry becomes an entry with an error, so that it still gets its result."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import InputError
from .documents import YAML_SUFFIXES, check_plain, holds_json_lines, json_lines, numbered_lines, parse_json, parse_yaml
from .files import STANDARD_STREAM, read_text

_DELIMITERS = ",;\t|"
_SHEET_SUFFIXES = (".csv", ".tsv", ".xls", ".xlsx", ".ods")
_ROWS_BEFORE_HEADER = 20
_WRAPPERS = ("prompts", "tests", "cases", "entries", "data")


def _key(name: object) -> str:
    return str(name).strip().lower()


def _read(path: Path) -> str:
    try:
        return read_text(path)
    except InputError as error:
        if isinstance(error.__cause__, UnicodeDecodeError) and path.suffix.lower() in _SHEET_SUFFIXES:
            raise InputError(f'{error} (in Excel, Save As "CSV UTF-8")') from error
        raise


@dataclass(frozen=True)
class Entry:
    index: int
    place: str
    prompt: Any
    # Keyed in lower case.
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    # A table's row, under its columns as they are spelled.
    cells: dict[str, str] = field(default_factory=dict)
    # Spreadsheets part cells with semicolons where the decimal mark is a comma.
    decimal_comma: bool = False
    # Why a field was set to None: it held what JSON cannot, such as NaN.
    dropped: dict[str, str] = field(default_factory=dict)

    def get(self, name: str) -> Any:
        return self.fields.get(_key(name))


@dataclass(frozen=True)
class _Broken:
    text: str | None
    error: str


class PromptFile:
    """Holds the text and parses entries as they are asked for, so that memory does not grow with their number."""

    def __init__(self, path: Path, prompt_field: str = "prompt", text: str | None = None) -> None:
        """`prompt_field` may name several, with commas; the prompt is then their texts, a line apart."""
        self.path, self.field = path, _key(prompt_field)
        self._parts = [_key(name) for name in prompt_field.split(",")]
        self.text = _read(path) if text is None else text
        self.name = "standard input" if path == STANDARD_STREAM else str(path)
        suffix = path.suffix.lower()
        self.kind = {".txt": "text", ".csv": "table", ".tsv": "table"}.get(suffix, "document")
        if not self.text.strip() or (suffix == "" and not self.text.lstrip().startswith(("[", "{", '"', "```"))):
            self.kind = "text"
        elif self.kind == "document" and suffix not in YAML_SUFFIXES and holds_json_lines(path, self.text):
            self.kind = "lines"
        self._listed = self._document(suffix) if self.kind == "document" else []
        self._count, self._delimiter = 0, ""
        self.fields: set[str] = set()
        self.needs_catalog = False
        self._survey()

    def _survey(self) -> None:
        unusable, first_error = 0, None
        for place, given in self._given():
            entry = self._entry(self._count, place, given)
            self._count += 1
            self.fields |= entry.fields.keys() if len(self.fields) < 1000 else set()
            self.needs_catalog |= not entry.error and entry.get("functions") is None
            unusable += isinstance(given, _Broken) or (isinstance(given, dict) and self.field not in entry.fields)
            first_error = first_error or entry.error
        if unusable == self._count > 0:
            raise InputError(str(first_error))

    @property
    def has_asides(self) -> bool:
        """Whether lines of JSON were passed over as comments."""
        return self.kind == "lines" and self._count != sum(1 for _ in numbered_lines(self.text))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Entry]:
        return (self._entry(index, place, given) for index, (place, given) in enumerate(self._given()))

    def _document(self, suffix: str) -> list[Any]:
        parse = parse_yaml if suffix in YAML_SUFFIXES else partial(parse_json, tidy=True)
        document = parse(self.text, self.name) if next(json_lines(self.text), None) else []
        if isinstance(document, dict):
            fields = {_key(key): value for key, value in document.items()}
            wrapped = [fields[key] for key in _WRAPPERS if isinstance(fields.get(key), list)]
            return wrapped[0] if wrapped and self.field not in fields else [document]
        if not isinstance(document, list):
            raise InputError(f"{self.name}: expected a list of prompts, not {document!r:.60}")
        return document

    def _given(self) -> Iterator[tuple[str, Any]]:
        if self.kind == "document":
            yield from ((f"{self.name}, entry {number}", given) for number, given in enumerate(self._listed, 1))
        elif self.kind == "table":
            yield from self._rows()
        else:
            for number, line in (numbered_lines if self.kind == "text" else json_lines)(self.text):
                try:
                    given = line if self.kind == "text" else parse_json(line, self.name, number, tidy=True)
                except InputError as error:
                    given = _Broken(line, str(error))
                yield f"{self.name}, line {number}", given

    def _is_header(self, row: list[str]) -> bool:
        names = set(map(_key, row))
        return self.field in names or names.issuperset(self._parts)

    def _rows(self) -> Iterator[tuple[str, Any]]:
        csv.field_size_limit(limits.FILE_BYTES)
        for delimiter in _DELIMITERS:
            reader = csv.reader(io.StringIO(self.text, newline=None), delimiter=delimiter, skipinitialspace=True)
            starts = zip(range(_ROWS_BEFORE_HEADER), reader, strict=False)
            if header := next((row for _, row in starts if self._is_header(row)), None):
                break
        else:
            raise InputError(f"{self.name}: no column is called {self.field!r}; name one with --prompt-field")
        self._delimiter = delimiter
        # A quote that is never closed would swallow the rows after it.
        reader = csv.reader(
            io.StringIO(self.text, newline=None),
            delimiter=delimiter,
            strict=True,
            skipinitialspace=any(f"{delimiter} {name}" in self.text[:4096] for name in header[1:] if name),
        )
        last_line, past_header = 0, False
        try:
            for row in reader:
                place, last_line = f"{self.name}, line {last_line + 1}", reader.line_num
                if not past_header or not any(cell.strip() for cell in row):
                    past_header = past_header or self._is_header(row)
                elif len(header) == 1:
                    yield place, {header[0]: delimiter.join(row)}
                elif any(cell.strip() for cell in row[len(header) :]):
                    problem = (
                        f"{place}: {len(row)} cells under {len(header)} columns; quote text that holds {delimiter!r}"
                    )
                    yield place, _Broken(delimiter.join(row), problem)
                else:
                    yield place, dict(zip(header, row, strict=False))
        except csv.Error as error:
            raise InputError(f"{self.name}, line {last_line + 1}: not valid CSV: {error}") from error

    def _entry(self, index: int, place: str, given: Any) -> Entry:
        if isinstance(given, _Broken):
            return Entry(index, place, given.text, error=given.error)
        fields = {_key(key): value for key, value in given.items()} if isinstance(given, dict) else {self.field: given}
        if isinstance(given, dict):  # `name` is not lost to a `Name` beside it
            fields |= {key: value for key, value in given.items() if key in fields}
        parts = [fields[name] for name in self._parts if isinstance(fields.get(name), str)]
        if self.field not in fields and parts:
            fields[self.field] = "\n".join(filter(str.strip, parts))
        prompt, problem, dropped = fields.get(self.field), None, {}
        for key, value in fields.items():
            try:
                check_plain(value, f"{place}, {key}")
            except InputError as error:
                fields[key], dropped[key] = None, str(error)
                if key in (self.field, "functions", "context", "history"):
                    prompt, problem = fields.get(self.field), str(error)
        if self.field not in fields:
            problem = f"{place}: has no {self.field!r} (its keys: {list(fields)!s:.100}); name one with --prompt-field"
        elif not problem and not isinstance(prompt, str):
            problem = f"{place}: the prompt must be text, not {prompt!r:.60}"
        cells = {key.strip(): cell for key, cell in given.items()} if self.kind == "table" else {}
        return Entry(index, place, prompt, fields, problem, cells, self._delimiter == ";", dropped)
