"""What is asked, and how it is to be answered."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from .. import limits
from ..dialects.messages import Call, Message, read_messages
from ..engine.jobs import Sampling
from ..engine.vocabulary import valid_text
from ..errors import InputError, PromptTooLongError
from .offers import Offers


@dataclass(frozen=True)
class Options:
    multi: bool = False
    require_call: bool = False
    # None is the model's own line.
    min_confidence: float | None = None
    think: bool = False
    sampling: Sampling = field(default_factory=Sampling)
    # Techniques that are switched off, to measure what they are worth.
    without: frozenset[str] = frozenset()
    # Functions that have been called for this request already.
    skip: frozenset[str] = frozenset()

    def uses(self, technique: str) -> bool:
        return technique not in self.without


def read_now(now: object) -> datetime | None:
    if now is None or now == "" or isinstance(now, datetime):
        return now if isinstance(now, datetime) else None
    try:
        return datetime.fromisoformat(str(now).strip())
    except ValueError:
        raise InputError(f"now: {now!r:.60} is not an ISO 8601 time, such as 2026-03-10T09:30") from None


@dataclass(frozen=True)
class Request:
    text: str
    context: str = ""
    history: tuple[Message, ...] = ()
    now: datetime | None = None
    # Calls made for this request so far, and what they returned.
    progress: tuple[Message, ...] = ()

    @classmethod
    def read(cls, text: object, context: Any = None, history: Any = None, now: object = None) -> "Request":
        if not isinstance(text, str):
            raise InputError(f"the prompt must be text, not {text!r:.60}")
        if not isinstance(context, str | None):
            context = json.dumps(context, ensure_ascii=False, default=str)
        return cls(text, context or "", read_messages(history or ()), read_now(now))

    def check_size(self) -> None:
        size = len(self.text) + len(self.context) + sum(len(m.content) for m in (*self.history, *self.progress))
        if size > limits.PROMPT_CHARACTERS:
            raise PromptTooLongError(f"the prompt has {size:,} characters; the limit is {limits.PROMPT_CHARACTERS:,}")

    @cached_property
    def messages(self) -> tuple[Message, ...]:
        facts = [self.context, f"Today is {self.now:%A, %Y-%m-%d}, {self.now:%H:%M}." if self.now else ""]
        system = [message.content for message in self.history if message.role == "system"]
        opening = "\n".join(filter(None, [*system, *facts]))
        turns = [message for message in self.history if message.role != "system"]
        return (*[Message("system", opening)] * bool(opening), *turns, Message("user", self.text), *self.progress)

    @cached_property
    def earlier_calls(self) -> list[Call]:
        return [call for message in self.history for call in message.calls]

    @cached_property
    def offers(self) -> Offers:
        # Newest first, so that the latest value is the first on offer.
        turns = [m.content for m in reversed((*self.history, *self.progress))]
        values = [
            ", ".join(json.dumps(v, ensure_ascii=False) for v in c.parameters.values()) for c in self.earlier_calls
        ]
        background = "\n".join(filter(None, [self.context, *reversed(values), *turns]))
        return Offers(valid_text(self.text), valid_text(background), self.now)
