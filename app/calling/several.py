"""Several calls for one request: the pipeline is run again, after the calls so far, until it declines."""

from collections.abc import Callable
from dataclasses import replace

from ..catalog import Catalog
from ..conversation import Request
from ..engine.jobs import T, Task
from ..retrieval.shortlist import query_for, unanswered
from .choosing import asking_which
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
    later = replace(options, require_call=False, is_asked_for=False)
    if result.calls and options.multi:
        result = yield from _with_more(runtime, request, catalog, later, watch, result, trace, _place(trace, options))
    elif result.calls:
        result = yield from _noting_more(runtime, request, catalog, later, result, trace)
    # Two likely calls are no doubt where the request asks for both.
    is_alone = len(result.calls) == 1 and not result.reason
    may_ask = not (options.require_call or options.is_asked_for or request.progress)
    return asking_which(result, trace) if is_alone and may_ask else result


def _with_more(
    runtime: Runtime,
    request: Request,
    catalog: Catalog,
    options: Options,
    watch: Watch,
    result: Result,
    trace: Trace,
    place: int | None,
) -> Task[Result]:
    places = [place]
    while len(result.calls) < MOST_CALLS and (yield from _may_go_on(trace, catalog, result)):
        trace = yield from decide(runtime, request, catalog, options, result.calls)
        watch(trace)
        later = verify(trace, options)
        if options.in_steps and later.function != result.name:
            break
        if later.missing:
            result = _leaving_out(result, trace, f"left out {later.function}: no {', '.join(later.missing)}")
            break
        if not later.calls or later.calls[0] in result.calls or later.confidence < options.floor:
            result = replace(result, confidence=result.confidence * _ends(trace))
            break
        places.append(_place(trace, options))
        result = replace(
            result,
            calls=result.calls + later.calls,
            edits=result.edits + later.edits,
            all_sources=result.all_sources + later.all_sources,
            confidence=result.confidence * later.confidence,
        )
    return replace(result, calls=_in_order(result.calls, places), all_sources=_in_order(result.all_sources, places))


def _may_go_on(trace: Trace, catalog: Catalog, result: Result) -> Task[bool]:
    """After the last call, which `trace` led to."""
    return trace.prompts.may_go_on(catalog[result.calls[-1].name], result.calls[-1])


def _ends(trace: Trace) -> float:
    """The probability that nothing more is asked for."""
    return next(answer.probability for answer in trace.ranking.answers if not answer.function)


def _leaving_out(result: Result, trace: Trace, note: str) -> Result:
    """Calls that answer part of a request count as half right. The note is given if more is likelier than not."""
    ends = _ends(trace)
    return replace(result, reason=note if ends < 0.5 else result.reason, confidence=result.confidence * (1 + ends) / 2)


def _place(trace: Trace, options: Options) -> int | None:
    """Where the first of a call's values stands in the request."""
    spans = [argument.span for argument in chosen(trace, options).arguments if argument.is_kept and argument.span]
    return min((start for start, _ in spans if start < len(trace.request.text)), default=None)


def _in_order(items: tuple[T, ...], places: list[int | None]) -> tuple[T, ...]:
    """As the request has them, where that can be told."""
    if None in places:
        return items
    return tuple(item for _, item in sorted(zip(places, items, strict=True), key=lambda pair: pair[0] or 0))


def _noting_more(
    runtime: Runtime, request: Request, catalog: Catalog, options: Options, result: Result, first: Trace
) -> Task[Result]:
    """Where a clause that the call does not answer is near a function, the pipeline says if it is a second request."""
    for clause in unanswered(request.text, [*request.calls_made, *result.calls]):
        (match,) = yield from runtime.index(catalog, request.text).rank(query_for(clause), 1)
        if match.is_close and match.function.name != result.name and (yield from _may_go_on(first, catalog, result)):
            trace = yield from decide(runtime, request, catalog, options, result.calls)
            later = verify(trace, options)
            if later.status == "no_match" or later.calls == result.calls:
                return result
            note = f"a second request, for {later.function}, was left out; --multi allows several calls"
            return _leaving_out(result, trace, note)
    return result
