"""The prompts of a model that `app model adapt` trained. It needs no instructions, and writes calls as Python does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os.path import commonprefix
from typing import Any, ClassVar

from ..candidates import Candidate, Candidates
from ..catalog import Function
from ..conversation import Call, Message
from ..engine.jobs import Peek, Task, peek
from ..grammar.call_form import CallForm
from ..grammar.notation import Brackets, Notation
from ..mentions.languages import language_of
from .abridging import abridged
from .dialect import Dialect
from .prompts import Prompt, annotated_for
from .signatures import listing, signature

DECLINE = "none"
_PYTHON = Notation(words=(("True", "False", "None"),), arguments=Brackets("(", "", "=", closing=")", bare_keys=True))
# The log-probability of another call, above which one is looked for.
_MAY_GO_ON = -2.5
_LARGE = 1000


def _plain(value: Any) -> Any:
    """With 2 for 2.0, as a request has it."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_copied(message: Message) -> Message:
    """With each backslash doubled, as a call must have it. A tool's JSON has that already."""
    return message if message.role == "tool" else replace(message, content=message.content.replace("\\", "\\\\"))


@dataclass(frozen=True)
class AdaptedPrompts:
    """The same in training and in use. Another layout would outdate every adapter, and need a new `ADAPTED_FORMAT`."""

    dialect: Dialect
    candidates: Candidates
    decline: str = DECLINE
    # The calls that the model has written in this turn.
    earlier: Sequence[Call] = ()
    form: ClassVar[CallForm] = CallForm("", "", "", bare_name=True, notation=_PYTHON)

    def to_choose(self, functions: Sequence[Function]) -> Prompt:
        # By name, so that neither the file's order nor the ranking's decides, and requests share a prefix.
        lines = listing(sorted(functions, key=lambda function: function.name))
        return self._prompt("\n".join(["Choose:", *lines]), replace(self.candidates.request, now=None).messages)

    def to_fill(self, function: Function) -> Prompt:
        shown = signature(abridged(function, self.candidates.mentions))
        return self._prompt(shown, list(map(_as_copied, annotated_for(self.candidates, function, self._is_hard))))

    def _is_hard(self, candidate: Candidate) -> bool:
        """Of numbers in words, it reads well only small ones in English."""
        if candidate.kind != "number":
            return candidate.kind == "code"
        is_large = abs(candidate.value) >= _LARGE and any(
            map(str.isalpha, self.candidates.text_at(candidate.span or (0, 0)))
        )
        return is_large or not self._is_english

    @cached_property
    def _is_english(self) -> bool:
        return language_of(self.candidates.request.text) == "en"

    def written(self, call: Call, goes_on: bool) -> list[int]:
        """A call is followed by a new line if the request asks for another, and else ends the turn."""
        vocabulary = self.dialect.vocabulary
        return vocabulary.encode_plain(self._text(call)) + (
            vocabulary.encode_plain("\n") if goes_on else [vocabulary.end]
        )

    def may_go_on(self, function: Function, call: Call) -> Task[bool]:
        prompt = self.to_fill(function)
        *tokens, new_line = prompt.tokens + self.written(call, goes_on=True)
        ((row,),) = yield from peek([Peek(tokens, wanted=[new_line], keep=prompt.keep)])
        return row[new_line] > _MAY_GO_ON

    def _text(self, call: Call) -> str:
        return self.form.write(Call(call.name, _plain(call.parameters)))

    def _turn(self, message: Message) -> Message:
        if message.role == "tool":
            return Message("user", f"Result: {message.content}")
        return Message(message.role, "\n".join(filter(None, [message.content, *map(self._text, message.calls)])))

    def _encoded(self, definitions: str, messages: Sequence[Message]) -> list[int]:
        system = "\n\n".join([definitions, *(message.content for message in messages if message.role == "system")])
        turns = [self._turn(message) for message in messages if message.role != "system"]
        return self.dialect.vocabulary.encode(self.dialect.prompt([Message("system", system), *turns]))

    def _prompt(self, definitions: str, messages: Sequence[Message]) -> Prompt:
        tokens = self._encoded(definitions, messages)
        shared = len(commonprefix([tokens[:-1], self._encoded(definitions, [Message("user", "\x00")])]))
        tokens += [token for call in self.earlier for token in self.written(call, goes_on=True)]
        return Prompt(tokens, (shared,), len(tokens))
