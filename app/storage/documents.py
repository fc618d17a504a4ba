"""JSON, JSON Lines and YAML, with errors that give the file, the line and the column."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import InputError
from .files import read_text

LINES_SUFFIXES = (".jsonl", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} is a duplicate")
            seen.add(key)
    return members


def parse_json(text: str, source: object, first_line: int = 1, *, unique_keys: bool = False) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_refuse_repeated_keys if unique_keys else None)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + first_line - 1}, column {error.colno}"
        raise InputError(f"{source}, {place}: not valid JSON: {error.msg}") from error
    except RecursionError:
        raise InputError(f"{source}: nested deeper than the limit of {limits.NESTING} levels") from None
    except ValueError as error:
        raise InputError(f"{source}: {str(error).partition(';')[0]}") from error


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold something. Not `splitlines`, which also cuts at characters that JSON strings may hold."""
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if line.strip():
            yield number, line


def holds_json_lines(path: Path, text: str) -> bool:
    """Whether there is a value on each line. Some data sets name such files `.json`."""
    if path.suffix.lower() in LINES_SUFFIXES:
        return True
    first, _, rest = text.strip().partition("\n")
    try:
        return bool(rest) and isinstance(json.loads(first), dict | str)
    except (ValueError, RecursionError):
        return False


def parse_yaml(text: str, source: object) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class DatesAsText(SafeConstructor):
        pass

    DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = DatesAsText
    try:
        return reader.load(text)
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise InputError(f"{source}{place}: not valid YAML: {getattr(error, 'problem', error)}") from error
    except RecursionError:
        raise InputError(f"{source}: nested deeper than the limit of {limits.NESTING} levels") from None


def check_plain(document: Any, source: object) -> None:
    """Refuse what JSON cannot hold, and documents past the limits (YAML aliases can multiply)."""
    level, count = [document], 0
    for _ in range(limits.NESTING + 1):
        below: list[Any] = []
        for value in level:
            if isinstance(value, str):
                continue
            if isinstance(value, dict | list | tuple):
                count += len(value)
                if count > limits.DOCUMENT_VALUES:
                    raise InputError(f"{source}: holds more than the limit of {limits.DOCUMENT_VALUES:,} values")
                below.extend(value.values() if isinstance(value, dict) else value)
            elif not (value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))):
                raise InputError(f"{source}: {value!r:.60} is not a JSON value")
        if not below:
            return
        level = below
    raise InputError(f"{source}: nested deeper than the limit of {limits.NESTING} levels")


def read_document(path: Path) -> Any:
    """A whole file as one value; JSON Lines give a list."""
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    if path.suffix.lower() in YAML_SUFFIXES:
        document = parse_yaml(text, path)
    elif holds_json_lines(path, text):
        document = [parse_json(line, path, number, unique_keys=True) for number, line in numbered_lines(text)]
    else:
        document = parse_json(text, path, unique_keys=True)
    check_plain(document, path)
    return document
