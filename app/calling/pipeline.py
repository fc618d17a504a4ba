"""One call, from a request to its ranked answers. Data goes one way, and the trace holds what each step returned."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..catalog import Catalog
from ..conversation import Call, Request
from ..dialects.prompts import PromptFormat
from ..engine.jobs import Task
from ..grammar import Grammar, request_grammar
from ..ranking.answers import Ranking
from ..ranking.evidence import Evidence
from ..ranking.ranker import rank
from ..search.search import Search
from .options import Options
from .preparing import candidates_for, plan_for, shortlisted, with_votes
from .runtime import Runtime
from .stopwatch import Stopwatch


@dataclass(frozen=True)
class Trace:
    evidence: Evidence
    prompts: PromptFormat
    grammar: Grammar
    ranking: Ranking
    # In flight, for each step.
    seconds: dict[str, float]

    @property
    def request(self) -> Request:
        """As the model read it."""
        return self.evidence.candidates.request


def decide(
    runtime: Runtime, request: Request, catalog: Catalog, options: Options, earlier: Sequence[Call] = ()
) -> Task[Trace]:
    """`earlier` are the calls that have been decided for this request already."""
    made, watch = (*request.calls_made, *earlier), Stopwatch()
    examples = options.examples.neighbours(request, runtime.index(catalog, request.text).embedder)
    shortlist = yield from shortlisted(runtime, request, catalog, made, examples)
    watch.lap("retrieval")

    candidates = candidates_for(runtime, request, shortlist)
    plan = yield from plan_for(runtime, candidates, shortlist, options, earlier)
    decline = None if options.require_call else plan.prompts.decline
    grammar = options.grammar or request_grammar(plan.functions, candidates, plan.prompts.form, decline, plan.free)
    watch.lap("grammar")

    search = Search(runtime.engine, plan.prompts, grammar, candidates.mentions.text)
    found = yield from search.run(with_votes(plan.shortlist, examples), plan.trust, insist=options.require_call)
    watch.lap("search")

    evidence = Evidence(candidates, plan.shortlist, found, made, examples)
    ranking = rank(evidence, plan.profile, may_decline=not options.is_asked_for)
    watch.lap("ranking")
    return Trace(evidence, plan.prompts, grammar, ranking, watch.seconds)
