"""A finished path, read as a call: its arguments, and how likely the model found each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..catalog import Function
from ..grammar.call_form import CallForm
from .beam import Step


@dataclass(frozen=True)
class Argument:
    name: str
    value: Any
    # The log-probabilities of going on with this key, and of then writing this value.
    key_logprob: float
    value_logprob: float
    # The part of the value's that went to tokens which the grammar refused.
    overruled: float


@dataclass(frozen=True)
class Hypothesis:
    function: Function
    text: str
    arguments: tuple[Argument, ...]
    steps: tuple[Step, ...] = ()
    # A value ran on, and was closed by force.
    was_cut: bool = False

    @property
    def logprob(self) -> float:
        return sum(step.logprob for step in self.steps)

    @property
    def values(self) -> dict[str, Any]:
        return {argument.name: argument.value for argument in self.arguments}


def read_hypothesis(function: Function, form: CallForm, text: str, steps: Sequence[Step] = ()) -> Hypothesis:
    """Raises ValueError if the text is not a call in this form."""
    schema, notation = function.compiled, form.notation
    nodes = {member.name: member.node for member in schema.members}
    members, _ = notation.read_placed(text, len(form.head(function.name)), notation.arguments, nodes)
    values = schema.conform({member.name: member.value for member in members})
    # A token such as `",` both ends a value and goes on to a key, so it counts at both of its ends.
    logprobs = [(step.offset + step.text.startswith(" "), step.alike) for step in steps]
    logprobs += [(step.offset + len(step.text) - 1, step.logprob - step.alike) for step in steps]

    def between(start: int, end: int) -> float:
        return sum(logprob for offset, logprob in logprobs if start <= offset < end)

    arguments, last = [], 0
    for member in members:
        start = member.start - 1
        overruled = sum(step.allowed for step in steps if start <= step.offset < member.end)
        arguments.append(
            Argument(member.name, values[member.name], between(last, start), between(start, member.end), overruled)
        )
        last = member.end
    return Hypothesis(function, text, tuple(arguments), tuple(steps))
