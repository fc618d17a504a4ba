"""Values as a spreadsheet's cells: text never becomes a formula or a number, and comes back as it was."""

import json
import re
from collections.abc import Set
from typing import Any

from ..errors import InputError
from .files import to_json

PARAMETER = "parameters."
_GUARD = "'"
# What a spreadsheet would run, trim, round or turn into a date.
_AT_RISK = re.compile(r"'*(?:$|[=+\-@\s＝＋－＠]|\d[\d.,:/eE -]*$|(?i:\d[\d.,]*e\+\d+|null|true|false)$)")
_CURRENCY = re.compile(r"^(-?)[$€£¥]\s?|\s?[$€£¥]$")
# A number as it is written where the decimal mark is a point, and where it is a comma.
_STYLES = {
    mark: re.compile(rf"[-+]?(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{apart}'’\s]\d{{3}})+)(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?")
    for mark, apart in (".,", ",.")
}
_SHORTENED = re.compile(r"-?\d(?:[.,](?P<decimals>\d+))?E\+(?P<exponent>\d{1,3})")


def parameter_of(column: str) -> str | None:
    """The parameter that a column is for. People also write `Parameters.note` and `param.note`."""
    match = re.fullmatch(r"(?is)param(?:eter)?s?\s*\.\s*(.*)", column)
    return match[1] if match else None


def text_cell(text: str) -> str:
    return _GUARD + text if _AT_RISK.match(text) else text


def text_of(cell: str) -> str:
    return cell[1:] if cell.startswith(_GUARD) and _AT_RISK.match(cell[1:]) else cell


def cell_of(value: Any) -> str:
    if isinstance(value, str):
        return text_cell(value)
    # A spreadsheet keeps 15 digits of a number.
    return _GUARD * (isinstance(value, int) and abs(value) >= 10**15) * 2 + to_json(value)


def label_cell(value: Any) -> str:
    """For a column that is never read by type. A short whole number comes back as it went."""
    return value if isinstance(value, str) and re.fullmatch("[1-9][0-9]{0,8}", value) else cell_of(value)


def _number(text: str, whole: bool, decimal_comma: bool) -> int | float | None:
    text = _CURRENCY.sub(r"\1", text.replace("−", "-"))
    readings = {
        mark: re.sub(rf"[^-\deE{mark}]", "", text).replace(mark, ".")
        for mark, style in _STYLES.items()
        if len(text) < 400 and style.fullmatch(text)
    }
    # Both styles read 1,250 and 1.250. The first is plain for a whole number, and the second for any other.
    is_plain = not decimal_comma and whole == ("," in text)
    if len(set(readings.values())) > 1 and not is_plain:
        thousands, fraction = sorted(readings.values(), key=len)
        raise InputError(f"{text} may mean thousands or a fraction; write {thousands} or {fraction}0")
    spelling = readings.get(".") or readings.get(",")
    return json.loads(spelling) if spelling else None


def value_of(cell: str, types: Set[str] = frozenset(), required: bool = False, decimal_comma: bool = False) -> Any:
    """A cell for a parameter of these JSON types. What could be read in two ways is refused."""
    text, is_text = cell.strip(), types - {"null"} == {"string"}
    if not is_text and re.fullmatch(r"''-?\d{16,400}", cell):
        return int(cell[2:])
    if cell.startswith(_GUARD):
        return text_of(cell)
    if (short := _SHORTENED.fullmatch(text)) and len(short["decimals"] or "") < int(short["exponent"]):
        raise InputError(f"{text} is a number that a spreadsheet has shortened; write all its digits")
    if text.lower() == "null":
        if types != {"string"}:
            return None
        if not required:
            raise InputError(f"it cannot be null; leave the cell empty, or write '{text} for that text")
    if is_text:
        return cell
    if (number := _number(text, types - {"null"} == {"integer"}, decimal_comma)) is not None:
        return number
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except (ValueError, RecursionError):
        return cell
