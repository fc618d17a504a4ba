"""One completion, as a task for the engine: calls if a tool fits, and otherwise words or JSON."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..calling.filling import parse
from ..calling.pipeline import Pipeline
from ..calling.request import Options
from ..calling.retrying import Attempt, until_valid
from ..calling.steering import Leaning
from ..calling.writing import BudgetError, Trace, Writer
from ..dialects.dialect import as_json
from ..dialects.messages import Call, Message
from ..engine.jobs import Generate, Task
from ..grammar import value_grammar
from ..schema.schema import Schema, Violation
from .protocol import Completion

_WORDS_UNLESS_LIMITED = 1024


@dataclass(frozen=True)
class Reply:
    finish_reason: str
    content: str | None = None
    calls: tuple[Call, ...] = ()
    prompt_tokens: int = 0
    completion_tokens: int = 0


def complete(pipeline: Pipeline, completion: Completion, on_text: Callable[[str], None]) -> Task[Reply]:
    """`on_text` gets each new piece of plain text as soon as it is sure not to begin a stop string."""
    request, trace = completion.request, Trace(budget=completion.limit)
    pipeline.check_size(request)
    options = Options(multi=completion.parallel, require_call=completion.must_call, sampling=completion.sampling)
    try:
        if calls := (yield from _calls(pipeline, completion, options, trace)):
            reply = Reply("tool_calls", calls=calls)
        else:
            trace = Trace(budget=completion.limit)
            writer = pipeline.writer(request, replace(options, require_call=True), trace)
            if completion.schema:
                reply = Reply("stop", (yield from _json(writer, completion, completion.schema)))
                on_text(reply.content or "")
            else:
                reply = yield from _words(writer, completion, on_text)
    except BudgetError:
        reply = Reply("length")
    prompt_tokens = trace.prompt_tokens or sum(
        len(pipeline.engine.vocabulary.encode_plain(m.content)) for m in completion.messages
    )
    return replace(reply, prompt_tokens=prompt_tokens, completion_tokens=trace.output_tokens)


def _calls(pipeline: Pipeline, completion: Completion, options: Options, trace: Trace) -> Task[tuple[Call, ...]]:
    request, catalog = completion.request, completion.catalog
    made = [call for message in request.progress for call in message.calls]
    if not catalog:
        return ()
    if completion.must_call:
        request = replace(request, text=request.text if request.text.strip() else "Go on.")
        return (yield from pipeline.answer(request, catalog, options, trace)).calls
    # A model that cannot say "I am done" would go on calling the same tool with whatever the result held.
    if made and not pipeline.dialect.profile.declines:
        names = {call.name for call in made}
        if all(function.name in names for function in catalog):
            return ()
        result = yield from pipeline.answer(
            request, catalog, replace(options, multi=True, skip=frozenset(names)), trace
        )
        return result.calls if completion.parallel else result.calls[:1]
    result = yield from pipeline.answer(request, catalog, options, trace)
    return tuple(call for call in result.calls if call not in made)


def _json(writer: Writer, completion: Completion, schema: Schema) -> Task[str]:
    wish = Message("system", f"Reply with JSON that follows this schema: {as_json(schema.document)}")
    prefix = writer.dialect.vocabulary.encode(writer.dialect.prompt([wish, *completion.messages]))
    offers = writer.request.offers

    def write(attempt: Attempt) -> Task[tuple[str, Violation | None]]:
        leaning = Leaning(offers, tuple(offers.all), rejected=attempt.rejected, distinct=attempt.distinct, lean=False)
        written = yield from writer.write(
            prefix, value_grammar(schema.root), leaning, attempt.sampling, open_ended=True
        )
        if written.ending == "stopped":
            raise BudgetError("a value ran on without ending")
        return written.text, schema.violation(parse(written.text))

    return (yield from until_valid(write, completion.sampling, "reply"))


def _words(writer: Writer, completion: Completion, on_text: Callable[[str], None]) -> Task[Reply]:
    sent, stops = 0, completion.stop

    def before_stop(text: str) -> str:
        return text[: min((text.index(stop) for stop in stops if stop in text), default=len(text))]

    def watch(text: str) -> bool:
        nonlocal sent
        kept = before_stop(text)
        held = max(
            (n for stop in stops for n in range(1, min(len(stop), len(kept) + 1)) if kept.endswith(stop[:n])), default=0
        )
        if (sure := len(kept) - held) > sent:
            on_text(kept[sent:sure])
            sent = sure
        return kept != text

    prefix = writer.dialect.vocabulary.encode(writer.dialect.prompt(completion.messages))
    limit = completion.limit or _WORDS_UNLESS_LIMITED
    generated = yield from writer.run(Generate(prefix, limit, sampling=completion.sampling, watch=watch))
    text = before_stop(generated.text)
    on_text(text[sent:])
    return Reply("length" if generated.ending == "limit" else "stop", text)
