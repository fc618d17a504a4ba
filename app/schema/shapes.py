"""A schema's normal form: each value is one of a few plain shapes, with references and combinators resolved."""

from dataclasses import dataclass, field
from typing import Any

from .automaton import Automaton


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
    # Each is (sign, the digits that may follow it); None allows every number.
    spellings: tuple[tuple[str, Automaton], ...] | None = None
    note: str = ""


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
