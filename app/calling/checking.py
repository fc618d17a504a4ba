"""Sorts a written value by how the request supports it, and records which parts of the request are used."""

import re
from enum import Enum, auto
from typing import Any

from ..catalog import Function
from ..schema.shapes import Member, Node, Object
from .evidence import (
    Span,
    is_anothers_choice,
    is_echo,
    is_flag,
    is_given,
    is_number,
    is_pattern,
    leaves,
    mention,
    places,
    respelled,
)
from .offers import Offer, Offers


class Verdict(Enum):
    GIVEN = auto()
    # The request has it, but it has gone to another parameter.
    TAKEN = auto()
    # It only repeats the parameter's or the function's name.
    ECHO = auto()
    ABSENT = auto()


class Claims:
    """The parts of a request that this call has used, and those that earlier calls have."""

    def __init__(self, offers: Offers, earlier: frozenset[Span] = frozenset()) -> None:
        self.offers, self.earlier = offers, earlier
        self.spans: set[Span] = set()
        self.values: list[Any] = []

    def next_call(self) -> "Claims":
        return Claims(self.offers, self.earlier | self.spans)

    def is_free(self, span: Span) -> bool:
        return not any(start <= span[0] and span[1] <= end for start, end in self.spans)

    def is_new(self, span: Span) -> bool:
        return not any(start < span[1] and span[0] < end for start, end in self.earlier)

    def unused(self) -> list[Offer]:
        """What no earlier call used comes first."""
        free = [offer for offer in self.offers.all if self.is_free((offer.start, offer.end))]
        return sorted(free, key=lambda offer: not self.is_new((offer.start, offer.end)))

    def claim(self, value: Any) -> None:
        for leaf in leaves(value):
            self.values.append(leaf)
            if free := [span for span in places(leaf, self.offers) if self.is_free(span)]:
                self.spans.add(min(free, key=lambda span: not self.is_new(span)))


def _pruned(value: Any, node: Node, offers: Offers) -> Any:
    """A nested object without the optional members that the request does not give."""
    shape = node.shapes[0]
    if not isinstance(value, dict) or len(node.shapes) > 1 or not isinstance(shape, Object) or shape.fewest:
        return value
    kept = dict(value)
    for member in shape.members:
        if member.name in value:
            item = kept[member.name] = _pruned(value[member.name], member.node, offers)
            if not (member.required or isinstance(item, bool | dict) or is_given(item, offers)):
                del kept[member.name]
    return kept


def _own_before_background(value: Any, claims: Claims) -> Any:
    """An id from the context gives way to one of the same form in the request itself."""
    size, spans = len(claims.offers.request), places(value, claims.offers)
    if not isinstance(value, str) or not re.search(r"\d", value) or not spans or spans[0][0] < size:
        return value
    own = [offer.text for offer in claims.unused() if offer.kind == "code" and offer.end <= size]
    return next((text for text in own if re.sub(r"\d+", "0", text) == re.sub(r"\d+", "0", value)), value)


def check(
    value: Any, member: Member, function: Function, claims: Claims, derived: tuple[str, ...]
) -> tuple[Any, Verdict]:
    offers, node = claims.offers, member.node
    mended = _pruned(respelled(_own_before_background(value, claims), offers, claims.unused()), node, offers)
    if mended != value and not function.compiled.violation({member.name: mended}, under=member.name):
        value = mended
    if is_flag(value, node):
        return value, Verdict.GIVEN if member.required or mention(member, function, offers) else Verdict.ABSENT
    if member.required and (value is None or len(node.shapes) == len(node.choices) == 1):
        return value, Verdict.GIVEN
    if value in derived or (member.required and value and is_pattern(member)):
        return value, Verdict.GIVEN
    if not is_given(value, offers):
        return value, Verdict.GIVEN if member.required and _is_settled(value, node, function) else Verdict.ABSENT
    if is_echo(value, member, function, offers):
        return value, Verdict.ECHO
    if not member.required and is_anothers_choice(value, member, function):
        return value, Verdict.TAKEN
    spans = [span for leaf in leaves(value) for span in places(leaf, offers)]
    # Part of a required text may well be another's: the word to find, within the text to search.
    whole = is_number(value) or value in claims.values or not member.required
    taken = whole and spans and not any(claims.is_free(span) for span in spans)
    return value, Verdict.TAKEN if taken else Verdict.GIVEN


def _is_settled(value: Any, node: Node, function: Function) -> bool:
    """Whether the definition supplies the value: as its default, or as an option that its description lists."""
    if "default" in node.notes:
        return bool(value == node.notes["default"])
    options = re.findall(r"\b([\w-]+) or ([\w-]+)\)", function.description)
    return (
        isinstance(value, str)
        and bool(value)
        and any(word.lower().startswith(value.lower()) for pair in options for word in pair)
    )
