"""Everything in a conversation that could supply a value, each with its place."""

import json
from bisect import bisect_right
from decimal import Decimal
from functools import cached_property
from itertools import accumulate
from typing import Any

from ..conversation import Request, valid_text
from . import english
from .clocks import Clock, find_clocks, time_spans
from .dates import Day, date_spans, find_days
from .gloss import Doubt, Gloss
from .numbers import Amount, find_numbers
from .texts import Marked, find_marked, find_phrases
from .units import Measure, find_measures
from .words import Span, terms


def leaves(value: Any) -> list[Any]:
    if isinstance(value, list | dict):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)]
    return [value]


class Mentions:
    """Places are in `text`: the request, then the turns from the newest back, then the context."""

    def __init__(self, request: Request) -> None:
        self.request = request
        parts = [("request", request.text)]
        for message in reversed((*request.turns, *request.progress)):
            values = [leaf for call in message.calls for leaf in leaves(call.parameters)]
            parts += [("call", value if isinstance(value, str) else json.dumps(value)) for value in values]
            parts.append((message.role, message.content))
        self._parts = [part for part in [*parts, ("context", request.facts)] if part[1] or part[0] == "request"]
        self._starts = list(accumulate((len(text) + 1 for _, text in self._parts), initial=0))
        self.text = valid_text("\n".join(text for _, text in self._parts))
        self.own = self.text[: len(request.text)]

    def source(self, span: Span) -> str:
        """One of request, user, assistant, tool, call and context."""
        return self._parts[bisect_right(self._starts, span[0]) - 1][0]

    def spans(self, *sources: str) -> list[Span]:
        parts = zip(self._starts, self._parts, strict=False)
        return [(start, start + len(text)) for start, (source, text) in parts if source in sources or not sources]

    @cached_property
    def said(self) -> str:
        """The user's own words, in every turn."""
        return "\n".join(self.text[start:end] for start, end in self.spans("request", "user"))

    @cached_property
    def terms(self) -> set[str]:
        return set(terms(self.said))

    @cached_property
    def gloss(self) -> Gloss:
        return Gloss(self.text, self.spans(), self.request.locale)

    @cached_property
    def numbers(self) -> list[Amount]:
        return list(find_numbers(self.gloss))

    @cached_property
    def measures(self) -> list[Measure]:
        return list(find_measures(self.gloss))

    @cached_property
    def dates(self) -> list[Day | Doubt]:
        """Days, longer periods, and what looks like a date but cannot be read."""
        return find_days(self.gloss, self.request.now)

    @cached_property
    def times(self) -> list[Clock | Doubt]:
        return find_clocks(self.gloss, self.measures, self.request.now)

    @property
    def days(self) -> list[Day]:
        return [day for day in self.dates if isinstance(day, Day) and not day.last]

    @property
    def clocks(self) -> list[Clock]:
        return [clock for clock in self.times if isinstance(clock, Clock)]

    @cached_property
    def moments(self) -> set[int]:
        """The places of all that is plainly a date or a time, whose figures are no amounts."""
        return {place for span in (*date_spans(self.gloss), *time_spans(self.gloss)) for place in range(*span)}

    @cached_property
    def marked(self) -> list[Marked]:
        found = [marked for span in self.spans() for marked in find_marked(self.text, *span)]
        return [marked for marked in found if marked.kind != "tail" or self.source(marked.span) == "request"]

    @cached_property
    def phrases(self) -> dict[str, list[Span]]:
        """The places of each run of words, by its text in lower case."""
        places: dict[str, list[Span]] = {}
        for start, end in (phrase for span in self.spans() for phrase in find_phrases(self.text, *span)):
            places.setdefault(self.text[start:end].lower(), []).append((start, end))
        return places

    def places(self, value: Any) -> list[Span]:
        """Where the conversation has this text, in any case, or this number."""
        if isinstance(value, str):
            start = self.text.find(value) if len(value) > 30 else -1
            return self.phrases.get(value.lower()) or ([(start, start + len(value))] if start >= 0 else [])
        if isinstance(value, bool) or not isinstance(value, int | float):
            return []
        return [amount.span for amount in self.numbers if amount.value == Decimal(str(value))]

    def is_withdrawn(self, span: Span) -> bool:
        """Whether the user corrects it at once, or names it as what is not wanted."""
        before = self.text[max(span[0] - 20, 0) : span[0]]
        return bool(english.CORRECTION.match(self.text, span[1]) or english.REJECTION.search(before))

    @cached_property
    def masked(self) -> str:
        """The request without its quoted values, which say nothing about what is to be done with them."""
        text, kept, end = self.own, [], 0
        for marked in self.marked:
            if marked.kind == "quoted" and marked.span[1] <= len(text):
                kept.append(text[end : marked.span[0]])
                end = marked.span[1]
        return "…".join([*kept, text[end:]])
