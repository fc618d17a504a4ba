"""The whole numbers between two bounds, as one expression. An automaton would take a rule for each of its states."""

import math

from ..schema.shapes import Number
from .rules import EMPTY, Expression, Literal, Repeat, characters, choice, sequence

_DIGIT = characters("09")


def _of_one_length(low: str, high: str) -> list[Expression]:
    if not low:
        return [EMPTY]
    if low[0] == high[0]:
        return [sequence(low[0], choice(_of_one_length(low[1:], high[1:])))]
    rest = len(low) - 1
    first, last = int(low[0]) + (low[1:] != "0" * rest), int(high[0]) - (high[1:] != "9" * rest)
    options = _of_one_length(low, low[0] + "9" * rest) if first > int(low[0]) else []
    if first <= last:
        lead = Literal(str(first)) if first == last else characters(f"{first}{last}")
        options.append(sequence(lead, *([Repeat(_DIGIT, rest, rest)] if rest > 1 else [_DIGIT] * rest)))
    return options + (_of_one_length(high[0] + "0" * rest, high) if last < int(high[0]) else [])


def _between(low: int, high: int | None) -> list[Expression]:
    """For bounds that are not negative."""
    longest = len(str(low if high is None else high))
    options = [sequence(characters("19"), Repeat(_DIGIT, longest))] if high is None else []
    for length in range(len(str(low)), longest + 1):
        first, last = max(low, 10 ** (length - 1) * (length > 1)), 10**length - 1
        last = last if high is None else min(last, high)
        options += _of_one_length(str(first), str(last)) if first <= last else []
    return options


def integer_range(shape: Number) -> Expression:
    low = high = None
    if bound := shape.low:
        low = math.floor(bound.value) + 1 if bound.exclusive else math.ceil(bound.value)
    if bound := shape.high:
        high = math.ceil(bound.value) - 1 if bound.exclusive else math.floor(bound.value)
    options = _between(max(low or 0, 0), high) if high is None or high >= 0 else []
    if low is None or low < 0:
        options.append(sequence("-", choice(_between(max(-(high or 0), 1), None if low is None else -low))))
    return choice(options)
