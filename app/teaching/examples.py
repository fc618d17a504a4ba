"""Examples, read from a file or given in Python, each held to its function's schema."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..catalog import Catalog
from ..conversation import Call, Request
from ..errors import InputError
from ..storage import sheets
from ..storage.documents import check_plain, parse_json
from ..storage.prompts import Entry, PromptFile

# A file, or entries as it would hold them.
Examples = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
# A result with one of these and no function is unanswered. It does not say that no function fits.
_UNANSWERED = ("failed", "blank", "incomplete")


@dataclass(frozen=True)
class Example:
    """With no calls, it teaches declining."""

    request: Request
    calls: tuple[Call, ...]


def checked_call(name: Any, parameters: Any, catalog: Catalog) -> Call:
    """With no catalogue, it is checked once it meets its function."""
    if not isinstance(name, str) or (catalog and name not in catalog):
        raise InputError(f"no function is called {name!r:.80}")
    if not isinstance(parameters, dict):
        raise InputError(f"the parameters must be an object, not {parameters!r:.60}")
    check_plain(parameters, "parameters")
    if not catalog:
        return Call(name, parameters)
    schema = catalog[name].compiled
    unknown = parameters.keys() - {member.name for member in schema.members} if schema.is_form else ()
    if unknown:
        raise InputError(f"{name} has no parameter {min(unknown)!r}")
    parameters = schema.conform(json.loads(json.dumps(parameters)))
    if violation := schema.violation(parameters):
        raise InputError(f"breaks the schema of {name}: {violation}")
    return Call(name, parameters)


def _example(fields: Mapping[str, Any], catalog: Catalog) -> Example:
    if "name" not in fields and "calls" not in fields:
        raise InputError('needs "name" (null for no call) and "parameters", or "calls"')
    calls = fields.get("calls", [fields])
    if not isinstance(calls, list) or not all(isinstance(call, Mapping) for call in calls):
        raise InputError('"calls" must be a list of objects')
    request = Request.read(*(fields.get(key) for key in ("prompt", "context", "history", "now")))
    if not request.text.strip():
        raise InputError("the prompt is blank")
    named = [call for call in calls if call.get("name")]
    return Example(request, tuple(checked_call(c["name"], c.get("parameters") or {}, catalog) for c in named))


def from_sheet(entry: Entry, catalog: Catalog) -> dict[str, Any]:
    """A spreadsheet's row as a result's fields. A cell is read by its parameter's type."""
    fields: dict[str, Any] = {key: sheets.text_of(cell) for key, cell in entry.fields.items()} | {
        "prompt": sheets.text_of(entry.prompt)
    }
    if "name" in fields:
        fields["name"] = None if (name := fields["name"].strip()) in ("", "null") else name
    members = catalog[fields["name"]].compiled.members if fields.get("name") in catalog else []
    texts = {member.name for member in members if member.node.types - {"null"} == {"string"}}
    cells = {
        key.removeprefix(sheets.PARAMETER): cell
        for key, cell in entry.cells.items()
        if key.startswith(sheets.PARAMETER)
    }
    values = {
        key: sheets.text_of(cell) if key in texts else sheets.value_of(cell) for key, cell in cells.items() if cell
    }
    given = {key: parse_json(fields[key], key) for key in ("parameters", "history") if fields.get(key)}
    return fields | {"parameters": values} | given


def _entries(given: Examples, catalog: Catalog) -> Iterator[tuple[str, Any]]:
    if not isinstance(given, str | os.PathLike):
        yield from ((f"example {number}", fields) for number, fields in enumerate(given, 1))
        return
    file = PromptFile(Path(given))
    for entry in file:
        if entry.error:
            raise InputError(entry.error)
        try:
            yield entry.place, from_sheet(entry, catalog) if file.kind == "table" else entry.fields
        except InputError as error:
            raise InputError(f"{entry.place}: {error}") from error


def read_examples(given: Examples, catalog: Catalog) -> list[Example]:
    examples: list[Example] = []
    for place, fields in _entries(given, catalog):
        if not isinstance(fields, Mapping):
            raise InputError(f'{place}: expected an object with "prompt", "name" and "parameters"')
        unanswered = fields.get("status") in _UNANSWERED or not str(fields.get("prompt", "?")).strip()
        if unanswered and not (fields.get("name") or fields.get("calls")):
            continue
        try:
            example = _example(fields, catalog)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        # A sheet has a row for each of a prompt's calls.
        if examples and str(fields.get("call", "1")) not in ("", "1") and examples[-1].request == example.request:
            example = replace(example, calls=examples.pop().calls + example.calls)
        examples.append(example)
    return examples


def own_examples(catalog: Catalog) -> list[Example]:
    """Those inside the definitions."""
    return [
        Example(Request(answer["prompt"]), (Call(function.name, answer["parameters"]),))
        for function in catalog
        for answer in function.answers
    ]
