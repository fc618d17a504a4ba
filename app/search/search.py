"""The search for one request: the model names functions from a list, and then fills the likeliest few."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ..catalog import Function
from ..dialects.prompts import Prompt, PromptFormat
from ..engine.engine import Engine
from ..engine.jobs import Peek, Task, both, peek, together
from ..grammar import Grammar
from .beam import Beam, Path
from .hypotheses import Hypothesis, read_hypothesis
from .writing import Writer

# Paths at once, and the most regret that one may have, in nats.
_WIDTH, _SECOND_WIDTH, _MARGIN = 3, 2, 4.5
# The log-probability of a name that the beam did not reach.
UNREACHED = -8.0
# So many of retrieval's best, and of the model's, are put to it again.
_FINALISTS, _FINALISTS_OF_MODEL = 5, 2
# A second function is filled if it is within this many nats of the first.
_FILL_MARGIN = 3.0
# A hypothesis this many nats behind another of its function is given up.
_HOPELESS = 15.0


@dataclass(frozen=True)
class Trust:
    """How far the model's choice counts beside retrieval's, in picking the functions to fill."""

    # With this lead in retrieval's scores, a function is filled without asking the model to choose.
    clear_lead: float = math.inf
    # What a unit of retrieval's score is worth beside the model's log-probability.
    retrieval_nats: float = 16.0
    # A model that is sure of the wrong name would otherwise hide retrieval's favourite from the ranker.
    fills_favourite: bool = True
    # From a longer list than this, a choice that is not retrieval's is made again among the best few of both.
    longest_list: float = math.inf
    # Whether a lone function is listed first. A model that was taught to decline while filling needs no list.
    lists_one: bool = True

    def asks(self, scores: Sequence[tuple[Function, float]]) -> bool:
        best, second = [*sorted((score for _, score in scores), reverse=True), -1.0][:2]
        return best - second < self.clear_lead


@dataclass(frozen=True)
class Filling:
    """The search for one function's arguments."""

    function: Function
    prompt: Prompt
    hypotheses: tuple[Hypothesis, ...]
    # The log-probability that the model, shown this function alone, begins a call.
    call_logprob: float = 0.0


@dataclass(frozen=True)
class Found:
    # The log-probability of each name that the model gave to the list, and under None that of declining.
    # Empty, if it was not asked.
    names: Mapping[str | None, float] = field(default_factory=dict)
    fillings: tuple[Filling, ...] = ()

    def name_logprob(self, name: str | None) -> float:
        """Where the model was not asked, the function that was filled first counts as its choice."""
        if not self.names:
            return 0.0 if name == self.fillings[0].function.name else UNREACHED
        return max(self.names.get(name, UNREACHED), UNREACHED)


class Search:
    def __init__(self, engine: Engine, prompts: PromptFormat, grammar: Grammar, source: str) -> None:
        """`source` is the text that values may be copied from."""
        self._vocabulary, self._prompts, self._grammar, self._source = engine.vocabulary, prompts, grammar, source
        self._beam = Beam(grammar, engine.vocabulary, source, engine.context_size)

    def run(self, scores: Sequence[tuple[Function, float]], trust: Trust, insist: bool = False) -> Task[Found]:
        """`scores` are retrieval's. With `insist`, a call is valid."""
        scores = sorted(scores, key=lambda pair: -pair[1])
        if len(scores) == 1 and not trust.lists_one:
            return (yield from self._alone(scores[0][0], insist))
        names = (yield from self._chosen([function for function, _ in scores], trust)) if trust.asks(scores) else {}
        worth = [(names.get(f.name, UNREACHED) + trust.retrieval_nats * score, f) for f, score in scores]
        (most, first), *others = sorted(worth, key=lambda pair: -pair[0])
        favourite = [scores[0][0]] if trust.fills_favourite else []
        rivals = [*favourite, *(function for value, function in others if value > most - _FILL_MARGIN)]
        second = [function for function in rivals if function is not first][:1]
        fills = [self._fill(first, _WIDTH, insist), *(self._fill(function, _SECOND_WIDTH) for function in second)]
        return Found(names, tuple((yield from together(fills))))

    def _alone(self, function: Function, insist: bool) -> Task[Found]:
        """Whether the model begins the call stands for its choice, which saves reading the request twice."""
        filling = yield from self._fill(function, _WIDTH, insist)
        declining = max(-math.expm1(filling.call_logprob), math.exp(UNREACHED))
        return Found({function.name: filling.call_logprob, None: math.log(declining)}, (filling,))

    def _head(self, name: str) -> str:
        form = self._prompts.form
        return form.head(name) + form.notation.arguments.opening

    def _chosen(self, ranked: Sequence[Function], trust: Trust) -> Task[dict[str | None, float]]:
        """A long list is cached, and so costs little, but a small model overlooks its later lines."""
        names = yield from self._names(ranked)
        likeliest = sorted(names, key=lambda name: -names[name])[:_FINALISTS_OF_MODEL]
        if len(ranked) <= trust.longest_list or ranked[0].name in likeliest[:1]:
            return names
        return (yield from self._names([f for n, f in enumerate(ranked) if n < _FINALISTS or f.name in likeliest]))

    def _names(self, functions: Sequence[Function]) -> Task[dict[str | None, float]]:
        heads: dict[str, str | None] = {self._head(function.name): function.name for function in functions}
        heads[self._head(self._prompts.decline)] = None

        def head_of(text: str) -> str | None:
            return next(filter(text.startswith, heads), None)

        start, names = self._beam.begin("root"), dict[str | None, float]()
        prompt = self._prompts.to_choose(functions)
        for path in (yield from self._beam.search(prompt, start, _WIDTH, _MARGIN, head_of)) if start else ():
            if head := head_of(path.text + path.forced):
                names.setdefault(heads[head], sum(step.logprob - step.allowed for step in path.steps))
        return names

    def _fill(self, function: Function, width: int, insist: bool = False) -> Task[Filling]:
        prompt = self._prompts.to_fill(function)
        hypotheses, call_logprob = yield from both(
            self._hypotheses(function, prompt, width), self._call_logprob(function, prompt)
        )
        if insist and all(function.compiled.violation(hypothesis.values) for hypothesis in hypotheses):
            hypotheses = [(yield from self._insisted(function, prompt))]
        return Filling(function, prompt, tuple(hypotheses), call_logprob)

    def _hypotheses(self, function: Function, prompt: Prompt, width: int) -> Task[list[Hypothesis]]:
        """Each alternative of the root is searched by itself, so that composed values never crowd out copied ones."""
        found: dict[str, Hypothesis] = {}
        for rule in self._grammar.alternatives:
            if start := self._start(rule, function):
                for path in (yield from self._beam.search(prompt, start, _SECOND_WIDTH if found else width, _MARGIN)):
                    with suppress(ValueError, RecursionError):
                        hypothesis = read_hypothesis(function, self._prompts.form, path.text, path.steps)
                        found.setdefault(repr(hypothesis.values), hypothesis)
        best = max((hypothesis.logprob for hypothesis in found.values()), default=0.0)
        return [hypothesis for hypothesis in found.values() if hypothesis.logprob > best - _HOPELESS]

    def _start(self, rule: str, function: Function) -> Path | None:
        """The opening bracket is left to the model's own tokens, unless it is what tells the name from a longer one."""
        head, start = self._head(function.name), self._beam.begin(rule, self._prompts.form.head(function.name).rstrip())
        return start if start and (start.text + start.forced).startswith(head) else self._beam.begin(rule, head)

    def _call_logprob(self, function: Function, prompt: Prompt) -> Task[float]:
        if prompt.fork is None:
            return 0.0
        first = (prompt.tokens + self._vocabulary.encode_plain(self._head(function.name)))[prompt.fork]
        ((row,),) = yield from peek([Peek(prompt.tokens[: prompt.fork], wanted=[first], keep=prompt.keep)])
        return row[first]

    def _insisted(self, function: Function, prompt: Prompt) -> Task[Hypothesis]:
        form = self._prompts.form
        written = yield from Writer(self._source, start=self._head(function.name)).write(
            prompt,
            self._grammar,
            lambda text: read_hypothesis(function, form, text).values,
            function.compiled.violation,
        )
        return replace(read_hypothesis(function, form, written.generated.text), was_cut=written.cut)
