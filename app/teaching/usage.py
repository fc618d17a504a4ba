"""How the examples use each parameter: its values, the words inside them, and the words around them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..engine.context import Floats
from ..mentions.mentions import Mentions
from ..mentions.words import Span, words
from .examples import Example

# How sharply the nearest examples outvote the rest, in units of similarity.
_SPREAD = 0.1
# In place of a parameter's name, for the words that no value took.
NO_PARAMETER = ""


def spelling(value: Any) -> str:
    return repr(float(value) if type(value) is int and abs(value) < 2**53 else value).lower()


def plain_words(text: str) -> list[str]:
    return ["0" if word.isdigit() else word for word in words(text)]


def words_around(text: str, span: Span) -> tuple[str, str]:
    """The word before the span and the word after it. ^ and $ are the ends of a line."""
    before = plain_words(text[max(span[0] - 40, 0) : span[0]].rpartition("\n")[2])
    after = plain_words(text[span[1] : span[1] + 40].partition("\n")[0])
    return before[-1] if before else "^", after[0] if after else "$"


@dataclass(frozen=True)
class _Use:
    example: int
    arguments: dict[str, Any]


class Usage:
    """Parameters of the same name are counted together, whatever their function."""

    def __init__(self, examples: Sequence[Example]) -> None:
        # How often each cue went with each parameter. A cue is a word inside, before or after a value, or the value.
        self._counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._uses: dict[str, list[_Use]] = defaultdict(list)
        for number, example in enumerate(examples):
            for call in example.calls:
                self._uses[call.name].append(_Use(number, call.parameters))
                self._count(call.parameters, Mentions(example.request))

    def _count(self, arguments: dict[str, Any], mentions: Mentions) -> None:
        rest = mentions.own
        for name, value in arguments.items():
            self._counts["value", spelling(value)][name] += 1
            for span in mentions.places(value)[:1]:
                inside = [("inside", word) for word in plain_words(mentions.text[slice(*span)])]
                for cue in [*zip(("before", "after"), words_around(mentions.text, span), strict=True), *inside]:
                    self._counts[cue][name] += 1
                rest = rest[: span[0]] + " " * len(rest[slice(*span)]) + rest[span[1] :]
        for word in plain_words(rest):
            self._counts["inside", word][NO_PARAMETER] += 1

    def share(self, place: str, cue: str, parameter: str) -> float:
        """Of the times that the examples have this cue in this place, the share that went with the parameter."""
        counts = self._counts.get((place, cue), Counter())
        return counts[parameter] / (counts.total() + 0.5)

    def near_share(self, function: str, nearness: Floats, holds: Callable[[dict[str, Any]], bool]) -> float:
        """From -1 to 1: whether something holds of the arguments in the function's nearest examples."""
        if not (uses := self._uses.get(function)):
            return 0.0
        nearest = max(float(nearness[use.example]) for use in uses)
        weights = [math.exp((float(nearness[use.example]) - nearest) / _SPREAD) for use in uses]
        held = sum(weight for weight, use in zip(weights, uses, strict=True) if holds(use.arguments))
        return nearest * (2 * held / sum(weights) - 1)
