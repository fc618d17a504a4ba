"""One request, from its text to its result, as a task for the engine."""

from dataclasses import replace

from pydantic import BaseModel, ValidationError

from ..catalog import Catalog
from ..engine.jobs import Task
from ..errors import CallError, InputError, PromptTooLongError
from .native import NativeCalls
from .request import Options, Request
from .result import Result
from .runtime import Runtime
from .staged import choose_then_fill
from .writing import Trace, Writer


class Pipeline:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.engine, self.dialect = runtime.engine, runtime.dialect

    def prepare(self, catalog: Catalog, options: Options) -> None:
        """Index a catalogue now, if it will be needed, so that no request waits for it."""
        if options.think and not self.dialect.thinking:
            raise InputError(f"{self.runtime.located.name} was not trained to think; that needs a Qwen3 model")
        if catalog and (self.dialect.profile.shortlist or self.runtime.toolgen or len(catalog) > 100):
            self.runtime.index(catalog)

    def check_size(self, request: Request) -> None:
        request.check_size()
        tokens = sum(len(self.engine.vocabulary.encode_plain(message.content)) for message in request.messages)
        if tokens >= self.engine.context_size:
            raise PromptTooLongError.of(tokens, self.engine.context_size)

    def writer(self, request: Request, options: Options, trace: Trace | None = None) -> Writer:
        return Writer(self.dialect, request, options, trace or Trace(), self.runtime.toolgen)

    def answer(self, request: Request, catalog: Catalog, options: Options, trace: Trace | None = None) -> Task[Result]:
        if not request.text.strip():
            return Result(prompt=request.text, status="blank", reason="the prompt is blank")
        if not catalog:
            if options.require_call:
                raise CallError("a call is required, and there are no functions")
            return Result(prompt=request.text, status="no_match", reason="there are no functions")
        self.check_size(request)
        writer = self.writer(request, options, trace)
        if writer.form and options.uses("ranking"):
            outcome = yield from choose_then_fill(writer, catalog, self.runtime.index(catalog))
        else:
            outcome = yield from NativeCalls(writer, catalog, self.runtime).outcome()
        return with_instance(outcome.result(writer), catalog)


def with_instance(result: Result, catalog: Catalog) -> Result:
    model = catalog[result.name].origin if result.name else None
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        return result
    try:
        return replace(result, parsed=model.model_validate(result.parameters, strict=False))
    except ValidationError as error:
        raise CallError(f"{result.name}'s own validators refused the arguments: {error}") from error
