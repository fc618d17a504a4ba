"""The numbers, dates and marked texts that a conversation offers to one parameter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ..mentions import english
from ..mentions.dates import layout_wanted, spelled
from ..mentions.mentions import Mentions
from ..mentions.units import converted, unit_wanted
from ..mentions.words import Span
from .parameters import Parameter

_STATED_NUMBER = re.compile(r"(?<![\w.-])-?\d{1,9}(?:\.\d{1,9})?(?![\w-])")


@dataclass(frozen=True)
class Candidate:
    value: Any
    # One of number, converted, bound, date, quoted, tail, code, list, symbol, default and described.
    kind: str
    # Its words in `Mentions.text`, unless it comes from the definition.
    span: Span | None = None


def _number(amount: Decimal) -> int | float:
    """A whole number keeps every digit, unless it was written with a large exponent."""
    whole = amount == amount.to_integral_value() and (amount.as_tuple().exponent == 0 or amount.adjusted() < 16)
    return int(amount) if whole else float(amount)


def _converted(parameter: Parameter, mentions: Mentions) -> Iterator[Candidate]:
    if not (mentions.numbers or english.SHARE.search(mentions.own)):
        return
    if (unit := unit_wanted(parameter.name, parameter.description)) is None:
        return
    # What a sibling takes as it stands is not converted: hours, beside minutes.
    siblings = [Parameter.of(member) for member in parameter.siblings]
    taken = [unit_wanted(other.name, other.description) for other in siblings if other.takes_number]
    measures = [m for m in mentions.measures if m.unit == unit or m.amount % 1 or m.unit not in filter(None, taken)]
    for amount in converted(mentions.text, measures, unit):
        yield Candidate(_number(amount.value), "converted", amount.span)


def _bounds(parameter: Parameter, mentions: Mentions) -> Iterator[Candidate]:
    stated = english.RANGE.search(parameter.description)
    for wording, keyword, place in ((english.LOWEST, "minimum", 1), (english.HIGHEST, "maximum", 2)):
        bound = parameter.node.notes.get(keyword, stated and stated[place])
        if bound is not None and (word := wording.search(mentions.own)):
            yield Candidate(_number(Decimal(str(bound))), "bound", word.span())


def numbers_for(parameter: Parameter, mentions: Mentions) -> Iterator[Candidate]:
    yield from (Candidate(_number(amount.value), "number", amount.span) for amount in mentions.numbers)
    yield from _converted(parameter, mentions)
    yield from _bounds(parameter, mentions)
    # A description may explain codes: "1 for plumbing, 2 for painting".
    for digits in _STATED_NUMBER.findall(parameter.description):
        yield Candidate(_number(Decimal(digits)), "described")


def texts_for(parameter: Parameter, mentions: Mentions) -> Iterator[Candidate]:
    now = mentions.request.now
    if layout := layout_wanted(parameter.wording, parameter.node.notes.get("format"), now is not None):
        yield from (Candidate(text, "date", span) for text, span in spelled(layout, mentions.days, mentions.clocks, now))
    yield from (Candidate(marked.text, marked.kind, marked.span) for marked in mentions.marked)


def values_for(parameter: Parameter, mentions: Mentions) -> Iterator[Candidate]:
    """Whatever its schema may say of them. Any other run of words is a candidate for a text too."""
    if parameter.takes_number:
        yield from numbers_for(parameter, mentions)
    if parameter.takes_text:
        yield from texts_for(parameter, mentions)
    if "default" in parameter.node.notes:
        yield Candidate(parameter.node.notes["default"], "default")


def why_none(parameter: Parameter, mentions: Mentions) -> str | None:
    return None
