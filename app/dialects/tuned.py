"""The prompt of a model that `app tune` taught whole calls. It knows its functions, so it reads the request alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from ..candidates import Candidate, Candidates
from ..catalog import Function
from ..conversation import Call, Message
from ..engine.jobs import Task
from ..grammar.call_form import CallForm
from ..mentions.dates import spelled
from .dialect import Dialect
from .prompts import Prompt, annotated, reads_as_several

_PLACEHOLDER = "Call."


@dataclass(frozen=True)
class TunedPrompts:
    """The same in training and in use, and in every release: users' weights were trained on it."""

    dialect: Dialect
    candidates: Candidates
    # The layouts in which dates and times are worked out for the model.
    layouts: Sequence[str] = ()
    form: ClassVar[CallForm] = CallForm(before_name="", after_name=" ", after_arguments="", bare_name=True)
    decline: ClassVar[str] = "(none)"

    @cached_property
    def prompt(self) -> Prompt:
        dialect, mentions, now = self.dialect, self.candidates.mentions, self.candidates.request.now
        dates = (pair for layout in self.layouts for pair in spelled(layout, mentions.days, mentions.clocks, now))
        first: dict[str, Candidate] = {}
        for text, span in dates:  # where several layouts spell the same words, the first counts
            first.setdefault(self.candidates.text_at(span), Candidate(text, "date", span))
        messages = annotated(self.candidates, first.values())
        # With no system message, a template would put in a long one of its own. So it is given one, which is then cut.
        if messages[0].role == "system":
            text = dialect.prompt(messages)
        else:
            text = dialect.prompt([Message("system", _PLACEHOLDER), *messages])
            text = text.partition(_PLACEHOLDER + dialect.end)[2].lstrip() or text
        return Prompt(dialect.vocabulary.encode(text))

    def to_choose(self, functions: Sequence[Function]) -> Prompt:
        return self.prompt

    def to_fill(self, function: Function) -> Prompt:
        return self.prompt

    def may_go_on(self, function: Function, call: Call) -> Task[bool]:
        return reads_as_several(self.candidates)

    @classmethod
    def answer(cls, call: Call | None) -> str:
        return cls.form.write(call or Call(cls.decline, {})) + "\n"
