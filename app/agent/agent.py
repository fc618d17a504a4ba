"""ToolGen's loop: think, act, observe, until Finish."""

import os
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from ..calling.caller import Caller
from ..catalog import Catalog
from ..conversation import Call, valid_text
from ..errors import GramcallError, InputError
from ..teaching.lessons import Lessons
from . import turns
from .conversing import Conversing
from .deciding import Decider
from .moves import Action, Planner
from .tool_file import ToolFile
from .tools import PythonTools, Tools
from .trajectory import Step, Trajectory


class Agent:
    """Solves a task with tools: typed functions, Python files of them, and the servers of an `mcpServers` file.

    `approve` is asked before each call; without it, every call is run.
    """

    def __init__(
        self,
        tools: Iterable[Callable[..., Any] | str | os.PathLike[str]] = (),
        *,
        mcp: str | os.PathLike[str] | None = None,
        caller: Caller | None = None,
        approve: Callable[[Call], bool] | None = None,
        max_actions: int = 5,
        tool_timeout: float = 30.0,
    ) -> None:
        self._approve, self._max_actions, self._tool_timeout = approve, max_actions, tool_timeout
        self._sources: list[Tools] = []
        try:
            self._open(list(tools), mcp)
            self.catalog = Catalog(function for source in self._sources for function in source.catalog)
            if not self.catalog:
                raise InputError("the agent has no tools")
            # A copy, which stays open if the caller is closed.
            self._caller = copy(caller or Caller())
        except BaseException:
            self.close()
            raise

    def _open(self, tools: list[Any], mcp: str | os.PathLike[str] | None) -> None:
        self._sources.append(PythonTools(tool for tool in tools if callable(tool)))
        for path in (tool for tool in tools if not callable(tool)):
            self._sources.append(ToolFile(Path(path)))
        if mcp:
            from .mcp_tools import McpTools, read_servers

            for name, server in read_servers(Path(mcp)).items():
                self._sources.append(McpTools(name, server))

    def run(self, task: str, *, hints: Sequence[str] = (), on_step: Callable[[Step], None] | None = None) -> Trajectory:
        """`hints` names the tools that are known to be the right ones."""
        if not self._sources:
            raise GramcallError("this Agent is closed")
        if not task.strip():
            raise InputError("the task is blank")
        if unknown := [name for name in hints if name not in self.catalog]:
            raise InputError(f"no tool is called {unknown[0]!r}")
        trajectory = Trajectory(valid_text(task))
        planner: Planner = (Conversing if self._caller._converses else Decider)(
            self._caller, self.catalog, trajectory, hints
        )
        while isinstance(move := planner.next_move(len(trajectory.steps) < self._max_actions), Action):
            trajectory.steps.append(Step(move.thought, move.call.name, move.call.parameters, self._observe(move.call)))
            if on_step:
                on_step(trajectory.steps[-1])
        trajectory.answer, trajectory.gave_up = move.text, move.gave_up
        return trajectory

    def _learn(self, lessons: Lessons) -> None:
        """Examples can be held to their schemas only once the tools are known."""
        self._caller._options = replace(self._caller._options, lessons=lessons)

    def _observe(self, call: Call) -> str:
        if self._approve and not self._approve(call):
            return "Error: the user did not allow this call, so it was not run."
        source = next(source for source in self._sources if call.name in source.catalog)
        return turns.shortened(valid_text(source.run(call.name, call.parameters, self._tool_timeout)))

    def close(self) -> None:
        """Stop the tools' processes and servers."""
        while self._sources:
            self._sources.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()
