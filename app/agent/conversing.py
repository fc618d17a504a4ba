"""For a model that was trained to use tools: the task is a conversation, in its own dialect."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..calling.caller import Caller
from ..catalog import Catalog
from ..conversation import Call
from ..errors import CallError, PromptTooLongError
from ..mentions import english
from . import turns
from .moves import Action, Answer
from .trajectory import Trajectory


@dataclass
class Conversing:
    caller: Caller
    catalog: Catalog
    trajectory: Trajectory
    hints: Sequence[str] = ()

    def next_move(self, may_act: bool) -> Action | Answer:
        steps = self.trajectory.steps
        request, made = turns.as_request(self.trajectory.task, steps), [Call(s.name, s.parameters) for s in steps]
        unused = [self.catalog[name] for name in self.hints if all(call.name != name for call in made)]
        try:
            result = self.caller._step(request, Catalog(unused) or self.catalog, bool(unused)) if may_act else None
        except PromptTooLongError:
            raise
        except CallError:
            result = None
        if result and (call := next((call for call in result.calls if call not in made), None)):
            return Action("", call)
        if result and result.question and not any(not step.failed for step in steps):
            return Answer(result.question, gave_up=True)
        text = self.caller._say(request, self.catalog)
        return Answer(text, not text or bool(english.GIVING_UP.search(text)))
