"""For a model that was trained to use tools: the task is a conversation, in its own dialect."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..calling.caller import Caller
from ..calling.pinning import unpinned_call, unpinned_catalog
from ..calling.result import Result
from ..catalog import Catalog, Function
from ..conversation import Call, Request
from ..errors import CallError, PromptTooLongError
from ..mentions import english
from ..mentions.words import spaced
from . import turns
from .lookups import invented, is_given, lookups
from .moves import Action, Answer
from .stepping import next_call
from .trajectory import Trajectory


@dataclass
class Conversing:
    caller: Caller
    catalog: Catalog
    trajectory: Trajectory
    setting: Request
    hints: Sequence[str] = ()
    # Only these may be run to get a value that is missing.
    read_only: frozenset[str] = frozenset()
    # Tools that were put off until a value is looked up; the last is next.
    _waiting: list[Function] = field(default_factory=list)
    _queued: list[Call] = field(default_factory=list)

    def _unpinned(self, name: str) -> Function:
        """A pinned value is neither looked up nor asked for."""
        return unpinned_catalog(self.catalog, self.caller.options.pinned)[name]

    def _step(self, request: Request, catalog: Catalog, is_settled: bool) -> Result | None:
        try:
            return next_call(self.caller, request, catalog, is_settled)
        except PromptTooLongError:
            raise
        except CallError:
            return None

    def _wanted(self, request: Request) -> Result | None:
        made = {call.name for call in request.calls_made}
        unused = [self.catalog[name] for name in self.hints if name not in made]
        if self._waiting and not self.trajectory.steps[-1].failed:
            unused = [self._waiting.pop()]
        return self._step(request, Catalog(unused) or self.catalog, bool(unused))

    def _looked_up_first(self, result: Result, request: Request) -> Result:
        declined = result.status == "no_match"
        if result.function not in self.catalog or self.caller.is_scripted or (declined and request.progress):
            return result
        function, waiting = self.catalog[str(result.function)], list(self._waiting)
        readers = (tool for tool in self.catalog if tool.name in self.read_only)
        found = None if declined else result.parameters or result.found
        for giver in lookups(self._unpinned(function.name), found, request, readers):
            if giver not in waiting and (earlier := self._step(request, Catalog([giver]), True)) and earlier.calls:
                self._waiting = [*waiting, function]
                earlier = self._looked_up_first(earlier, request)
                if is_given(unpinned_call(earlier.calls[0], self.caller.options.pinned), request):
                    return earlier
        self._waiting = waiting
        return result

    def next_move(self, may_act: bool) -> Action | Answer:
        steps = self.trajectory.steps
        request = turns.as_request(self.trajectory.task, steps, self.setting)
        if may_act and self._queued:
            return Action("", self._queued.pop(0))
        if may_act and (result := self._wanted(request)):
            result = self._looked_up_first(result, request)
            call: Call | None = next((call for call in result.calls if call not in request.calls_made), None)
            unknown = (
                invented(self._unpinned(call.name), call.parameters, request)
                if call and not self.caller.is_scripted
                else []
            )
            if unknown:
                return Answer(english.question({spaced(name).lower(): [] for name in unknown}), gave_up=True)
            if call:
                # Another function's values may hang on this result, so it is decided afresh.
                self._queued = [other for other in result.calls[1:] if other.name == call.name and other != call]
                return Action("", call)
            if result.question and all(step.failed for step in steps):
                return Answer(result.question, gave_up=True)
        text = self.caller.reply(request, self.catalog)
        return Answer(text, not text or bool(english.GIVING_UP.search(text)))
