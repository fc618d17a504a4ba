"""One completion, as a task for the engine: calls if a tool fits, and otherwise words or JSON."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..calling.pipeline import Pipeline
from ..calling.replying import reply_job
from ..conversation import Call, Message
from ..decoding.weighing import Prompt
from ..decoding.writing import Writer
from ..dialects.dialect import as_json, call_json
from ..engine.jobs import Task, generate
from ..errors import CallError
from ..grammar import value_grammar
from ..schema.schema import Schema
from ..strategies.strategy import Options, Proposal
from .protocol import Completion

_WORDS_UNLESS_LIMITED = 1024


@dataclass(frozen=True)
class Reply:
    finish_reason: str
    content: str | None = None
    calls: tuple[Call, ...] = ()
    prompt_tokens: int = 0
    completion_tokens: int = 0


def complete(
    pipeline: Pipeline, completion: Completion, options: Options, on_text: Callable[[str], None]
) -> Task[Reply]:
    """`on_text` gets each new piece of plain text as soon as it is sure not to begin a stop string."""
    pipeline.check_size(completion.request)
    if completion.catalog and (reply := (yield from _calls(pipeline, completion, options))):
        return reply
    if completion.schema:
        reply = yield from _json(pipeline, completion, completion.schema)
        on_text(reply.content or "")
        return reply
    return (yield from _words(pipeline, completion, on_text))


def _calls(pipeline: Pipeline, completion: Completion, options: Options) -> Task[Reply | None]:
    request, proposals = completion.request, list[Proposal]()
    options = replace(
        options, multi=completion.parallel, require_call=completion.must_call, sampling=completion.sampling
    )
    if completion.must_call and not request.text.strip():
        request = replace(request, text="Go on.")
    result = yield from pipeline.answer(request, completion.catalog, options, proposals.append)
    if not (calls := tuple(call for call in result.calls if completion.must_call or call not in request.calls_made)):
        return None
    read = sum(len(draft.prompt.tokens) for draft in proposals[0].drafts[:1] if draft.prompt)
    written = sum(len(pipeline.engine.vocabulary.encode_plain(call_json(call))) for call in calls)
    if completion.limit and written > completion.limit:
        return Reply("length", prompt_tokens=read, completion_tokens=completion.limit)
    return Reply("tool_calls", None, calls, read, written)


def _json(pipeline: Pipeline, completion: Completion, schema: Schema) -> Task[Reply]:
    wish = Message("system", f"Reply with JSON that follows this schema: {as_json(schema.document)}")
    prompt = Prompt(pipeline.engine.vocabulary.encode(pipeline.dialect.prompt([wish, *completion.messages])))
    source = "\n".join(message.content for message in completion.messages)
    writer = Writer(source, completion.sampling, insist=True, open_ended=True, limit=completion.limit)
    written = yield from writer.write(prompt, value_grammar(schema.root), json.loads, schema.violation)
    if not written:
        raise CallError("no valid reply could be written")
    size = len(written.generated.tokens)
    if written.cut:
        return Reply("length", prompt_tokens=len(prompt.tokens), completion_tokens=completion.limit or size)
    return Reply("stop", written.generated.text, (), len(prompt.tokens), size)


def _words(pipeline: Pipeline, completion: Completion, on_text: Callable[[str], None]) -> Task[Reply]:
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

    limit = completion.limit or _WORDS_UNLESS_LIMITED
    job = reply_job(pipeline.dialect, completion.messages, list(completion.catalog), limit, completion.sampling, watch)
    generated = yield from generate(job)
    text = before_stop(generated.text)
    on_text(text[sent:])
    return Reply("length" if generated.ending == "limit" else "stop", text, (), len(job.prefix), len(generated.tokens))
