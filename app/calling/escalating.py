"""Waits for the fallback without holding up the engine, and makes a result of its reply."""

from collections.abc import Sequence
from dataclasses import replace

from ..catalog import Catalog, Function
from ..conversation import Call, Request
from ..engine.jobs import Task, awaited
from ..errors import CallError
from ..teaching.examples import checked_call
from .fallback import calls_in, question_for
from .options import Options
from .pinning import pinned_call, unpinned_call, unpinned_catalog
from .result import Result
from .several import MOST_CALLS
from .sourcing import all_from

# Of the time that a call has left. The rest is for handing back our own result.
_SHARE_OF_DEADLINE = 0.9


def escalated(
    own: Result, request: Request, shortlist: Sequence[Function], catalog: Catalog, options: Options
) -> Task[Result]:
    """`catalog` is the whole one. The request, the shortlist and both results are without the pins."""
    if not (options.fallback and shortlist and options.fallback.wants(own)):
        return own

    def check(call: Call) -> Call:
        call = unpinned_call(call, options.pinned)
        call = checked_call(call.name, call.parameters, unpinned_catalog(catalog, options.pinned))
        pinned_call(call, catalog, options.pinned)
        return call

    question, left = question_for(request, shortlist, options.multi, options.require_call), options.deadline.left
    try:
        message = yield from awaited(options.fallback.remote.complete(question, left and left * _SHARE_OF_DEADLINE))
        calls = calls_in(message, shortlist, check)
        if options.require_call and not calls:
            raise CallError("made no call, and one is required")
    except CallError as error:
        return replace(own, sent_up=True, reason="; ".join(filter(None, [own.reason, f"the fallback {error}"])))
    return replace(_result(own, calls, options.multi), answered_by="fallback", sent_up=True, confidence=1.0)


def _result(own: Result, calls: list[Call], multi: bool) -> Result:
    if not calls and own.status == "incomplete" and not own.choices:
        return own  # both say that there is no call yet, and ours knows what to ask
    result = Result(prompt=own.prompt, status="no_match", function=own.function)
    if not calls:
        return replace(result, reason="the fallback made no call")
    kept = tuple(calls[: MOST_CALLS if multi else 1])
    note = f"a request for {calls[len(kept)].name} was left out" if len(calls) > len(kept) else None
    sources = all_from("fallback", kept)
    return replace(result, status="ok", calls=kept, function=kept[0].name, reason=note, all_sources=sources)
