"""Choose first, then fill: the way for models that were not trained on function calling."""

import re

from ..catalog import Catalog, Function
from ..engine.jobs import Task
from ..retrieval.index import Index
from ..retrieval.retriever import Query
from .checking import Claims
from .choosing import Candidate, fit, judged, ranked
from .filling import Filled, Filler
from .outcome import MOST_CALLS, Outcome
from .writing import Writer

_CLAUSE_END = re.compile(r"(?<=[.?!;])\s+|\n+|,?\s+(?:and then|and also|as well as|then|and)\s+(?=\S+\s+\S+\s+\S)", re.IGNORECASE)
_MOST_CLAUSES = 16
_CLAUSE_SCORE = 0.36
# A runner-up this likely is tried when the best candidate lacks a value.
_WORTH_TRYING = 0.15


def choose_then_fill(writer: Writer, catalog: Catalog, index: Index) -> Task[Outcome]:
    request = writer.request
    candidates = yield from judged(writer, index, (yield from ranked(request, catalog, index)))
    outcome = Outcome(candidates, fit(candidates[0]))
    if outcome.fit < writer.line:
        return outcome
    if writer.options.multi:
        yield from _several(writer, catalog, index, outcome)
        return outcome
    for candidate in [candidates[0], *(c for c in candidates[1:2] if c.probability >= _WORTH_TRYING)]:
        filled = yield from Filler(writer, catalog[candidate.function.name], Claims(request.offers)).fill()
        outcome.calls.append(filled)
        if not filled.missing:
            break
    if _only_repeats(writer, outcome.calls[-1]):
        outcome.calls = []
    return outcome


def _only_repeats(writer: Writer, filled: Filled) -> bool:
    """Whether a remark ("thanks!") got the last call again from the history alone."""
    calls = writer.request.earlier_calls
    uses_request = any(start < len(writer.request.text) for start, _ in filled.claims.spans)
    return bool(calls and filled.arguments) and filled.call == calls[-1] and not uses_request and not writer.options.require_call


def _wanted(writer: Writer, index: Index, best: Candidate) -> Task[list[Function]]:
    """The functions that some clause of the request asks for, in the order asked."""
    clauses = [clause for clause in _CLAUSE_END.split(writer.request.offers.request) if clause.strip()]
    wanted: dict[str, Function] = {}
    for clause in clauses[:_MOST_CLAUSES] if len(clauses) > 1 and len(index.functions) > 1 else ():
        match = (yield from index.rank(Query(clause), 1))[0]
        if match.closeness is None or match.closeness >= _CLAUSE_SCORE:
            wanted.setdefault(match.function.name, match.function)
    return list(wanted.values()) or [best.function]


def _several(writer: Writer, catalog: Catalog, index: Index, outcome: Outcome) -> Task[None]:
    claims = Claims(writer.request.offers)
    functions = [catalog[function.name] for function in (yield from _wanted(writer, index, outcome.candidates[0]))]
    for function in functions:
        filled = yield from Filler(writer, function, claims).fill()
        outcome.calls.append(filled)
        claims = claims if filled.missing else filled.claims
    for function in functions:
        while len(outcome.calls) < MOST_CALLS:
            own = [filled for filled in outcome.calls if filled.function is function]
            if own[-1].missing or not own[-1].arguments:
                break
            filler = Filler(writer, function, claims, [filled.call for filled in own])
            eagerness = yield from filler.eagerness()
            if eagerness < 0.05:
                break
            filled = yield from filler.fill()
            fresh = [span for span in filled.claims.spans if filled.claims.is_new(span)]
            repeated = any(filled.call == other.call for other in own)
            writer.trace.log.append((function.name, round(eagerness, 2), filled.arguments, len(fresh), filled.missing))
            if filled.missing or repeated or not (fresh or eagerness > 0.8):
                break
            outcome.calls.insert(outcome.calls.index(own[-1]) + 1, filled)
            claims = filled.claims
