"""Choose first, then fill: the way for models that were not trained on function calling."""

from dataclasses import replace

from ..catalog import Catalog
from ..engine.jobs import Task
from ..retrieval.index import Index
from .checking import Claims
from .choosing import CLEARLY_FITS, Candidate, fit, judged, ranked
from .filling import Filler
from .keeping import Filled
from .outcome import Outcome
from .request import Request
from .several import several
from .writing import Writer

# A runner-up that is merely possible must fit the request by itself, and account for as many of its values.
_LIKELY, _POSSIBLE = 0.15, 0.005
_LONG_MESSAGE, _DOUBTFUL = 600, 0.5


def choose_then_fill(writer: Writer, catalog: Catalog, index: Index) -> Task[Outcome]:
    request = writer.request
    candidates = yield from judged(writer, index, (yield from ranked(request, catalog, index)))
    outcome = Outcome(candidates, fit(candidates[0]))
    if outcome.fit < writer.line:
        return outcome
    if writer.options.multi:
        outcome.calls = yield from several(writer, catalog, index, candidates[0].function)
    else:
        outcome.calls = yield from _one_call(writer, catalog, index, candidates)
    if outcome.calls and _only_repeats(writer, outcome.calls[-1]):
        outcome.calls = []
    return outcome


def _one_call(writer: Writer, catalog: Catalog, index: Index, candidates: list[Candidate]) -> Task[list[Filled]]:
    """The best candidate's call. Where that lacks a value, a runner-up's that lacks none follows it."""

    def fill(candidate: Candidate, request: Request = writer.request) -> Task[Filled]:
        return Filler(replace(writer, request=request), catalog[candidate.function.name], Claims(request.offers)).fill()

    best, text = (yield from fill(candidates[0])), writer.request.text
    if len(text) > _LONG_MESSAGE and (best.missing or best.certainty <= _DOUBTFUL):
        # The model loses the request among the rest, so it is shown that sentence alone.
        sentence = index.closest_sentence(text, best.function)
        focused = yield from fill(candidates[0], replace(writer.request, text=sentence))
        if not focused.missing and (best.missing or focused.certainty > _DOUBTFUL):
            best = focused
    for rival in candidates[1:3] if best.missing else ():
        likely = rival.probability >= _LIKELY
        if likely or (rival.probability >= _POSSIBLE and (rival.closeness or 0) >= CLEARLY_FITS):
            filled = yield from fill(rival)
            if not filled.missing and (likely or len(filled.claims.spans) >= max(len(best.claims.spans), 1)):
                return [best, filled]
    return [best]


def _only_repeats(writer: Writer, filled: Filled) -> bool:
    """Whether a remark ("thanks!") got the last call again from the history alone."""
    calls = writer.request.earlier_calls
    uses_request = any(start < len(writer.request.text) for start, _ in filled.claims.spans)
    return (
        bool(calls and filled.arguments)
        and filled.call == calls[-1]
        and not uses_request
        and not writer.options.require_call
    )
