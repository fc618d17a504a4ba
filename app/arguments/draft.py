"""A call as it was put together, before anything is made of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..catalog import Function
from ..conversation import Call, Message
from ..decoding.weighing import Prompt
from ..decoding.writing import Written
from ..mentions.mentions import Mentions
from ..mentions.words import Span, overlap

NOT_GIVEN = "the request does not give it"
BETTER_SUPPORTED = "the request supports this better"
AS_DEFINED = "the definition states this format"


@dataclass(frozen=True)
class Edit:
    """Where a result is not what the model wrote. `returned` is None for a value that was left out."""

    parameter: str
    wrote: Any
    returned: Any
    why: str


@dataclass
class Draft:
    function: Function
    arguments: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    # Why the schema refuses what the request offers for a missing value.
    refusal: str | None = None
    edits: list[Edit] = field(default_factory=list)
    # The probability that the arguments are right, if the function is.
    certainty: float = 1.0
    # The log-odds of the model making a call at all, after these messages.
    willingness: float = 0.0
    messages: list[Message] = field(default_factory=list)
    # The function as the prompt had it.
    shown: Function | None = None
    # The words that each argument came from, as places in `source`; and those of the request itself.
    spans: dict[str, Span] = field(default_factory=dict)
    used: list[str] = field(default_factory=list)
    source: str = ""
    # For `--explain`: each parameter's options with their probabilities, and what was written under a grammar.
    prompt: Prompt | None = None
    weighed: dict[str, list[tuple[Any, float]]] = field(default_factory=dict)
    written: list[Written] = field(default_factory=list)

    @property
    def call(self) -> Call:
        return Call(self.function.name, self.arguments)

    def new_beside(self, earlier: Sequence["Draft"]) -> list[str]:
        """The parameters whose values none of the earlier calls has."""
        return [name for name, value in self.arguments.items() if all(value != d.arguments.get(name) for d in earlier)]

    def has_own_words(self, parameter: str, earlier: Sequence["Draft"]) -> bool:
        """Whether its value comes from words that none of the earlier calls took."""
        span = self.spans.get(parameter)
        return span is not None and not any(overlap(span, other) for d in earlier for other in d.spans.values())

    def use(self, parameter: str, span: Span, mentions: Mentions) -> None:
        self.spans[parameter], self.source = span, mentions.text
        self.used += [mentions.own[slice(*span)]] * (span[0] < len(mentions.own))
