"""Chooses a function from the ranking, asking the model only where the ranking is close or weak.

A small model asked to pick from a list picks by position. So it is never shown a list: each candidate is judged by
how likely the model finds the request after reading that one definition. Order cannot matter, and the winner's
prompt is already evaluated when its arguments are written.
"""

import math
from dataclasses import dataclass, replace

from ..catalog import Catalog, Function
from ..engine.jobs import Score, Task, score
from ..retrieval.index import Index, Match
from ..retrieval.retriever import Query
from .request import Request
from .writing import Writer

_RANKED = 5
# Rivals within this of the best ranking score are judged.
_CLOSE = 0.12
# What one nat of the model's judgement is worth in ranking score.
_JUDGEMENT_WEIGHT = 0.03
_SPREAD = 0.06
# Above this closeness a function fits without asking.
CLEARLY_FITS = 0.42
_FOLLOW_UP_SCORE = 0.4
_JUDGED_CHARACTERS = 300
_ANYTHING = Function(name="handle", description="Handle any request.")


@dataclass(frozen=True)
class Candidate:
    function: Function
    score: float
    closeness: float | None
    # Among the candidates.
    probability: float = 1.0
    # How many nats likelier the request is after this definition than after none in particular.
    lift: float | None = None


def _sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-max(min(x, 30), -30)))


def fit(candidate: Candidate) -> float:
    """The probability that the request asks for this function at all."""
    closeness = 0.35 if candidate.closeness is None else candidate.closeness
    lift = 8.0 if candidate.lift is None else candidate.lift
    return _sigmoid(8 * (closeness - 0.4) + 0.3 * lift)


def query_for(request: Request) -> Query:
    offers = request.offers
    return Query(offers.request, offers.masked if offers.masked != offers.request else None)


def ranked(request: Request, catalog: Catalog, index: Index, count: int = _RANKED) -> Task[list[Match]]:
    """A request that fits nothing by itself ("and in Paris?") goes on from the turn before."""
    matches = yield from index.rank(query_for(request), count)
    calls = [call for call in request.earlier_calls if call.name in catalog]
    earlier = [message.content for message in request.history if message.role == "user"]
    if calls:
        previous = next((m for m in matches if m.function.name == calls[-1].name), Match(catalog[calls[-1].name], 0, 0))
        level = _FOLLOW_UP_SCORE
    elif earlier or request.context:
        previous = (yield from index.rank(Query(f"{(earlier or [request.context])[-1]} {request.text}"), 1))[0]
        level = min(previous.score, _FOLLOW_UP_SCORE) - 0.1 * (not earlier)
    else:
        return matches
    own = next((m for m in matches if m.function.name == previous.function.name), None)
    if own is None or own.score < level:
        matches = [m for m in matches if m is not own] + [replace(previous, score=level, closeness=level)]
    return sorted(matches, key=lambda match: -match.score)[:count]


def judged(writer: Writer, index: Index, matches: list[Match], text: str | None = None) -> Task[list[Candidate]]:
    """Best first. `text` is the part of the request to judge by."""
    form, best = writer.form, matches[0]
    candidates = [Candidate(match.function, match.score, match.closeness) for match in matches]
    close = [c for c in candidates if c.score > best.score - _CLOSE][: writer.dialect.profile.shortlist]
    doubtful = (best.closeness or 0) < CLEARLY_FITS and not writer.options.require_call
    if form and writer.options.uses("judging") and (len(close) > 1 or doubtful):
        messages = writer.request.messages[: len(writer.request.messages) - len(writer.request.progress)]
        text = text or writer.request.text
        if len(text) > _JUDGED_CHARACTERS:
            text = index.closest_sentence(text, best.function)[:_JUDGED_CHARACTERS]
        jobs = [Score(*form.around_request(f, messages[:-1], text), keep=form.head(f)[1])
                for f in [*(c.function for c in close), *[_ANYTHING] * doubtful]]  # fmt: skip
        totals = [sum(result.logprobs) for result in (yield from score(jobs))]
        for place, candidate in enumerate(close):
            candidates[place] = replace(
                candidate,
                score=candidate.score + _JUDGEMENT_WEIGHT * (totals[place] - totals[0]),
                lift=totals[place] - totals[-1] if doubtful else None,
            )
    candidates.sort(key=lambda candidate: -candidate.score)
    weights = [math.exp((candidate.score - candidates[0].score) / _SPREAD) for candidate in candidates]
    return [replace(c, probability=weight / sum(weights)) for c, weight in zip(candidates, weights, strict=True)]
