"""The numbers, dates and marked texts that a conversation offers to one parameter, or why it offers none."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from ..mentions import english
from ..mentions.dates import Day, layout_wanted, spelled
from ..mentions.gloss import Doubt
from ..mentions.mentions import Mentions
from ..mentions.numbers import digit_strings
from ..mentions.words import Span, words
from ..schema.shapes import Array, Number, Object
from .amounts import amounts_for, is_whole, unit_wanted
from .parameters import Parameter

_STATED_NUMBER = re.compile(r"(?<![\w.-])-?\d{1,9}(?:\.\d{1,9})?(?![\w-])")
_EXAMPLES = re.compile(r"(?:\be\.g\.|\bsuch as|\bfor example|\blike)(?:[^.;)]|\.\d)*", re.IGNORECASE)
# In Chinese, Japanese and Korean, the next word follows an address with no space.
_LETTER = "0-9A-Za-z_À-ӿ"
_EMAIL = re.compile(rf"[{_LETTER}][{_LETTER}.+'%-]{{0,63}}@[{_LETTER}-]{{1,63}}(?:\.[{_LETTER}-]{{1,63}}){{0,8}}")
_TIMESTAMP = "%Y-%m-%dT%H:%M:%S%:z"


@dataclass(frozen=True)
class Candidate:
    value: Any
    # One of number, converted, bound, date, quoted, tail, code, list, json, symbol, default and described.
    kind: str
    # Its words in `Mentions.text`, unless it comes from the definition.
    span: Span | None = None


def _number(amount: Decimal) -> int | float:
    """A whole number keeps every digit, unless it was written with a large exponent."""
    whole = amount == amount.to_integral_value() and (amount.as_tuple().exponent == 0 or amount.adjusted() < 16)
    return int(amount) if whole else float(amount)


def _layout(parameter: Parameter, mentions: Mentions) -> str | None:
    if parameter.takes_number and {"unix", "epoch"}.intersection(words(parameter.wording)):
        return _TIMESTAMP
    declared, dated = parameter.node.notes.get("format"), mentions.request.now is not None
    return layout_wanted(parameter.wording, declared, dated) if parameter.takes_text else None


def doubt_about(parameter: Parameter, mentions: Mentions) -> str | None:
    """What the request itself leaves impossible or open. Any other value would be picked in its place."""
    layout, found = _layout(parameter, mentions) or "", list[object]()
    if "%m" in layout:
        found += mentions.dates
    if "%H" in layout:
        found += mentions.times
    if parameter.takes_number and (not is_whole(parameter) or unit_wanted(parameter.name, parameter.description)):
        found += [Doubt(amount.doubt, amount.span) for amount in mentions.numbers if amount.doubt]
    doubts = (doubt for doubt in found if isinstance(doubt, Doubt) and mentions.source(doubt.span) == "request")
    return next((doubt.reason for doubt in doubts if not mentions.is_withdrawn(doubt.span)), None)


def numbers_for(parameter: Parameter, mentions: Mentions) -> Iterator[Candidate]:
    for amount in amounts_for(parameter, mentions):
        kind = amount.reading if amount.reading in ("converted", "bound") else "number"
        # Of 1.25 and 1250, only one is whole.
        is_settled = not amount.doubt or is_whole(parameter)
        if is_settled and abs(value := _number(amount.value * 1000 if amount.doubt else amount.value)) != math.inf:
            yield Candidate(value, kind, amount.span)
    # A description may explain codes: "1 for plumbing, 2 for painting". Its examples and limits are no values.
    for digits in _STATED_NUMBER.findall(english.RANGE.sub("", _EXAMPLES.sub("", parameter.description))):
        yield Candidate(_number(Decimal(digits)), "described")


def _days_for(parameter: Parameter, mentions: Mentions, layout: str) -> list[Day]:
    """A period, such as "last month", gives a day only to a parameter for one end of a range."""
    named, days = set(words(parameter.name)), list[Day]()
    for day in (day for day in mentions.dates if isinstance(day, Day)):
        if not day.last or "%d" not in layout or named & english.RANGE_STARTS:
            days.append(day)
        elif named & english.RANGE_ENDS:
            days.append(Day(day.last, day.span))
        elif day.is_length:
            others = [Parameter.of(member) for member in parameter.siblings]
            if any(_layout(other, mentions) or unit_wanted(other.name, other.description) for other in others):
                days.append(day)
            days.append(Day(day.last, day.span))
    return days


def _dates_for(parameter: Parameter, mentions: Mentions, layout: str) -> Iterator[tuple[str, Span]]:
    days = _days_for(parameter, mentions, layout) if "%m" in layout else []
    clocks = mentions.clocks if "%H" in layout else []
    now, in_utc = mentions.request.now, bool(english.IN_UTC.search(parameter.wording))
    named = set(words(parameter.name))
    if "%H" in layout and not clocks and not named & {"date", "since", "from", "after", "before", "until", "to"}:
        return  # midnight would be made up
    # The request may give a new day for an earlier time, or a new time for an earlier day.
    own_days = [day for day in days if mentions.source(day.span) == "request"]
    own_clocks = [clock for clock in clocks if mentions.source(clock.span) == "request"]
    yield from spelled(layout, own_days or days, own_clocks or clocks, now, in_utc)
    if own_days or own_clocks:
        earlier = [day for day in days if mentions.source(day.span) != "request"]
        earlier_clocks = clocks and [clock for clock in clocks if mentions.source(clock.span) != "request"]
        if not clocks or (earlier_clocks and (earlier or "%m" not in layout)):
            yield from spelled(layout, earlier, earlier_clocks, now, in_utc)


def _durations(mentions: Mentions) -> Iterator[Candidate]:
    """In ISO 8601, each part in the unit that was said, or in seconds where one is no whole number."""
    letters = {"year": "Y", "month": "M", "day": "D", "hour": "H", "minute": "M", "second": "S"}
    for measure in mentions.measures:
        parts = measure.parts
        if any(amount % 1 or unit not in letters for amount, unit in parts):
            seconds = next((round(total) for total in measure.to("second") if math.isfinite(total)), 0)
            sizes = (seconds // 86400, seconds // 3600 % 24, seconds // 60 % 60, seconds % 60)
            parts = tuple(part for part in zip(sizes, list(letters)[2:], strict=True) if part[0])
        days = "".join(f"{int(amount)}{letters[unit]}" for amount, unit in parts if unit in list(letters)[:3])
        time = "".join(f"{int(amount)}{letters[unit]}" for amount, unit in parts if unit in list(letters)[3:])
        if parts:
            yield Candidate(f"P{days}T{time}".rstrip("T"), "converted", measure.span)


def texts_for(parameter: Parameter, mentions: Mentions) -> Iterator[Candidate]:
    if parameter.node.notes.get("format") == "duration":
        yield from _durations(mentions)
    if parameter.wants_email:
        yield from (Candidate(found[0], "code", found.span()) for found in _EMAIL.finditer(mentions.text))
        return
    yield from (Candidate(marked.text, marked.kind, marked.span) for marked in mentions.marked)
    yield from (Candidate(digits, "code", span) for digits, span in digit_strings(mentions.gloss))


def _pasted(parameter: Parameter, mentions: Mentions) -> Iterator[Candidate]:
    """Lists and objects in JSON, with those inside them."""
    kinds = tuple({Array: list, Object: dict}.get(type(shape), type(None)) for shape in parameter.node.shapes)
    if not (parameter.node.unconstrained or list in kinds or dict in kinds):
        return
    decoder = json.JSONDecoder()
    for opening in islice(re.finditer(r"[\[{]", mentions.own), 50):
        try:
            value, end = decoder.raw_decode(mentions.own, opening.start())
            json.dumps(value, allow_nan=False)
        except (ValueError, RecursionError):
            continue
        if parameter.node.unconstrained or isinstance(value, kinds):
            yield Candidate(value, "json", (opening.start(), end))


def values_for(parameter: Parameter, mentions: Mentions) -> Iterator[Candidate]:
    """Whatever its schema may say of them. Any other run of words is a candidate for a text too."""
    if parameter.takes_number:
        yield from numbers_for(parameter, mentions)
    if layout := _layout(parameter, mentions):
        for text, span in dict.fromkeys(_dates_for(parameter, mentions, layout)):
            if parameter.takes_text:
                yield Candidate(text, "date", span)
            else:
                scale = 1000 if {"ms", "milliseconds"}.intersection(words(parameter.wording)) else 1
                yield Candidate(int(datetime.fromisoformat(text).timestamp()) * scale, "date", span)
    if parameter.takes_text:
        yield from texts_for(parameter, mentions)
    yield from _pasted(parameter, mentions)
    if "default" in parameter.node.notes:
        yield Candidate(parameter.node.notes["default"], "default")


def _refusal(value: Decimal, shape: Number) -> str:
    if (low := shape.low) and (value < low.value or (value == low.value and low.exclusive)):
        return f"must be {'more than' if low.exclusive else 'at least'} {_number(low.value)}"
    if (high := shape.high) and (value > high.value or (value == high.value and high.exclusive)):
        return f"must be {'less than' if high.exclusive else 'at most'} {_number(high.value)}"
    steps = [step for step in shape.steps if not Number(False, steps=(step,)).allows(value)]
    return f"must be a multiple of {_number(steps[0])}" if steps else "must be a whole number"


def why_none(parameter: Parameter, mentions: Mentions) -> str | None:
    """A plain sentence for the user, where the request has a value for this parameter that cannot be used."""
    if doubt := doubt_about(parameter, mentions):
        return doubt
    shapes = [shape for shape in parameter.node.shapes if isinstance(shape, Number)]
    found = numbers_for(parameter, mentions) if shapes else ()
    values = [Decimal(repr(c.value)) for c in found if c.span and mentions.source(c.span) == "request"]
    if values and not any(shape.allows(value) for value in values for shape in shapes):
        return f"{parameter.name} {_refusal(values[0], shapes[0])}, not {values[0]}"
    return None
