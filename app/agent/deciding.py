"""ToolGen's own loop, for trained models and those that know no tools: a thought, an action, its arguments."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..calling.answering import check_size
from ..calling.caller import Caller
from ..catalog import Catalog, Function
from ..conversation import Call, Request
from ..engine.jobs import Generate, Sampling, Task, generate
from ..errors import CallError
from ..grammar import choice_grammar, token_grammar
from ..mentions import english
from ..mentions.acts import forbids
from ..mentions.texts import clauses
from ..retrieval.generative import FINISH
from ..retrieval.index import Match
from ..retrieval.query import Query
from ..search.copying import Copying
from . import turns
from .moves import Action, Answer
from .trajectory import Trajectory

_SHORTLIST = 6
_THOUGHT_TOKENS, _ANSWER_TOKENS = 48, 200
# After giving up or apologising.
_TEMPERATURES = (0.0, 0.6, 1.0, 1.0, 1.0)
# With a tool this close to the task, the model may not answer before it has tried one.
_MUST_TRY = 0.2
# Nor may it make an answer up while an unused tool is this close.
_WORTH_ASKING = 0.3
_TOOLS_TRIED = 3
_RANKED = 50
# In ranking score.
_EQUALLY_WELL, _USED, _FAILED = 0.05, 0.1, 0.25
_NEXT = "The next part is: "
_NOT_KNOWN_YET = "The results do not give the answer yet."
_ENOUGH = "I have the result, which is all that was asked."


def _is_within(match: Match, closeness: float) -> bool:
    return match.closeness is None or match.closeness >= closeness


@dataclass
class Decider:
    caller: Caller
    catalog: Catalog
    trajectory: Trajectory
    setting: Request
    hints: Sequence[str] = ()
    # Only these may be run to get a value that is missing.
    read_only: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        runtime = self.caller.runtime
        check_size(runtime, turns.as_request(self.trajectory.task, (), self.setting))
        self._index, self._vocabulary, self._toolgen = (
            runtime.index(self.catalog),
            runtime.engine.vocabulary,
            runtime.toolgen,
        )
        self._examples = self._vocabulary.encode(turns.worked_examples())
        self._listed: list[Function] = []

    def _job(self, ending: str, limit: int) -> Generate:
        # A ToolGen model needs no list of tools.
        text = turns.transcript(() if self._toolgen else self._listed, self.trajectory.task, self.trajectory.steps)
        return Generate(
            self._examples + self._vocabulary.encode_plain(turns.told(self.setting) + text + ending),
            limit,
            keep=(len(self._examples),),
        )

    def _line(self, ending: str, limit: int) -> Task[tuple[str, bool]]:
        """A line of free text, and whether the model gave up in every try."""
        for seed, temperature in enumerate(_TEMPERATURES):
            job = self._job(ending, limit)
            job.sampling, job.watch = Sampling(temperature, seed=seed), lambda text: "\n" in text.lstrip()
            line = (yield from generate(job)).text.strip().partition("\n")[0].strip()
            if line and not english.GIVING_UP.search(line):
                return line, False
        return line, True

    def _rank(self, text: str, count: int) -> Task[list[Match]]:
        return self._index.rank(Query(text), count)

    def _shortlist(self) -> Task[tuple[list[Function], bool]]:
        """The tools on offer, best first, and whether one is close enough that it must be tried."""
        task, steps = self.trajectory.task, self.trajectory.steps
        matches = yield from self._rank(task, _SHORTLIST)
        close = _is_within(matches[0], _MUST_TRY)
        if steps and len(self.catalog) > _SHORTLIST:
            later = yield from self._rank(turns.situation(task, steps), _SHORTLIST // 2)
            matches = later + matches if self._toolgen else matches + later
        names = dict.fromkeys([*self.hints, *(match.function.name for match in matches)])
        return [self.catalog[name] for name in names], close or bool(self.hints)

    def _unanswered_clause(self) -> Task[str | None]:
        """A later part of the task that asks for a tool not yet used. Unreminded, a small model stops after one."""
        steps = self.trajectory.steps
        for clause in clauses(self.trajectory.task)[len(steps) :] if steps else ():
            (best,) = yield from self._rank(clause, 1)
            if best.is_close and all(step.name != best.function.name for step in steps):
                return english.JOINER.sub("", clause.strip()).strip(" ,.;\n")
        return None

    def next_move(self, may_act: bool) -> Action | Answer:
        return self.caller.engine.run(self._move(may_act))

    def _move(self, may_act: bool) -> Task[Action | Answer]:
        if not may_act:
            return (yield from self._answer(_ENOUGH))
        steps, (tools, close) = self.trajectory.steps, (yield from self._shortlist())
        known = {tool.name for tool in self._listed}
        self._listed += [tool for tool in reversed(tools) if tool.name not in known]
        tools = tools if self._toolgen else list(self._listed)
        if clause := (yield from self._unanswered_clause()):
            thought = f"{_NEXT}{clause}."
        else:
            opening = f" I will use {' and '.join(self.hints)}." if self.hints and not steps else ""
            thought = f"{opening} {(yield from self._line(f'Thought:{opening}', _THOUGHT_TOKENS))[0]}".strip()
        if action := (yield from self._act(thought, tools, may_finish=bool(steps) or not close)):
            return action
        answer = yield from self._answer(thought)
        if steps and turns.invents(answer.text, self.trajectory.task, steps):
            unused = [tool for tool in (yield from self._worth_asking()) if tool.name in self.read_only]
            return (yield from self._act(_NOT_KNOWN_YET, unused[:1], may_finish=False)) or answer
        return answer

    def _act(self, thought: str, tools: list[Function], may_finish: bool) -> Task[Action | None]:
        """None is Finish. Until something has worked, a tool that cannot be called gives way to a read-only one.

        After that, wanting to repeat a call means that the model is done, and any other tool would be run unasked.
        """
        under_way = any(not step.failed for step in self.trajectory.steps)
        for _ in range(1 if under_way else _TOOLS_TRIED):
            function = (yield from self._action(thought, tools, may_finish)) if tools else None
            if function is None:
                break
            if call := (yield from self._arguments(function)):
                return Action(thought, call)
            tools = [tool for tool in tools if tool is not function and tool.name in self.read_only]
        return None

    def _worth_asking(self) -> Task[list[Function]]:
        """The tools that are close to the task and have given no result yet, best first."""
        used = {step.name for step in self.trajectory.steps if not step.failed}
        matches = yield from self._rank(self.trajectory.task, _SHORTLIST)
        return [m.function for m in matches if _is_within(m, _WORTH_ASKING) and m.function.name not in used]

    def _closest(self, thought: str, tools: list[Function]) -> Task[list[Function]]:
        """The tools that fit the task and the thought about equally well. A small model picks from more by position."""
        scores, views = {tool.name: 0.0 for tool in tools}, [(thought, 1.0)]
        if not thought.startswith(_NEXT):
            views.append((self.trajectory.task, 0.5))
        for text, weight in views:
            for match in (yield from self._rank(text, _RANKED)):
                if match.function.name in scores:
                    scores[match.function.name] += weight * match.score
        for step in self.trajectory.steps:
            if step.name in scores and (step.failed or step.thought != thought):
                scores[step.name] -= _FAILED if step.failed else _USED
        best = max(scores.values())
        return [tool for tool in tools if scores[tool.name] >= best - _EQUALLY_WELL or tool.name in self.hints]

    def _action(self, thought: str, tools: list[Function], may_finish: bool) -> Task[Function | None]:
        toolgen = self._toolgen
        if not toolgen:
            tools = yield from self._closest(thought, tools)
            return (
                tools[0]
                if len(tools) == 1 and not may_finish
                else (yield from self._by_name(thought, tools, may_finish))
            )
        tuned = "agent" in toolgen.manifest.stages
        # Only agent tuning teaches the Finish token, so without it the base model says when to stop.
        if may_finish and not tuned and not (yield from self._by_name(thought, tools, may_finish)):
            return None
        if not toolgen.knows(tools[0]):  # added since training, and found by the other retrievers
            return tools[0]
        options: dict[tuple[int, ...], Function | None]
        options = {tuple(toolgen.manifest.tools[tool.name].tokens): tool for tool in tools if toolgen.knows(tool)}
        if may_finish and tuned:
            options[tuple(toolgen.manifest.finish.tokens)] = None
        prefix = toolgen.prompt(turns.situation(self.trajectory.task, self.trajectory.steps))
        special = frozenset(token for tokens in options for token in tokens)
        generated = yield from generate(
            Generate(prefix, max(map(len, options)) + 1, token_grammar(options).text, special=special)
        )
        return options.get(tuple(generated.tokens))

    def _by_name(self, thought: str, tools: list[Function], may_finish: bool) -> Task[Function | None]:
        options: dict[str, Function | None] = {f" {' '.join(tool.name.split())} ": tool for tool in tools}
        options = {word + "{": tool for word, tool in options.items()} | ({f" {FINISH}\n": None} if may_finish else {})
        job, grammar = (
            self._job(f"Thought: {thought}\nAction:", max(len(w.encode()) for w in options) + 1),
            choice_grammar(options),
        )
        job.grammar, job.guide = grammar.text, Copying(grammar)
        return options.get((yield from generate(job)).text)

    def _arguments(self, function: Function) -> Task[Call | None]:
        """None if the task lacks a value or forbids the call, or if the call is too unsure or has been made."""
        steps = self.trajectory.steps
        # Another tool's failure only shows values that were wrong.
        shown = [step for step in steps if not step.failed or step.name == function.name]
        request = turns.as_request(self.trajectory.task, shown, self.setting)
        if forbids(request.text, function.name, function.description):
            return None
        try:
            result = yield from self.caller.task(request, Catalog([function]), multi=False, is_asked_for=True)
        except CallError:
            return None
        made = [Call(step.name, step.parameters) for step in steps]
        return next((call for call in result.calls if call not in made), None)

    def _answer(self, thought: str) -> Task[Answer]:
        return Answer(*(yield from self._line(f"Thought: {thought}\nAction: {FINISH}\nAnswer:", _ANSWER_TOKENS)))
