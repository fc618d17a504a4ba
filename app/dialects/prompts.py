"""The two prompts of a search: the list of functions to choose by, and one definition to fill by."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import Protocol

from ..candidates import Candidate, Candidates, parameters_of
from ..catalog import Function
from ..conversation import Call, Message
from ..engine.jobs import Task
from ..grammar.call_form import CallForm
from ..mentions import english
from .abridging import abridged
from .dialect import Dialect
from .signatures import LONGEST_SUMMARY

# Small models seldom decline in words, but they will name a function that stands for doing so.
DECLINE = "reply_in_words"
_DECLINE_SUMMARY = "For small talk, or any request that no other function is for."


@dataclass(frozen=True)
class Prompt:
    """It ends where a call begins."""

    tokens: list[int]
    # Prefixes of these lengths are worth keeping.
    keep: tuple[int, ...] = ()
    # Where the model could reply in words, or end its turn, in place of calling.
    fork: int | None = None


class PromptFormat(Protocol):
    @property
    def form(self) -> CallForm: ...

    @property
    def decline(self) -> str:
        """The name that stands for making no call."""
        ...

    def to_choose(self, functions: Sequence[Function]) -> Prompt: ...

    def to_fill(self, function: Function) -> Prompt: ...

    def may_go_on(self, function: Function, call: Call) -> Task[bool]:
        """Whether the request may ask for another call after this one."""
        ...


def reads_as_several(candidates: Candidates) -> Task[bool]:
    """For a model that was not taught to tell."""
    yield from ()
    return bool(english.SEVERAL.search(candidates.request.text))


class _Summary(Function):
    def as_openai_tool(self) -> dict[str, object]:
        summary = {"name": self.name, "description": self.description[:LONGEST_SUMMARY]}
        return {"type": "function", "function": summary}


def decline_name(functions: Iterable[Function], name: str = DECLINE) -> str:
    taken = {function.name for function in functions}
    while name in taken:
        name += "_"
    return name


def annotated(candidates: Candidates, worked_out: Iterable[Candidate]) -> list[Message]:
    """The conversation, with "tomorrow (2026-03-11)" for "tomorrow": a small model can copy what it cannot work out."""
    readings: dict[str, set[str]] = {}
    for candidate in worked_out:
        readings.setdefault(candidates.text_at(candidate.span or (0, 0)), set()).add(str(candidate.value))
    # A note would settle words that can be read in two ways.
    notes = {words: values.pop() for words, values in readings.items() if len(values) == 1}
    phrases = sorted((words for words, value in notes.items() if words and value not in words), key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, phrases)) or '(?!)'})(?!\w)")
    # The date is told only where the model may have to work one out itself.
    request = candidates.request
    request = request if request.now and not notes and candidates.mentions.days else replace(request, now=None)
    return [replace(m, content=pattern.sub(lambda f: f"{f[0]} ({notes[f[0]]})", m.content)) for m in request.messages]


def annotated_for(
    candidates: Candidates, function: Function, also: Callable[[Candidate], bool] = lambda _: False
) -> list[Message]:
    """With its dates and converted amounts spelled out, and `also` others."""
    offered = (candidate for parameter in parameters_of(function) for candidate in candidates.offered(parameter))
    return annotated(candidates, (c for c in offered if c.kind in ("date", "converted") or also(c)))


@dataclass(frozen=True)
class ChatPrompts:
    """In the model's own chat template."""

    dialect: Dialect
    candidates: Candidates
    decline: str = DECLINE
    # The calls that the model has written in this turn, and what it thought before them.
    earlier: Sequence[Call] = ()
    thought: str = ""

    @property
    def form(self) -> CallForm:
        return self.dialect.form

    def to_choose(self, functions: Sequence[Function]) -> Prompt:
        # By name, so that neither the file's order nor the ranking's decides, and requests share a prefix.
        listed = [_Summary(name=f.name, description=f.description) for f in sorted(functions, key=lambda f: f.name)]
        messages = replace(self.candidates.request, now=None).messages
        return self._prompt([*listed, _Summary(name=self.decline, description=_DECLINE_SUMMARY)], messages)

    def to_fill(self, function: Function) -> Prompt:
        return self._prompt([abridged(function, self.candidates.mentions)], annotated_for(self.candidates, function))

    def may_go_on(self, function: Function, call: Call) -> Task[bool]:
        return reads_as_several(self.candidates)

    def _prompt(self, functions: Sequence[Function], messages: Sequence[Message]) -> Prompt:
        dialect, encode = self.dialect, self.dialect.vocabulary.encode
        start = dialect.prompt(messages, functions, think=bool(self.thought))
        written = dialect.opening + dialect.between.join(map(dialect.written, self.earlier))
        calling, ending = (written + dialect.between, written + dialect.ending) if self.earlier else (written, "")
        tokens = encode(start + self.thought + calling)
        shared = min(dialect.shared_start(start, functions), len(tokens) - 1)
        return Prompt(tokens, (shared,), len(commonprefix([tokens, encode(start + self.thought + ending)])))
