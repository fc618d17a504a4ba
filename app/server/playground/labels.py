"""Which of a prompts file's fields are its expected answers, and which are the user's own."""

import re
from typing import Any

from ...catalog import Catalog
from ...errors import InputError
from ...evaluation.cases import Case
from ...storage import sheets
from ...storage.prompts import Entry, PromptFile
from ...teaching.examples import UNANSWERED, stated_calls
from ...teaching.sheet_rows import from_sheet

_OF_A_RESULT = ("name", "parameters", "calls")


def _is_of_a_result(field: str) -> bool:
    return field.lower() in _OF_A_RESULT or sheets.parameter_of(field) is not None


def _name(entry: Entry) -> str:
    """Empty where the row gives none."""
    name = entry.fields.get("name", "")
    return "null" if name is None else str(name).strip()


def _spelling(field: str, text: str) -> str:
    """Entries have their keys in lower case."""
    written = re.search(rf"""(?i)(?<!\w){re.escape(field)}(?=["']?\s*:)""", text)
    return written[0] if written else field


class Labels:
    def __init__(self, file: PromptFile, catalog: Catalog) -> None:
        self._catalog, self._is_sheet = catalog, file.kind == "table"
        self._spellings = {} if self._is_sheet else {field: _spelling(field, file.text) for field in file.fields}
        names = {_name(entry) for entry in file} - {""}
        # A column of customers' names is no label.
        self._are_given = (
            any(_is_of_a_result(field) for field in file.fields - {"name", "calls"})
            or any(isinstance(entry.get("calls"), list) for entry in file)
            or any(name in catalog for name in names)
            or {name.lower() for name in names} == {"null"}
        )

    def _has_answer(self, entry: Entry) -> bool:
        status = str(entry.get("status")).strip().lower()
        if not self._are_given or entry.error or entry.get("skip"):
            return False
        if entry.get("calls") or _name(entry).lower() not in ("", "null"):
            return True
        # An empty cell says nothing, except in a result that declined.
        return status == "no_match" or (status not in UNANSWERED and (bool(_name(entry)) or entry.get("calls") == []))

    def case(self, entry: Entry) -> Case | None:
        """None for a row with no expected answer."""
        if not self._has_answer(entry):
            return None
        fields = from_sheet(entry, self._catalog) if self._is_sheet else entry.fields
        try:
            calls = tuple((name, parameters or {}) for name, parameters in stated_calls(fields))
            for name, parameters in calls:
                if not isinstance(name, str) or not (name in self._catalog or entry.get("functions")):
                    raise InputError(f"no function is called {name!r:.80}")
                if not isinstance(parameters, dict):
                    raise InputError(f"the parameters must be an object, not {parameters!r:.60}")
        except InputError as error:
            raise InputError(f"{entry.place}: the expected answer: {error}") from error
        return Case(entry, calls)

    def own(self, entry: Entry) -> dict[str, Any]:
        """The fields that go with the row's result, such as an id. They give way to the result's own."""
        cells = {column: sheets.text_of(cell) for column, cell in entry.cells.items() if column}
        fields = cells if self._is_sheet else {self._spellings.get(k, k): v for k, v in entry.fields.items()}
        return {
            f"kept.{field}" if _is_of_a_result(field) else field: value
            for field, value in fields.items()
            if field.lower() != "prompt" and not (self._are_given and _is_of_a_result(field))
        }
