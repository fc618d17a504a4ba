"""What a strategy is given, what it gives back, and the steps that all of them share."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..arguments.draft import Draft
from ..arguments.filling import Filler, Judge
from ..arguments.options import Option, Parameter
from ..catalog import Function
from ..conversation import Call, Message, Request
from ..decoding.spelling import Spelling
from ..decoding.weighing import Prompt, Weighed
from ..decoding.writing import Writer
from ..dialects import Dialect
from ..engine.context import Floats
from ..engine.jobs import Sampling, Task, both
from ..fits.fit import Fit, load_fit, softmax
from ..mentions import english
from ..mentions.mentions import Mentions
from ..mentions.texts import clauses, narrowed
from ..retrieval.generative import ToolGen
from ..retrieval.index import Index
from ..retrieval.retriever import Query
from ..retrieval.text import parameter_text, summary
from ..teaching.habits import Advice
from ..teaching.lessons import NO_LESSONS, Lessons
from . import overruling
from .meaning import Meaning

MOST_CALLS = 12
# Of a longer context, the model is shown the lines that bear on the request.
CONTEXT_CHARACTERS = 1200
# What a unit of ranking score is worth in nats, where ranking alone decides.
_RANKING_NATS = 16


@dataclass(frozen=True)
class Options:
    multi: bool = False
    require_call: bool = False
    min_confidence: float | None = None
    think: bool = False
    sampling: Sampling = field(default_factory=Sampling)
    # Techniques that are switched off, to measure what they are worth.
    without: frozenset[str] = frozenset()
    lessons: Lessons = NO_LESSONS

    def uses(self, technique: str) -> bool:
        return technique not in self.without


@dataclass
class Candidate:
    function: Function
    score: float
    signals: dict[str, float]
    # Among the candidates.
    probability: float = 0.0


@dataclass
class Proposal:
    """It starts as a request and a shortlist. A strategy sorts the shortlist, best first, and adds the rest."""

    request: Request
    options: Options
    index: Index
    candidates: list[Candidate]
    drafts: list[Draft] = field(default_factory=list)
    # About the request as a whole.
    signals: dict[str, float] = field(default_factory=dict)
    # A function that the request seems to ask for as well.
    left_out: Function | None = None
    thought: str = ""
    # To each example, where there are some.
    nearness: Floats | None = None
    # How likely the call is to be asked for and to be right, where the strategy has its own way of telling.
    rating: tuple[float, float] | None = None
    # In flight, for each step.
    seconds: dict[str, float] = field(default_factory=dict)

    def rank(self, scores: Sequence[float]) -> None:
        for candidate, probability in zip(self.candidates, softmax(scores), strict=True):
            candidate.probability = probability
        self.candidates.sort(key=lambda candidate: -candidate.probability)


class Strategy(ABC):
    fitted: str
    own_spelling: Spelling | None = None
    # A catalogue up to the first size is weighed whole; of a larger one, the best few.
    weighs_all, weighs_best = 48, 8

    def __init__(self, dialect: Dialect, toolgen: ToolGen | None = None) -> None:
        self.dialect, self.vocabulary, self.toolgen = dialect, dialect.vocabulary, toolgen
        self.priors: dict[int, Weighed] = {}
        self.spelling: Spelling = self.own_spelling or dialect.spelling

    def fit(self, taught: bool = False) -> Fit:
        return load_fit(self.fitted + ".taught" * taught)

    @property
    def converses(self) -> bool:
        """Whether the model can be left to say when it has called enough."""
        return False

    @abstractmethod
    def opening(
        self, function: Function, messages: Sequence[Message], earlier: Sequence[Call] = (), thought: str = ""
    ) -> Prompt:
        """The prompt up to the function's arguments."""

    @abstractmethod
    def practice(self, function: Function, messages: Sequence[Message], call: Call) -> tuple[list[int], str]:
        """The prompt and the answer with which to tune the model on a call."""

    @abstractmethod
    def consult(self, proposal: Proposal) -> Task[None]:
        """Add the model's own signals to the candidates."""

    @abstractmethod
    def draft_calls(self, proposal: Proposal) -> Task[None]:
        """Add the calls."""

    def propose(self, proposal: Proposal) -> Task[None]:
        started = time.perf_counter()
        yield from self.choose(proposal)
        proposal.seconds["function"] = time.perf_counter() - started
        yield from self.draft_calls(proposal)

    def choose(self, proposal: Proposal) -> Task[None]:
        candidates, options = proposal.candidates, proposal.options
        # A ToolGen model has had its say in the ranking.
        if self.toolgen or not options.uses("judging"):
            scores = [_RANKING_NATS * candidate.score for candidate in candidates]
        else:
            yield from self.consult(proposal)
            scores = self.fit(bool(options.lessons)).function([candidate.signals for candidate in candidates])
            scores = scores if options.uses("ranking") else [c.signals.get("likely", c.score) for c in candidates]
        proposal.rank(scores)

    def parts(self, proposal: Proposal) -> Task[list[tuple[Function, str]]]:
        """The request, cut where it turns to another function."""
        pieces, preamble = clauses(proposal.request.text), ""
        parts: list[tuple[Function, str]] = []
        for piece in pieces if len(pieces) > 1 and len(proposal.candidates) > 1 else ():
            (match,) = yield from proposal.index.rank(Query(piece), 1)
            if match.is_close and piece.strip() and not (parts and parts[-1][0].name == match.function.name):
                parts.append((match.function, piece if parts else preamble + piece))
            elif parts:
                parts[-1] = (parts[-1][0], parts[-1][1] + piece)
            else:
                preamble += piece
        return parts if len(parts) > 1 else [(proposal.candidates[0].function, proposal.request.text)]

    def draft_parts(self, proposal: Proposal, parts: Sequence[tuple[Function, str]]) -> Task[None]:
        """Each function is shown its own parts alone, or it would be called for every other part's values too."""
        placed: list[tuple[int, Draft]] = []
        for function in {function.name: function for function, _ in parts}.values():
            texts = {i: english.JOINER.sub("", text.strip()) for i, (f, text) in enumerate(parts) if f is function}
            own = replace(proposal, request=replace(proposal.request, text=" ".join(texts.values())))
            drafts = yield from self.repeated(own, function)
            if drafts[0].missing and own.request != proposal.request:  # "…and its derivative"
                drafts = yield from self.repeated(proposal, function)
            # The calls keep the order of the parts that their values came from.
            placed += [(max(texts, key=lambda i: sum(words in texts[i] for words in d.used)), d) for d in drafts]
        proposal.drafts += [draft for _, draft in sorted(placed, key=lambda pair: pair[0])][:MOST_CALLS]

    def repeated(self, proposal: Proposal, function: Function) -> Task[list[Draft]]:
        """The first call of a function, and as many more as the request asks for."""
        return [(yield from self.fill(proposal, function))]

    def willingness(self, function: Function, messages: Sequence[Message], thought: str) -> Task[float]:
        """The log-odds of the model calling the function, if it could answer in words."""
        yield from ()
        return 0.0

    def judge(self, parameter: Parameter, options: list[Option]) -> list[float]:
        practised = self.toolgen and self.toolgen.practice(parameter.function)
        if practised and parameter.name in practised.implied:  # it was taught what requests imply
            return [option.logprob + 10 for option in options]
        rows = [option.signals for option in options]
        if any("taught_count" in row for row in rows):
            return self.fit(taught=True).value(rows)
        for option in options:
            option.is_certain = overruling.is_certain(option)
        return self.untaught_scores(parameter, options)

    def untaught_scores(self, parameter: Parameter, /, options: list[Option]) -> list[float]:
        return self.fit().value([option.signals for option in options])

    @staticmethod
    def writer(options: Options, mentions: Mentions) -> Writer:
        speed_ups = options.uses("drafts"), options.uses("forcing")
        return Writer(mentions.text, options.sampling, options.require_call, *speed_ups)

    def fill(
        self,
        proposal: Proposal,
        function: Function,
        earlier: Sequence[Draft] = (),
        judge: Judge | None = None,
        *,
        whole: bool = False,
    ) -> Task[Draft]:
        request, options = proposal.request, proposal.options
        about = f"{request.text} {request.text} {summary(function)} {parameter_text(function)}"
        facts = narrowed(request.facts, about, CONTEXT_CHARACTERS)
        mentions = Mentions(replace(request, context=facts, history=request.turns))
        writer = self.writer(options, mentions)
        filler = Filler(self, judge or self.judge, writer, mentions, function, earlier, proposal.thought)
        taught = [] if proposal.nearness is None else [Advice(options.lessons.habits, mentions, proposal.nearness)]
        filler.advisers = [Meaning(proposal.index, mentions.said), *taught]
        weighing = options.uses("leaning") and options.uses("checking") and not whole
        filling = filler.fill() if weighing else filler.fill_at_once(options.uses("checking"))
        if earlier:
            draft, willingness = (yield from filling), 0.0
        else:
            draft, willingness = yield from both(
                filling, self.willingness(filler.shown, filler.messages, proposal.thought)
            )
        return replace(draft, willingness=willingness, messages=filler.messages, shown=filler.shown)
