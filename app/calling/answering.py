"""What stands around the pipeline: pins, requests that need no model, answers to our questions, floors, a fallback."""

from dataclasses import replace

from ..catalog import Catalog, Function
from ..conversation import Request
from ..engine.jobs import Task
from ..errors import CallError, PromptTooLongError
from ..teaching.example_set import ExampleSet
from .escalating import escalated
from .options import Options
from .pinning import unpinned_catalog, unpinned_examples, unpinned_request, with_pins
from .pipeline import Trace
from .result import Result
from .resuming import resumed
from .runtime import Runtime
from .several import Watch, decide_calls
from .sourcing import all_from
from .verifying import held_back, with_instance


def check_size(runtime: Runtime, request: Request) -> None:
    """The context is not counted, since a long one is cut down."""
    request.check_size()
    messages, engine = replace(request, context="", history=request.turns).messages, runtime.engine
    tokens = sum(len(engine.vocabulary.encode_plain(message.whole_text)) for message in messages)
    if tokens >= engine.context_size:
        raise PromptTooLongError.of(tokens, engine.context_size)


def answer(runtime: Runtime, request: Request, catalog: Catalog, options: Options, watch: Watch) -> Task[Result]:
    if not request.text.strip():
        return Result(prompt=request.text, status="blank", reason="the prompt is blank")
    if not catalog:
        if options.require_call:
            raise CallError("a call is required, and there are no functions")
        return Result(prompt=request.text, status="no_match", confidence=1.0, reason="there are no functions")
    check_size(runtime, request)
    asked = unpinned_request(replace(request, locale=request.locale or options.locale), options.pinned)
    result, shortlist = yield from _own(runtime, asked, unpinned_catalog(catalog, options.pinned), options, watch)
    result = yield from escalated(result, asked, shortlist, catalog, options)
    result = with_instance(with_pins(result, catalog, options.pinned), catalog)
    # A call that was forced on the fallback says nothing of what the request means.
    if options.learner and not (options.require_call or options.is_asked_for):
        options.learner.learn(request, result, catalog)
    return result


def examples_for(catalog: Catalog, options: Options, text: str = "") -> ExampleSet:
    """The user's, the learned and the definitions' own. `catalog` is without its pins."""
    examples = options.learner.joined(options.examples, text) if options.learner else options.examples
    return (unpinned_examples(examples, frozenset(options.pinned)) if options.pinned else examples).with_own(catalog)


def _own(
    runtime: Runtime, request: Request, catalog: Catalog, options: Options, watch: Watch
) -> Task[tuple[Result, list[Function]]]:
    """The local result, and the functions that were shortlisted on the way to it."""
    options = replace(options, examples=examples_for(catalog, options, request.text))
    shortlist: dict[str, Function] = {}

    def watching(trace: Trace) -> None:
        shortlist.update({listed.function.name: listed.function for listed in trace.evidence.shortlist})
        watch(trace)

    def decided(request: Request, catalog: Catalog) -> Task[Result]:
        return _replayed(request, catalog, options) or (
            yield from decide_calls(runtime, request, catalog, options, watching)
        )

    # Before an answer to our question is joined to its request, since an example holds the two apart.
    result = _replayed(request, catalog, options) or (yield from resumed(decided, request, catalog))[1]
    return held_back(replace(result, prompt=request.text), options), list(shortlist.values())


def _replayed(request: Request, catalog: Catalog, options: Options) -> Result | None:
    """The answer of an example that is the same request."""
    calls = None if options.grammar else options.examples.answer(request, catalog)
    if calls is None or (not calls and options.require_call):
        return None
    result = Result(prompt=request.text, status="no_match", confidence=1.0, reason="an example is the same request")
    if not calls:
        return result
    calls = calls if options.multi else calls[:1]
    return replace(result, status="ok", calls=calls, function=calls[0].name, all_sources=all_from("example", calls))
