"""A spreadsheet's rows as the entries that a JSON file would hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..catalog import Catalog
from ..errors import InputError
from ..schema.shapes import Member
from ..storage import sheets
from ..storage.documents import parse_json
from ..storage.prompts import Entry

SETTING = ("context", "history", "now")
_TOTAL = re.compile(r"(?i)\s*(?:grand\s|sub-?)?(?:totals?|sum)\W*")


class Cells(dict[str, Any]):
    """Parameters that were read before their function's types were known. `row` can be read again once they are."""

    def __init__(self, values: Mapping[str, Any], row: Entry) -> None:
        super().__init__(values)
        self.row = row


def _filled_cells(row: Entry) -> list[tuple[str, str]]:
    named = ((sheets.parameter_of(column), cell) for column, cell in row.cells.items())
    return [(name, cell) for name, cell in named if name is not None and cell.strip()]


def typed_parameters(row: Entry, members: list[Member]) -> dict[str, Any]:
    """Each cell is read by its parameter's type. The case of a column counts only where it tells two apart."""
    by_name = {member.name.lower(): member for member in members} | {member.name: member for member in members}
    values: dict[str, Any] = {}
    for column, cell in _filled_cells(row):
        member = by_name.get(column) or by_name.get(column.lower())
        name, types = (member.name, member.node.types) if member else (column, frozenset[str]())
        if name in values:
            raise InputError(f"two columns give {name}")
        try:
            values[name] = sheets.value_of(cell, types, bool(member and member.required), row.decimal_comma)
        except InputError as error:
            raise InputError(f"{sheets.PARAMETER}{name}: {error}") from error
    return values


def _untyped_parameters(row: Entry) -> Cells:
    values: dict[str, Any] = dict(_filled_cells(row))
    for name, cell in values.items():
        with suppress(InputError):  # the type may yet settle it
            values[name] = sheets.value_of(cell)
    return Cells(values, row)


def from_sheet(row: Entry, catalog: Catalog) -> dict[str, Any]:
    """One row as a result's fields."""
    fields: dict[str, Any] = {key: sheets.text_of(cell) for key, cell in row.fields.items()}
    fields["prompt"] = sheets.text_of(row.prompt)
    name = fields.get("name", "").strip()
    if "name" in fields:
        fields["name"] = name if name in catalog or name.lower() not in ("", "null") else None
    try:
        given = {key: parse_json(fields[key], key) for key in ("parameters", "history") if fields.get(key)}
        values = typed_parameters(row, catalog[name].compiled.members) if name in catalog else _untyped_parameters(row)
    except InputError as error:
        raise InputError(f"{row.place}: {error}") from error
    # A declined row may still have the cells of the call that it had.
    return fields | {"parameters": values if fields.get("name") else {}} | given


def _check_is_answer(row: Entry) -> None:
    """A row of sums has no function either. A result has a status, and a row typed to teach declining has no values."""
    if row.get("name") is None or row.get("name").strip() or (row.get("status") or "").strip():
        return
    if "status" in row.fields or _filled_cells(row) or _TOTAL.fullmatch(row.prompt):
        raise InputError(
            f"{row.place}: {row.prompt!r:.60} has no function and is not a result; "
            "remove the row, or write null under name to teach declining"
        )


def _call_number(row: Entry) -> int:
    match = re.fullmatch(r"\s*(\d{1,9})(?:[.,]0+)?\s*", row.get("call") or "")
    return int(match[1]) if match else 1


def _gathered(rows: Iterable[Entry]) -> list[list[Entry]]:
    """The rows of each answer, in the order of their calls, however the sheet was sorted."""
    answers: list[dict[int, Entry]] = []
    by_request: dict[str, list[dict[int, Entry]]] = defaultdict(list)
    last: dict[int, Entry] = {}
    for row in rows:
        number, same = _call_number(row), by_request[repr([row.prompt, *(row.get(key) or "" for key in SETTING)])]
        lacking = [answer for answer in same if number not in answer]
        if not lacking:
            same.append(last := {})
            answers.append(last)
        elif not any(answer is last for answer in lacking):
            if len({repr([_call(other) for other in answer.values()]) for answer in lacking}) > 1:
                raise InputError(f"{row.place}: its prompt has several answers; move it under the rest of its own")
            last = lacking[0]
        last[number] = row
    return [[answer[number] for number in sorted(answer)] for answer in answers]


def _call(row: Entry) -> dict[str, Any]:
    return {key: row.get(key) for key in ("name", "parameters")}


def sheet_entries(rows: Iterable[Entry], catalog: Catalog) -> list[Entry]:
    """An entry for each answer, with its `calls`. A sheet has a row for each call."""
    read = []
    for row in rows:
        fields = from_sheet(row, catalog)
        if not (fields["prompt"].strip() or fields.get("name")):
            continue
        if "name" not in fields:
            raise InputError(f'{row.place}: needs "name", with the function or null')
        _check_is_answer(row)
        read.append(replace(row, prompt=fields["prompt"], fields=fields))
    return [
        replace(answer[0], fields=answer[0].fields | {"calls": [_call(row) for row in answer]})
        for answer in _gathered(read)
    ]
