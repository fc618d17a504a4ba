"""JSON, JSON Lines and YAML, with errors that give the file, the line and the column."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import InputError
from .files import read_text
from .tidying import is_aside, tidied

LINES_SUFFIXES = (".jsonl", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")
_CHUNK = 2**22


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} is a duplicate")
            seen.add(key)
    return members


def _too_many(source: object) -> InputError:
    return InputError(f"{source}: holds more than the limit of {limits.DOCUMENT_VALUES:,} values")


def check_count(text: str, source: object) -> None:
    """Counts the commas outside strings, since parsed values take many times the memory of their text."""
    if len(text) <= limits.DOCUMENT_VALUES or text.count(",") < limits.DOCUMENT_VALUES:
        return
    import numpy as np

    commas, in_string, rest = 0, False, b""
    for start in range(0, len(text), _CHUNK):
        chunk = (rest + text[start : start + _CHUNK].encode(errors="replace")).replace(b"\\\\", b"")
        rest, codes = (
            (b"\\" if chunk.endswith(b"\\") else b""),
            np.frombuffer(b" " + chunk.replace(b'\\"', b""), np.uint8),
        )
        quoted = np.logical_xor.accumulate(codes == ord('"')) ^ in_string
        commas, in_string = commas + int(((codes == ord(",")) & ~quoted).sum()), bool(quoted[-1])
        if commas >= limits.DOCUMENT_VALUES:
            raise _too_many(source)


def parse_json(text: str, source: object, first_line: int = 1, *, unique_keys: bool = False, tidy: bool = False) -> Any:
    """With `tidy`, comments, trailing commas and a Markdown fence are passed over."""
    check_count(text, source)
    hook = _refuse_repeated_keys if unique_keys else None
    try:
        with suppress(*[json.JSONDecodeError] * tidy):
            return json.loads(text, object_pairs_hook=hook)
        return json.loads(tidied(text), object_pairs_hook=hook)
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


def json_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in numbered_lines(text) if not is_aside(line))


def _parsed(text: str) -> Any:
    with suppress(InputError):
        return parse_json(text, "", tidy=True)
    return None


def holds_json_lines(path: Path, text: str) -> bool:
    """Whether there is a value on each line, whatever the file is called."""
    first, *rest = [line for _, line in islice(json_lines(text), 2)] or [""]
    if path.suffix.lower() in LINES_SUFFIXES:
        opens_one = first.lstrip()[:1] == "[" or first.strip() == "{"
        return not (opens_one and isinstance(_parsed(text), list | dict))
    return bool(rest) and isinstance(_parsed(first), dict | str)


def parse_yaml(text: str, source: object) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class DatesAsText(SafeConstructor):
        pass

    if text.count("\n") + text.count(",") > limits.DOCUMENT_VALUES:
        raise _too_many(source)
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
                    raise _too_many(source)
                below.extend(value.values() if isinstance(value, dict) else value)
            elif not (value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))):
                raise InputError(f"{source}: {value!r:.60} is not a JSON value")
        if not below:
            return
        level = below
    raise InputError(f"{source}: nested deeper than the limit of {limits.NESTING} levels")


def parse_document(text: str, path: Path) -> Any:
    """A whole file's text as one value; JSON Lines give a list."""
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    if path.suffix.lower() in YAML_SUFFIXES:
        document = parse_yaml(text, path)
    elif holds_json_lines(path, text):
        check_count(text, path)
        document = [parse_json(line, path, number, unique_keys=True, tidy=True) for number, line in json_lines(text)]
    else:
        document = parse_json(text, path, unique_keys=True, tidy=True)
    check_plain(document, path)
    return document


def read_document(path: Path) -> Any:
    return parse_document(read_text(path), path)
