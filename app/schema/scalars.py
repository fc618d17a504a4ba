"""The shape of a string or a number under several schemas at once."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from .. import limits
from ..errors import DefinitionError
from .automaton import Automaton, TooComplexError, of_length, of_words
from .combinators import Plain
from .formats import FORMATS
from .numbers import Bound
from .patterns import translate
from .shapes import Number, Text

# Told of each keyword that the grammar will not enforce.
Defer = Callable[[str], None]


def values(parts: list[Plain], keyword: str) -> list[Any]:
    return [part[keyword] for part in parts if keyword in part]


def size_bounds(parts: list[Plain], what: str, defer: Defer) -> tuple[int, int | None]:
    least = max(values(parts, f"min{what}"), default=0)
    most = min(values(parts, f"max{what}"), default=None)
    if least > limits.MINIMUM_SIZE:
        raise DefinitionError(f"min{what} is {least:,}, past the limit of {limits.MINIMUM_SIZE:,}")
    if most is not None and most > limits.MINIMUM_SIZE:
        defer(f"max{what}")
        most = None
    return least, most


def refused_values(parts: list[Plain]) -> list[Any]:
    negations = [part for part in values(parts, "not") if isinstance(part, dict) and len(part) == 1]
    return values(negations, "const") + [value for listed in values(negations, "enum") for value in listed]


def text_shape(parts: list[Plain], defer: Defer, outside: tuple[Automaton, ...] = ()) -> Text | None:
    shortest, longest = size_bounds(parts, "Length", defer)
    if longest is not None and shortest > longest:
        return None
    formats = [name for name in values(parts, "format") if name in FORMATS]
    automaton: Automaton | None = None

    def narrow(keyword: str, build: Callable[[Any], Automaton], argument: Any) -> None:
        nonlocal automaton
        try:
            automaton = automaton & build(argument) if automaton else build(argument)
        except TooComplexError:
            defer(keyword)

    def of_pattern(pattern: str) -> Automaton:
        translated, exact = translate(pattern)
        if not exact:
            defer("pattern")
        return translated

    for name in formats:
        narrow("format", of_pattern, FORMATS[name])
    for pattern in values(parts, "pattern"):
        narrow("pattern", of_pattern, pattern)
    for other in outside:
        narrow("patternProperties", Automaton.__invert__, other)
    if refused := [value for value in refused_values(parts) if isinstance(value, str)]:
        narrow("not", lambda words: ~of_words(words), refused)
    if automaton and shortest:
        narrow("minLength", lambda count: of_length(count, None), shortest)
    if automaton and longest is not None:
        narrow("maxLength", lambda count: of_length(0, count), longest)
    if automaton and not automaton.edges:
        return None
    return Text(shortest, longest, automaton, " and ".join([*formats, *values(parts, "pattern")]))


def number_shape(parts: list[Plain], integer: bool, defer: Defer) -> Number | None:
    def bounds(inclusive: str, exclusive: str) -> list[Bound]:
        keywords = (inclusive, exclusive)
        return [Bound(Decimal(str(value)), key == exclusive) for key in keywords for value in values(parts, key)]

    low = max(bounds("minimum", "exclusiveMinimum"), key=lambda b: (b.value, b.exclusive), default=None)
    high = min(bounds("maximum", "exclusiveMaximum"), key=lambda b: (b.value, not b.exclusive), default=None)
    steps = tuple(Decimal(str(step)) for step in values(parts, "multipleOf"))
    keywords = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")
    note = ", ".join(f"{keyword} {value}" for keyword in keywords for value in values(parts, keyword))
    roomy = not (low and high) or high.value - low.value > 1
    if roomy and not steps and (shape := Number(integer, low, high, steps, note)).has_short_bounds:
        return shape
    for attempt, keyword in ((steps, "multipleOf"), ((), "bounds")):
        try:
            return None if (shape := Number(integer, low, high, attempt, note)).spellings == () else shape
        except TooComplexError:
            defer(keyword)
    return Number(integer, note=note)
