"""The spellings of the numbers within bounds, and of the multiples of a step, as automata."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from ..memory import remembered
from .automaton import Automaton, Ranges, explore
from .patterns import translate

_EXPONENTS = range(-307, 308)


@dataclass(frozen=True)
class Bound:
    value: Decimal
    exclusive: bool = False

    def __neg__(self) -> "Bound":
        return Bound(self.value.copy_negate(), self.exclusive)


@remembered
def _compared(limit: Decimal, above: bool, or_equal: bool) -> Automaton:
    """Unsigned decimals above (or below) `limit`, compared digit by digit as they are read."""
    whole, _, fraction = format(limit.copy_abs(), "f").partition(".")
    fraction = fraction.rstrip("0")

    # A state is (past the point?, digits read in this part, the order so far).
    def order_of_whole(count: int, order: int) -> int:
        return order if count == len(whole) else 1 if count > len(whole) else -1

    def step(state: tuple[bool, int, int]) -> Iterator[tuple[Ranges, tuple[bool, int, int]]]:
        past_point, count, order = state
        digits = fraction if past_point else whole
        theirs = int(digits[count]) if count < len(digits) else 0
        for first, last, own in ((0, theirs - 1, -1), (theirs, theirs, 0), (theirs + 1, 9, 1)):
            read = 0 if past_point and (order or own) else min(count + 1, len(digits) + 1)
            yield (((48 + first, 48 + last),) if first <= last else ()), (past_point, read, order or own)
        if not past_point:
            yield ((46, 46),), (True, 0, order_of_whole(count, order))

    def accepts(state: tuple[bool, int, int]) -> bool:
        past_point, count, order = state
        if not past_point:
            order, count = order_of_whole(count, order), 0
        order = order or -(count < len(fraction))
        return or_equal if order == 0 else (order > 0) == above

    return explore((False, 0, 0), step, accepts)


def _multiples(size: Decimal) -> Automaton:
    """Unsigned decimals that `size` divides, by keeping the remainder."""
    places = len(format(size, "f").partition(".")[2].rstrip("0"))
    modulus = int(Fraction(size) * 10**places)

    # A state is (the remainder, digits read after the point, or -1 before it).
    def step(state: tuple[int, int]) -> Iterator[tuple[Ranges, tuple[int, int]]]:
        remainder, decimals = state
        if decimals == places:
            yield ((48, 48),), state
            return
        for digit in range(10):
            yield ((48 + digit, 48 + digit),), ((remainder * 10 + digit) % modulus, decimals + (decimals >= 0))
        if decimals < 0:
            yield ((46, 46),), (remainder, 0)

    return explore((0, -1), step, lambda state: state[0] * 10 ** (places - max(state[1], 0)) % modulus == 0)


def magnitudes(low: Bound | None, high: Bound | None, integer: bool, steps: tuple[Decimal, ...]) -> list[Automaton]:
    """The non-negative numbers in a range: plain decimals, and the exponent form for powers of ten wholly inside."""
    if high and high.value < 0:
        return []
    plain = translate(r"^(?:0|[1-9]\d*)$" if integer else r"^(?:0|[1-9]\d*)(?:\.\d+)?$")[0]
    if low and low.value >= 0:
        plain &= _compared(low.value, above=True, or_equal=not low.exclusive)
    if high:
        plain &= _compared(high.value, above=False, or_equal=not high.exclusive)
    for size in steps:
        plain &= _multiples(size)
    found = [plain]
    if not integer and not steps and (exponents := [k for k in _EXPONENTS if _holds_decade(low, high, k)]):
        found.append(_scientific(exponents))
    return [automaton for automaton in found if automaton.edges]


@remembered
def spellings(
    low: Bound | None, high: Bound | None, integer: bool, steps: tuple[Decimal, ...]
) -> tuple[tuple[str, Automaton], ...]:
    """Each is a sign, and the digits that may follow it."""
    # No negative zero, so that "-" is offered only where a negative number exists.
    least = -high if high and high.value < 0 else Bound(Decimal(0), exclusive=True)
    negative = magnitudes(least, -low if low else None, integer, steps) if not low or low.value < 0 else []
    return (*(("", a) for a in magnitudes(low, high, integer, steps)), *(("-", a) for a in negative))


def _holds_decade(low: Bound | None, high: Bound | None, exponent: int) -> bool:
    start = Decimal(f"1e{exponent}")
    above = not low or start > low.value or (start == low.value and not low.exclusive)
    return above and (not high or start * 10 <= high.value)


def _scientific(exponents: list[int]) -> Automaton:
    """As Python spells it (1e-05), or without the plus sign and the padding (1e-5, 2e7)."""
    endings = frozenset(f"{k:{style}}" for k in exponents for style in ("+03", "+", ""))
    mantissa: dict[str, list[tuple[Ranges, str | frozenset[str]]]] = {
        "start": [(((49, 57),), "digit")],
        "digit": [(((46, 46),), "point"), (((101, 101),), endings)],
        "point": [(((48, 57),), "fraction")],
        "fraction": [(((48, 57),), "fraction"), (((101, 101),), endings)],
    }

    def step(state: str | frozenset[str]) -> list[tuple[Ranges, str | frozenset[str]]]:
        if isinstance(state, str):
            return mantissa[state]
        firsts = sorted({rest[0] for rest in state if rest})
        return [(((ord(c), ord(c)),), frozenset(rest[1:] for rest in state if rest[:1] == c)) for c in firsts]

    start: str | frozenset[str] = "start"
    return explore(start, step, lambda state: not isinstance(state, str) and "" in state)
