"""Writes rows as JSON, JSON Lines or CSV, one at a time, replacing the old file only at the end."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..storage import sheets
from ..storage.files import STANDARD_STREAM, replacing, to_json
from .journal import Row

_OWN_COLUMNS = (
    "prompt",
    "call",
    "status",
    "confidence",
    "name",
    "parameters",
    "calls",
    "question",
    "missing",
    "runners_up",
)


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


def _kept_column(field: str) -> str:
    """A kept field gives way to the sheet's own columns, which are read in any case."""
    is_taken = field.lower() in _OWN_COLUMNS or sheets.parameter_of(field)
    return f"kept.{field}" if is_taken else field


def runners_up_text(runners_up: Iterable[dict[str, Any]]) -> str:
    return ", ".join(f"{other['name']} ({other['probability']:.2f})" for other in runners_up)


def _sheet_rows(row: Row) -> Iterator[dict[str, Any]]:
    result, details = row["result"], row["details"]
    kept = {key: value for key, value in result.items() if key not in ("prompt", "name", "parameters", "calls")}
    own = (
        {"prompt": result["prompt"]}
        | {_kept_column(key): value for key, value in kept.items()}
        | details.get("setting", {})
    )
    doubts = {
        "question": details.get("question"),
        "missing": ", ".join(details.get("missing", ())) or None,
        "runners_up": runners_up_text(details.get("runners_up", ())) or None,
    }
    for number, call in enumerate(result.get("calls", [result]) or [{"name": None, "parameters": {}}], 1):
        about: dict[str, Any] = {"call": number} if "calls" in result else {}
        about |= {"status": details["status"], "confidence": details["confidence"], "name": call["name"]} | doubts
        given = {key: value for key, value in (own | about).items() if value is not None}
        values = {sheets.PARAMETER + key: sheets.cell_of(value) for key, value in call["parameters"].items()}
        yield dict.fromkeys(own | about, "") | {key: sheets.label_cell(value) for key, value in given.items()} | values


def write_sheet(path: Path, rows: Callable[[], Iterable[Row]]) -> None:
    """A row for each call, and a column for each parameter. Excel reads UTF-8 only after a byte-order mark."""
    columns = list({column: None for row in rows() for cells in _sheet_rows(row) for column in cells}) or ["prompt"]
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, columns, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow({column: sheets.text_cell(column) for column in columns})
        writer.writerows(cells for row in rows() for cells in _sheet_rows(row))
