"""The agent's loop: act, observe, and round again, until there is an answer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from types import TracebackType
from typing import Any, Self

from ..calling.caller import Caller
from ..calling.pinning import Pins, check_pins, joined_pins
from ..conversation import Call, Message, Request, valid_text
from ..errors import GramcallError, InputError
from ..teaching.example_set import ExampleSet
from . import turns
from .conversing import Conversing
from .deciding import Decider
from .moves import Action, Planner
from .toolbox import FilePath, Toolbox
from .trajectory import Step, Trajectory

_NOT_ALLOWED = "Error: the user did not allow this call, so it was not run."
_NOBODY_TO_ASK = (
    "Error: this call was not run: the tool is not declared read-only, and the agent has no `approve` to ask."
)


class Agent:
    """Solves a task with tools: typed functions, Python files of them, MCP servers, and an OpenAPI file's operations.

    `approve` is asked before each call; without it, only tools that are declared read-only are run.
    `only` has globs for the tools to load. `pinned` has values for parameters that no task can change.
    """

    def __init__(
        self,
        tools: Iterable[Callable[..., Any] | FilePath] = (),
        *,
        mcp: FilePath | None = None,
        openapi: FilePath | None = None,
        base_url: str | None = None,
        headers: Mapping[str, str] | None = None,
        only: Iterable[str] | None = None,
        caller: Caller | None = None,
        approve: Callable[[Call], bool] | None = None,
        max_actions: int = 5,
        tool_timeout: float = 30.0,
        instructions: str | None = None,
        context: str | None = None,
        now: datetime | str | None = None,
        pinned: Pins | None = None,
    ) -> None:
        self._approve, self._max_actions, self._tool_timeout = approve, max_actions, tool_timeout
        self._setting = Request.read(
            "", context, ([{"role": "system", "content": instructions}] if instructions else []), now
        )
        self._said: list[Message] = []
        self._toolbox = Toolbox(tools, mcp=mcp, openapi=openapi, base_url=base_url, headers=headers, only=only)
        self.catalog = self._toolbox.catalog
        self.read_only, self.destructive = self._toolbox.read_only, self._toolbox.destructive
        try:
            if not self.catalog:
                raise InputError("the agent has no tools")
            # A copy, which stays open if the caller is closed.
            self._caller = copy(caller or Caller())
            options = self._caller.options
            self._caller.options = replace(
                options, pinned=joined_pins(options.pinned, check_pins(pinned, self.catalog))
            )
        except BaseException:
            self.close()
            raise

    def run(self, task: str, *, hints: Sequence[str] = (), on_step: Callable[[Step], None] | None = None) -> Trajectory:
        """A task by itself. `hints` names the tools that are known to be the right ones."""
        return self._solve(task, (), hints, on_step)

    def say(self, text: str, *, hints: Sequence[str] = (), on_step: Callable[[Step], None] | None = None) -> Trajectory:
        """`run`, as the next turn of the agent's conversation: a follow-up, or the answer to its question."""
        trajectory = self._solve(text, self._said, hints, on_step)
        done = turns.as_request(trajectory.task, trajectory.steps).progress
        self._said += [Message("user", trajectory.task), *done, Message("assistant", trajectory.answer or "")]
        return trajectory

    def _solve(
        self, task: str, said: Sequence[Message], hints: Sequence[str], on_step: Callable[[Step], None] | None
    ) -> Trajectory:
        if not self._toolbox.is_open:
            raise GramcallError("this Agent is closed")
        if not task.strip():
            raise InputError("the task is blank")
        if unknown := [name for name in hints if name not in self.catalog]:
            raise InputError(f"no tool is called {unknown[0]!r}")
        trajectory, setting = (
            Trajectory(valid_text(task)),
            replace(self._setting, history=(*self._setting.history, *said)).with_recent_history(),
        )
        kind = Conversing if self._caller.converses else Decider
        planner: Planner = kind(self._caller, self.catalog, trajectory, setting, hints, self.read_only)
        while isinstance(move := planner.next_move(len(trajectory.steps) < self._max_actions), Action):
            trajectory.steps.append(Step(move.thought, move.call.name, move.call.parameters, self._observe(move.call)))
            if on_step:
                on_step(trajectory.steps[-1])
        trajectory.answer, trajectory.gave_up = move.text, move.gave_up
        return trajectory

    def learn(self, examples: ExampleSet) -> None:
        """Examples can be held to their schemas only once the tools are known."""
        self._caller.options = replace(self._caller.options, examples=examples)

    def _observe(self, call: Call) -> str:
        if self._approve is None:
            if call.name not in self.read_only:
                return _NOBODY_TO_ASK
        elif not self._approve(call):
            return _NOT_ALLOWED
        return turns.shortened(valid_text(self._toolbox.run(call.name, call.parameters, self._tool_timeout)))

    def close(self) -> None:
        """Stop the tools' processes and servers."""
        self._toolbox.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()
