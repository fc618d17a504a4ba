"""What stands around the pipeline: requests that need no model, answers to our questions, and the confidence floor."""

from dataclasses import replace

from ..catalog import Catalog
from ..conversation import Request
from ..engine.jobs import Task
from ..errors import CallError, PromptTooLongError
from .options import Options
from .result import Result
from .resuming import resumed
from .runtime import Runtime
from .several import Watch, decide_calls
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
    request = replace(request, locale=request.locale or options.locale)
    options = replace(options, examples=options.examples.with_own(catalog))

    def decided(request: Request, catalog: Catalog) -> Task[Result]:
        return _replayed(request, catalog, options) or (
            yield from decide_calls(runtime, request, catalog, options, watch)
        )

    # Before an answer to our question is joined to its request, since an example holds the two apart.
    result = _replayed(request, catalog, options) or (yield from resumed(decided, request, catalog))[1]
    return with_instance(held_back(replace(result, prompt=request.text), options.floor), catalog)


def _replayed(request: Request, catalog: Catalog, options: Options) -> Result | None:
    """The answer of an example that is the same request."""
    calls = None if options.grammar else options.examples.answer(request, catalog)
    if calls is None or (not calls and options.require_call):
        return None
    result = Result(prompt=request.text, status="no_match", confidence=1.0, reason="an example is the same request")
    if not calls:
        return result
    return replace(result, status="ok", calls=calls if options.multi else calls[:1], function=calls[0].name)
