"""Writes rows as JSON or JSON Lines, one at a time, replacing the old file only at the end."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..storage.files import STANDARD_STREAM, replacing, to_json


def _chunks(rows: Iterable[Any], lines: bool) -> Iterator[str]:
    if lines:
        yield from (to_json(row) + "\n" for row in rows)
        return
    opening = "["
    for row in rows:
        yield f"{opening}\n  " + to_json(row, indent=2).replace("\n", "\n  ")
        opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"


def write_rows(path: Path, rows: Iterable[Any], lines: bool) -> None:
    if path == STANDARD_STREAM:
        sys.stdout.buffer.writelines(chunk.encode() for chunk in _chunks(rows, lines))
        sys.stdout.flush()
        return
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(_chunks(rows, lines))
