"""Amounts with a unit, and the same amounts in the unit that a parameter wants."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from . import english
from .numbers import Amount
from .words import Span, stop_words, words

_UNIT = re.compile(r"[ -]?([A-Za-z]{1,20}(?:/[a-z]{1,2})?)\b")
_DIMENSIONS = ("[time]", "[length]", "[mass]", "[length] ** 3", "[length] / [time]")


@dataclass(frozen=True)
class Measure:
    amount: float
    unit: Any
    span: Span


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@lru_cache(maxsize=4096)
def _unit(word: str) -> Any:
    if word.lower() in stop_words() and word != "m":
        return None
    try:
        unit = _registry().parse_units(word.lower())
    except Exception:  # the library has an error of its own for each way that a word is no unit
        return None
    is_printers = str(unit) in _registry().get_group("Printer").members  # "at a point" is no length
    return unit if str(unit.dimensionality) in _DIMENSIONS and not is_printers else None


def unit_wanted(name: str, description: str) -> Any:
    """The unit in a parameter's name, else the one that its description gives."""
    named = [word for word in [*words(name), *english.UNIT_IN_WORDING.findall(description)] if len(word) > 1]
    return next((unit for word in named if (unit := _unit(word)) is not None), None)


def find_measures(text: str, numbers: Sequence[Amount]) -> list[Measure]:
    amounts = [(float(n.value), n.span) for n in numbers if n.reading in ("written", "spoken")]
    amounts += [(english.SHARES[match[0].lower()], match.span()) for match in english.SHARE.finditer(text)]
    found: dict[int, Measure] = {}
    for amount, (start, end) in sorted(amounts, key=lambda entry: entry[1]):
        if (word := _UNIT.match(text, end)) and (unit := _unit(word[1])) is not None:
            half = english.AND_A_HALF.match(text, word.end())
            found.setdefault(word.end(), Measure(amount + 0.5 * bool(half), unit, (start, (half or word).end())))
    return list(found.values())


def converted(text: str, measures: Sequence[Measure], unit: Any) -> Iterator[Amount]:
    """Measures that stand together are added up: "1 hour and 20 minutes"."""
    runs: list[list[Measure]] = []
    for measure in (measure for measure in measures if measure.unit.dimensionality == unit.dimensionality):
        last = runs[-1][-1] if runs else None
        if last and last.unit != measure.unit and english.JOINED_AMOUNTS.fullmatch(text, last.span[1], measure.span[0]):
            runs[-1].append(measure)
        else:
            runs.append([measure])
    for run in runs:
        total = sum((measure.amount * measure.unit).m_as(unit) for measure in run)
        yield Amount(Decimal(f"{total:.10g}"), (run[0].span[0], run[-1].span[1]), "converted")
