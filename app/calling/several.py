"""Several calls for one request: the pipeline is run again, after the calls so far, until it declines."""

from collections.abc import Callable
from dataclasses import replace

from ..catalog import Catalog
from ..conversation import Call, Request
from ..engine.jobs import Task
from ..mentions import english
from ..retrieval.shortlist import query_for, unanswered
from .options import Options
from .pipeline import Trace, decide
from .result import Result
from .runtime import Runtime
from .verifying import chosen, verify

MOST_CALLS = 12
# It is given the trace of each turn of the pipeline.
Watch = Callable[[Trace], None]


def decide_calls(runtime: Runtime, request: Request, catalog: Catalog, options: Options, watch: Watch) -> Task[Result]:
    trace = yield from decide(runtime, request, catalog, options)
    watch(trace)
    result = verify(trace, options)
    if not (result.calls and english.SEVERAL.search(request.text)):
        return result
    if not options.multi:
        return (yield from _noting_more(runtime, request, catalog, result))
    places, options = [_place(trace, options)], replace(options, require_call=False, is_asked_for=False)
    while len(result.calls) < MOST_CALLS:
        trace = yield from decide(runtime, request, catalog, options, result.calls)
        watch(trace)
        later = verify(trace, options)
        if not later.calls or later.calls[0] in result.calls or later.confidence < options.floor:
            note = f"left out {later.function}: no {', '.join(later.missing)}" if later.missing else result.reason
            ends = next(answer.probability for answer in trace.ranking.answers if not answer.function)
            result = replace(result, reason=note, confidence=result.confidence * (1.0 if later.missing else ends))
            break
        places.append(_place(trace, options))
        calls, edits = result.calls + later.calls, result.edits + later.edits
        result = replace(result, calls=calls, edits=edits, confidence=result.confidence * later.confidence)
    return replace(result, calls=_in_order(result.calls, places))


def _place(trace: Trace, options: Options) -> int | None:
    """Where the first of a call's values stands in the request."""
    spans = [argument.span for argument in chosen(trace, options).arguments if argument.is_kept and argument.span]
    return min((start for start, _ in spans if start < len(trace.request.text)), default=None)


def _in_order(calls: tuple[Call, ...], places: list[int | None]) -> tuple[Call, ...]:
    """As the request has them, where that can be told."""
    if None in places:
        return calls
    return tuple(call for _, call in sorted(zip(places, calls, strict=True), key=lambda pair: pair[0] or 0))


def _noting_more(runtime: Runtime, request: Request, catalog: Catalog, result: Result) -> Task[Result]:
    """With a note, if a clause that the call does not answer is near a function."""
    for clause in unanswered(request.text, [*request.calls_made, *result.calls]):
        (match,) = yield from runtime.index(catalog, request.text).rank(query_for(clause), 1)
        if match.is_close and match.function.name != result.name:
            note = f"a second request, for {match.function.name}, was left out; --multi allows several calls"
            return replace(result, reason=note)
    return result
