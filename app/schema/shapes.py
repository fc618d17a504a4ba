"""A schema's normal form: each value is one of a few plain shapes, with references and combinators resolved."""

from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .automaton import Automaton
from .numbers import Bound, spellings


@dataclass(frozen=True, eq=False)
class Constant:
    value: Any

    # By spelling, since in Python 1 equals True.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and repr(self.value) == repr(other.value)

    def __hash__(self) -> int:
        return hash(repr(self.value))


@dataclass(frozen=True)
class Text:
    shortest: int = 0
    longest: int | None = None
    # Where there is one, it covers the lengths too.
    automaton: Automaton | None = None
    note: str = ""


@dataclass(frozen=True)
class Number:
    integer: bool
    low: Bound | None = None
    high: Bound | None = None
    steps: tuple[Decimal, ...] = ()
    note: str = ""

    def allows(self, value: Decimal) -> bool:
        above = not self.low or value > self.low.value or (value == self.low.value and not self.low.exclusive)
        below = not self.high or value < self.high.value or (value == self.high.value and not self.high.exclusive)
        steps = (*self.steps, Decimal(1)) if self.integer else self.steps
        return value.is_finite() and above and below and all(Fraction(value) % Fraction(step) == 0 for step in steps)

    @property
    def has_short_bounds(self) -> bool:
        """Such bounds always have a small grammar."""
        return all(abs(bound.value.adjusted()) < 30 for bound in (self.low, self.high) if bound)

    @property
    def spellings(self) -> tuple[tuple[str, Automaton], ...] | None:
        """None allows every number. They are worked out only for a grammar that needs them."""
        limited = self.low or self.high or self.steps
        return spellings(self.low, self.high, self.integer, self.steps) if limited else None


@dataclass
class Array:
    prefix: list["Node"]
    rest: "Node | None"
    fewest: int
    most: int | None
    unique: bool


@dataclass(frozen=True)
class Member:
    name: str
    node: "Node"
    required: bool


@dataclass
class Object:
    members: list[Member]
    # Keys that are not declared: what they look like, and their values.
    extras: list[tuple[Text, "Node"]]
    fewest: int
    most: int | None


Shape = Constant | Text | Number | Array | Object


@dataclass(eq=False)
class Node:
    """The values allowed at one place. Nodes form a graph, which has cycles where the schema is recursive."""

    path: str
    shapes: list[Shape] = field(default_factory=list, repr=False)
    # The declared types; empty where the schema declares none.
    types: frozenset[str] = frozenset()
    # Description, default, format and the like, merged from every schema that applies here.
    notes: dict[str, Any] = field(default_factory=dict)
    unconstrained: bool = False

    @property
    def choices(self) -> list[Any]:
        return [shape.value for shape in self.shapes if isinstance(shape, Constant)]

    def has_kind_of(self, value: Any) -> bool:
        """Whether it is one of the choices, or of a kind that is not listed."""
        kinds: dict[type, type] = {str: Text, int: Number, float: Number, list: Array, dict: Object}
        return value in self.choices or any(type(shape) is kinds.get(type(value)) for shape in self.shapes)
