"""Examples, read from a file or given in Python, each held to its function's schema."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..catalog import Catalog
from ..conversation import Call, Request, valid_text
from ..errors import InputError
from ..storage.documents import check_plain
from ..storage.prompts import Entry, PromptFile
from .sheet_rows import SETTING, Cells, sheet_entries, typed_parameters

# A file, or entries as it would hold them.
Examples = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
# A result with one of these and no function is unanswered. It does not say that no function fits.
UNANSWERED = ("failed", "blank", "incomplete")


@dataclass(frozen=True)
class Example:
    """With no calls, it teaches declining."""

    request: Request
    calls: tuple[Call, ...]
    # Its author says that its values hold for everyone. Journals are keyed by the repr, so that stays as it was.
    general: bool = field(default=False, repr=False)


def checked_call(name: Any, parameters: Any, catalog: Catalog) -> Call:
    """With no catalogue, it is checked once it meets its function."""
    if not isinstance(name, str) or (catalog and name not in catalog):
        raise InputError(f"no function is called {name!r:.80}")
    if not isinstance(parameters, dict):
        raise InputError(f"the parameters must be an object, not {parameters!r:.60}")
    check_plain(parameters, "parameters")
    if not catalog:
        return Call(name, parameters)
    if isinstance(parameters, Cells):
        parameters = typed_parameters(parameters.row, catalog[name].compiled.members)
    schema = catalog[name].compiled
    unknown = parameters.keys() - {member.name for member in schema.members} if schema.is_form else ()
    if unknown:
        raise InputError(f"{name} has no parameter {min(unknown)!r}")
    parameters = schema.conform(json.loads(json.dumps(parameters)))
    if violation := schema.violation(parameters):
        raise InputError(f"breaks the schema of {name}: {violation}")
    return Call(name, parameters)


def stated_calls(fields: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """The name and parameters of each call. A misspelt key must not pass for declining, or for no values."""
    calls = fields.get("calls", [fields])
    if not isinstance(calls, list) or not all(isinstance(call, Mapping) for call in calls):
        raise InputError('"calls" must be a list of objects')
    for call in calls:
        if "name" not in call:
            raise InputError(
                f'needs "name" (null for no call) and "parameters", or "calls"; it has {list(call)!s:.100}'
            )
        if not call["name"] and call.get("function") and call.get("parameters") != {}:
            raise InputError('the function belongs under "name", not "function"')
        strays = [key for key, value in call.items() if isinstance(value, Mapping) and key not in SETTING]
        if call["name"] and "parameters" not in call and strays:
            raise InputError(f'the values belong under "parameters", not {strays[0]!r:.40}')
    return [(call["name"], call.get("parameters")) for call in calls if call["name"] not in (None, "")]


def encodable(request: Request) -> Request:
    """Without the lone surrogates that JSON can hold and UTF-8 cannot."""
    history = tuple(replace(message, content=valid_text(message.content)) for message in request.history)
    return replace(request, text=valid_text(request.text), context=valid_text(request.context), history=history)


def read_example(fields: Mapping[str, Any], catalog: Catalog) -> Example:
    calls = [checked_call(name, values or {}, catalog) for name, values in stated_calls(fields)]
    request = Request.read(fields.get("prompt"), *(fields.get(key) for key in SETTING))
    if not request.text.strip():
        raise InputError("the prompt is blank")
    return Example(encodable(request), tuple(calls), str(fields.get("general")).strip().lower() == "true")


def _file_entries(file: PromptFile, catalog: Catalog) -> Iterable[Entry]:
    for entry in file:
        if error := entry.error or entry.dropped.get("parameters") or entry.dropped.get("calls"):
            raise InputError(error)
    return sheet_entries(file, catalog) if file.kind == "table" else file


def _placed_fields(given: Examples, catalog: Catalog) -> Iterator[tuple[str, Any]]:
    if isinstance(given, str | os.PathLike):
        return ((entry.place, entry.fields) for entry in _file_entries(PromptFile(Path(given)), catalog))
    return ((f"example {number}", fields) for number, fields in enumerate(given, 1))


def _is_unanswered(fields: Mapping[str, Any]) -> bool:
    is_open = str(fields.get("status")).strip().lower() in UNANSWERED or not str(fields.get("prompt", "?")).strip()
    return is_open and not (fields.keys() & {"name", "calls"} and stated_calls(fields))


def read_examples(given: Examples, catalog: Catalog) -> list[Example]:
    examples: list[Example] = []
    for place, fields in _placed_fields(given, catalog):
        if not isinstance(fields, Mapping):
            raise InputError(f'{place}: expected an object with "prompt", "name" and "parameters"')
        try:
            if not _is_unanswered(fields):
                examples.append(read_example(fields, catalog))
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
    return examples


def check_against(path: Path, catalog: Catalog) -> set[str]:
    """For a server, whose clients bring functions of their own. Returns the names that could not be checked."""
    others = set()
    for place, fields in _placed_fields(path, catalog):
        try:
            for name, values in [] if _is_unanswered(fields) else stated_calls(fields):
                if isinstance(name, str) and name not in catalog:
                    others.add(name)
                else:
                    checked_call(name, values or {}, catalog)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
    return others


def own_examples(catalog: Catalog) -> list[Example]:
    """Those inside the definitions."""
    return [
        Example(encodable(Request(answer["prompt"])), (Call(function.name, answer["parameters"]),))
        for function in catalog
        for answer in function.answers
    ]
