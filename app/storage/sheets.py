"""Values as a spreadsheet's cells: text never becomes a formula or a number, and comes back as it was."""

import json
import re
from typing import Any

from .files import to_json

PARAMETER = "parameters."
_GUARD = "'"
# What a spreadsheet would run, trim, round or turn into a date.
_AT_RISK = re.compile(r"'*(?:$|[=+\-@\s＝＋－＠]|\d[\d.,:/eE -]*$)")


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


def value_of(cell: str) -> Any:
    """For a parameter that takes more than text. Spreadsheets write TRUE, and in many countries 2,5."""
    if re.fullmatch(r"''-?\d{16,400}", cell):
        return int(cell[2:])
    if cell.startswith(_GUARD):
        return text_of(cell)
    spelling = re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", cell.strip())
    try:
        return json.loads(spelling.lower() if spelling.lower() in ("true", "false") else spelling)
    except (ValueError, RecursionError):
        return cell
