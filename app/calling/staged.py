"""Choose first, then fill: the way for models that were not trained on function calling."""

from ..catalog import Catalog
from ..engine.jobs import Task
from ..retrieval.index import Index
from .checking import Claims
from .choosing import fit, judged, ranked
from .filling import Filled, Filler
from .outcome import Outcome
from .several import several
from .writing import Writer

# A runner-up this likely is tried when the best candidate lacks a value.
_WORTH_TRYING = 0.15


def choose_then_fill(writer: Writer, catalog: Catalog, index: Index) -> Task[Outcome]:
    request = writer.request
    candidates = yield from judged(writer, index, (yield from ranked(request, catalog, index)))
    outcome = Outcome(candidates, fit(candidates[0]))
    if outcome.fit < writer.line:
        return outcome
    if writer.options.multi:
        outcome.calls = yield from several(writer, catalog, index, candidates[0].function)
    else:
        for candidate in [candidates[0], *(c for c in candidates[1:2] if c.probability >= _WORTH_TRYING)]:
            filler = Filler(writer, catalog[candidate.function.name], Claims(request.offers))
            outcome.calls.append((yield from filler.fill()))
            if not outcome.calls[-1].missing:
                break
    if outcome.calls and _only_repeats(writer, outcome.calls[-1]):
        outcome.calls = []
    return outcome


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
