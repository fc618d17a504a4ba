"""A request that is the same as an example gets its answer, unless that answer belongs to another setting.

A setting is the context, the history and the time. Results do not record theirs, so an example that names none may
still hold one customer's account, or the date that "tomorrow" once was.
"""

import calendar
import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from itertools import product
from typing import Any, NamedTuple

from text_to_num import alpha2digit

from ..catalog import Catalog
from ..conversation import Call, Request
from ..errors import InputError
from ..mentions.mentions import leaves
from ..mentions.words import words
from .examples import Example, checked_call, encodable

_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?")
_YEAR = r"(?:19|20)\d\d"
_NAMES = "|".join([*calendar.day_name, *calendar.month_name[1:], *calendar.month_abbr[1:]])
# 2026-03-11, 11/3, 11.3.26, 20260311, a recent year, a Unix time, or the name of a day or a month.
_DATE = re.compile(
    rf"(?<![\w-])(?:{_YEAR}[-/]\d|20[2-9]\d(?:[01]\d[0-3]\d)?(?!\d))|\b\d\d?/\d\d?\b|\b\d\d?[-.]\d\d?[-.]\d\d|^\d\d-\d\d$"
    rf"|^[12]\d{{9}}(?:\d{{3}})?(?:\.\d+)?$|\b(?:{_NAMES})\b",
    re.IGNORECASE,
)
_HOUR = re.compile(r"(?<![\d:])(\d\d?)(?::\d\d|\s?[ap]m\b)", re.IGNORECASE)
log = logging.getLogger("gramcall")


def numbers_in(text: str) -> set[Decimal]:
    """In digits or in English words, without their signs."""
    return {Decimal(digits.replace(",", "")) for digits in _NUMBER.findall(f"{text} {alpha2digit(text, 'en', 0)}")}


def stands_in(value: Any, text: str) -> bool:
    """Whether the text spells the value out, whatever its case and punctuation. It never spells out a boolean."""
    if isinstance(value, list | dict):
        return all(stands_in(leaf, text) for leaf in leaves(value))
    if isinstance(value, bool | None):
        return value is None
    if isinstance(value, str):
        wanted = " ".join(words(value.lower()))
        return f" {wanted} " in f" {' '.join(words(text.lower()))} " if wanted else value in text
    return Decimal(str(value)).copy_abs() in numbers_in(text)


def unstated(example: Example) -> list[Any]:
    """The values, at any depth, that do not stand in the example's own prompt."""
    values = leaves([call.parameters for call in example.calls])
    return [value for value in values if not stands_in(value, example.request.text)]


def is_moment(value: Any) -> bool:
    """Whether it is written as a date or a time of day."""
    return bool(_DATE.search(str(value)) or _HOUR.search(str(value)))


def depends_on_clock(value: Any, text: str) -> bool:
    """Whether it is a date whose year the text does not give, or a time of day whose hour it does not."""
    if _DATE.search(str(value)):
        return not any(stands_in(year, text) for year in re.findall(_YEAR, str(value)))
    hour = _HOUR.search(str(value))
    return bool(hour and not any(number <= 24 and number % 12 == int(hour[1]) % 12 for number in numbers_in(text)))


class RequestKey(NamedTuple):
    """Equal for the same words in the same setting."""

    text: str
    turns: str
    facts: str
    now: datetime | None

    @classmethod
    def of(cls, request: Request) -> "RequestKey":
        request = encodable(request)
        turns = repr(request.turns) if request.turns else ""
        return cls(" ".join(request.text.split()), turns, request.facts, request.now)


def _holds_for(example: Example, request: Request) -> bool:
    if example.general or not (outside := unstated(example)):
        return True
    if RequestKey.of(example.request) != RequestKey.of(request):
        return False
    # With no `now`, the two were read against the clock, at different times.
    return bool(request.now) or not any(depends_on_clock(value, request.text) for value in outside)


class Replay:
    def __init__(self, examples: Iterable[Example] = ()) -> None:
        # A later example of the same request corrects an earlier one.
        self._by_request = {RequestKey.of(example.request): example for example in examples}
        self.examples = list(self._by_request.values())

    def _same_as(self, request: Request) -> Example | None:
        """An example that names no history, context or time is found under any."""
        text, turns, facts, now = RequestKey.of(request)
        keys = (RequestKey(text, *setting) for setting in product((turns, ""), (facts, ""), (now, None)))
        return next((self._by_request[key] for key in keys if key in self._by_request), None)

    def answer(self, request: Request, catalog: Catalog) -> tuple[Call, ...] | None:
        """No calls is an answer: the request is declined. None leaves it to the model."""
        example = self._same_as(request)
        if request.progress or not example or any(call.name not in catalog for call in example.calls):
            return None
        try:
            calls = tuple(checked_call(call.name, call.parameters, catalog) for call in example.calls)
        except InputError as error:
            log.warning("The example %.60r does not fit this request's tools: %s", example.request.text, error)
            return None
        return calls if _holds_for(replace(example, calls=calls), request) else None
