"""A request's candidates, as the grammar and the ranker ask for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Any

from ..conversation import Request
from ..mentions.currencies import currency_places
from ..mentions.mentions import Mentions
from ..mentions.words import UNSPACED, Span, spaced
from ..schema.schema import conformed
from ..schema.shapes import Array, Number, Object, Shape, Text
from .parameters import Parameter
from .values import Candidate, doubt_about, values_for

# Korean joins its particles to a name, so a value may end at any syllable.
_SYLLABLES = UNSPACED + "\uac00-\ud7a3"
_WORD = re.compile(rf"[{_SYLLABLES}]|[^\W_{_SYLLABLES}]+|\S")
_CLOSING_MARKS = frozenset(",;:!?)]}\"'”’")


@dataclass(frozen=True)
class Word:
    """A word or a mark. `gap` leads to the next one, and is None where a turn ends."""

    text: str
    gap: str | None
    # One of request, user, assistant, tool, call and context.
    source: str

    @property
    def may_begin(self) -> bool:
        return self.text not in _CLOSING_MARKS


def fits(value: Any, shape: Shape) -> bool:
    if isinstance(shape, Text) and isinstance(value, str):
        if shape.automaton:
            return shape.automaton.accepts(value)
        return shape.shortest <= len(value) and (shape.longest is None or len(value) <= shape.longest)
    if isinstance(shape, Number) and type(value) in (int, float):
        return shape.allows(Decimal(repr(value)))
    return isinstance(value, {Array: list, Object: dict}.get(type(shape), ()))


class Candidates:
    def __init__(self, request: Request) -> None:
        self.request, self.mentions = request, Mentions(request)
        self._offered: dict[object, list[Candidate]] = {}
        self._matching: dict[Text, list[Candidate]] = {}

    @cached_property
    def words(self) -> tuple[Word, ...]:
        """Those of the request, then of the turns from the newest back, then of the context."""
        text, words = self.mentions.text, []
        for part in self.mentions.spans():
            for word, following in pairwise([*_WORD.finditer(text, *part), None]):
                assert word
                gap = text[word.end() : following.start()] if following else None
                words.append(Word(word[0], gap, self.mentions.source(part)))
        return tuple(words)

    def offered(self, parameter: Parameter) -> list[Candidate]:
        """Those that stand out for a parameter and that its schema allows. One value may have several places."""
        key = (parameter.node, parameter.name, parameter.description, *(other.name for other in parameter.siblings))
        if key not in self._offered:
            self._offered[key] = [] if self.doubt_about(parameter) else list(self._fitting(parameter))
        return self._offered[key]

    def doubt_about(self, parameter: Parameter) -> str | None:
        """Why the request's value for it is impossible, or can be read in two ways."""
        return doubt_about(parameter, self.mentions)

    def _fitting(self, parameter: Parameter) -> Iterator[Candidate]:
        node = parameter.node
        for candidate in values_for(parameter, self.mentions):
            if any(fits(candidate.value, shape) for shape in node.shapes):
                is_nested = isinstance(candidate.value, list | dict)
                yield replace(candidate, value=conformed(candidate.value, [node])) if is_nested else candidate
        for shape in node.shapes:
            yield from self._runs_that_match(shape) if isinstance(shape, Text) and shape.automaton else ()

    def _runs_that_match(self, shape: Text) -> list[Candidate]:
        if shape not in self._matching:
            runs = (span for spans in self.mentions.phrases.values() for span in spans)
            matching = [span for span in runs if fits(self.text_at(span), shape)]
            self._matching[shape] = [Candidate(self.text_at(span), "code", span) for span in matching]
        return self._matching[shape]

    def text_at(self, span: Span) -> str:
        return self.mentions.text[slice(*span)]

    def locate(self, parameter: Parameter, value: Any) -> list[Candidate]:
        """Where a value may have come from. Nowhere, if the model made it up."""
        listed = [c for c in self.offered(parameter) if c.value == value and not isinstance(value, bool)]
        is_choice = parameter.is_closed and isinstance(value, str)
        places = self.mentions.places(value) or self.mentions.places(spaced(value) if is_choice else None)
        if isinstance(value, str) and not places:
            listed += [Candidate(value, "converted", span) for span in currency_places(value, self.mentions.text)]
        return listed + [Candidate(value, "words", span) for span in places]
