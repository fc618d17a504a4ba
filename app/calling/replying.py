"""The model's reply in words, where there is no call to make."""

from collections.abc import Callable
from dataclasses import replace

from ..catalog import Catalog, Function
from ..conversation import Request
from ..dialects.abridging import abridged
from ..engine.jobs import Generate, Sampling, Task
from ..mentions.mentions import Mentions
from ..retrieval.shortlist import query_for
from .runtime import Runtime

_MOST_SHOWN = 8


def _shown(runtime: Runtime, request: Request, catalog: Catalog) -> Task[list[Function]]:
    """All of a few functions; of more, those that were called and the nearest."""
    if len(catalog) <= _MOST_SHOWN:
        return list(catalog)
    called = [call.name for call in reversed([*request.earlier_calls, *request.calls_made]) if call.name in catalog]
    nearest = [] if request.calls_made else (yield from runtime.index(catalog).rank(query_for(request.text), 3))
    return [catalog[name] for name in dict.fromkeys([*called, *(m.function.name for m in nearest)])][:_MOST_SHOWN]


def reply_job(
    runtime: Runtime,
    request: Request,
    catalog: Catalog,
    limit: int,
    sampling: Sampling,
    watch: Callable[[str], bool] | None = None,
) -> Task[Generate]:
    """A model that knows tools sees them: their results mean nothing without, and it may be asked what it can do."""
    dialect, encode, said = runtime.dialect, runtime.engine.vocabulary.encode, Mentions(replace(request, context=""))
    functions = [abridged(f, said) for f in (yield from _shown(runtime, request, catalog))] if dialect.converses else []
    while len(tokens := encode(text := dialect.prompt(request.messages, functions))) + 64 > runtime.engine.context_size:
        if not functions:
            break
        functions.pop()
    shared = dialect.shared_start(text, functions) if functions else 0
    return Generate(tokens, limit, sampling=sampling, watch=watch, keep=(shared,) if 0 < shared < len(tokens) else ())
