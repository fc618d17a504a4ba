"""The typed form of a grammar's rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from ..schema.automaton import Ranges


@dataclass(frozen=True, slots=True)
class Literal:
    kind: ClassVar[str] = "literal"
    text: str


@dataclass(frozen=True, slots=True)
class Characters:
    kind: ClassVar[str] = "characters"
    ranges: Ranges


@dataclass(frozen=True, slots=True)
class Token:
    kind: ClassVar[str] = "token"
    number: int


@dataclass(frozen=True, slots=True)
class Reference:
    kind: ClassVar[str] = "reference"
    name: str


@dataclass(frozen=True, slots=True)
class Sequence:
    kind: ClassVar[str] = "sequence"
    items: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Choice:
    kind: ClassVar[str] = "choice"
    options: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    """Only a named rule or a class is repeated: llama.cpp multiplies the counts of nested groups, and caps them."""

    kind: ClassVar[str] = "repeat"
    item: Reference | Characters
    least: int = 0
    most: int | None = None


Expression = Literal | Characters | Token | Reference | Sequence | Choice | Repeat
EMPTY = Literal("")


def _items(expression: Expression) -> tuple[Expression, ...]:
    return expression.items if isinstance(expression, Sequence) else (expression,)


def sequence(*parts: Expression | str) -> Expression:
    items: list[Expression] = []
    for part in parts:
        for item in (Literal(part),) if isinstance(part, str) else _items(part):
            if not isinstance(item, Literal):
                items.append(item)
            elif items and isinstance(items[-1], Literal):
                items[-1] = Literal(items[-1].text + item.text)
            elif item.text:
                items.append(item)
    return Sequence(tuple(items)) if len(items) > 1 else items[0] if items else EMPTY


def choice(options: Iterable[Expression]) -> Expression:
    """Options that open alike share their opening: under recursion, llama.cpp's cost would double at each level."""
    groups: dict[Expression, list[Expression]] = {}
    for option in options:
        groups.setdefault(_items(option)[0], []).append(option)
    factored = [_factored(group) if len(group) > 1 else group[0] for group in groups.values()]
    return Choice(tuple(factored)) if len(factored) > 1 else factored[0]


def _factored(options: list[Expression]) -> Expression:
    group = [_items(option) for option in dict.fromkeys(options)]
    shortest = min(map(len, group))
    shared = next((i for i in range(shortest) if any(items[i] != group[0][i] for items in group)), shortest)
    rests = [choice(sequence(*items[shared:]) for items in group)] if len(group) > 1 else []
    return sequence(*group[0][:shared], *rests)


def optional(expression: Expression) -> Expression:
    return choice([expression, EMPTY])


def characters(members: str) -> Characters:
    """`characters("09af")` is [0-9a-f]."""
    return Characters(tuple((ord(low), ord(high)) for low, high in zip(members[::2], members[1::2], strict=True)))
