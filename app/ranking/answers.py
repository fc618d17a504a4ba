"""What the ranker gives back."""

from dataclasses import dataclass
from typing import Any

from ..catalog import Function
from ..mentions.words import Span
from ..search.hypotheses import Hypothesis


@dataclass(frozen=True)
class Kept:
    """An argument of a hypothesis, and what the ranker made of it."""

    name: str
    value: Any
    # That it belongs in the call, if the rest of the hypothesis is right.
    probability: float
    is_kept: bool
    span: Span | None
    # Why its schema refuses it.
    refusal: str | None


@dataclass(frozen=True)
class Answer:
    """A call; a function that lacks values; or, with no function, a decline."""

    probability: float
    function: Function | None = None
    hypothesis: Hypothesis | None = None
    arguments: tuple[Kept, ...] = ()
    missing: tuple[str, ...] = ()

    @property
    def values(self) -> dict[str, Any]:
        return {argument.name: argument.value for argument in self.arguments if argument.is_kept}

    @property
    def is_call(self) -> bool:
        return bool(self.function) and not self.missing


@dataclass(frozen=True)
class Ranking:
    # Each is the likeliest first.
    answers: tuple[Answer, ...]
    functions: tuple[tuple[str, float], ...]
    # The features that count most between the best call and declining. Above 0, they speak for the call.
    deciding: tuple[tuple[str, float], ...]
