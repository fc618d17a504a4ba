"""One completion, as a task for the engine: calls if a tool fits, a question if a value is missing, else words."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from ..calling.pipeline import Pipeline
from ..calling.replying import reply_job
from ..calling.result import Result
from ..conversation import Message
from ..decoding.weighing import Prompt
from ..decoding.writing import Writer
from ..dialects.dialect import as_json
from ..engine.jobs import Task, generate
from ..errors import CallError
from ..grammar import value_grammar
from ..schema.schema import Schema
from ..strategies.strategy import MOST_CALLS, Options, Proposal
from .completion import Completion, Reply

_WORDS_UNLESS_LIMITED = 1024
OnText = Callable[[str], None]


def complete(pipeline: Pipeline, completion: Completion, options: Options, on_text: OnText) -> Task[Reply]:
    """`on_text` gets each new piece of plain text as soon as it is sure not to begin a stop string."""
    pipeline.check_size(completion.request)
    result, reply = (yield from _with_tools(pipeline, completion, options)) if completion.catalog else (None, None)
    if not reply and completion.schema:
        reply = yield from _json(pipeline, completion, completion.schema)
    if reply:
        on_text(reply.content or "")
    return replace(reply or (yield from _words(pipeline, completion, on_text)), result=result, cuts=completion.cuts)


def _with_tools(pipeline: Pipeline, completion: Completion, options: Options) -> Task[tuple[Result, Reply | None]]:
    request, proposals, encode = completion.request, list[Proposal](), pipeline.engine.vocabulary.encode_plain
    # A penalty would turn a value such as 1000 into another.
    sampling = completion.sampling.without_penalties()
    options = replace(options, multi=completion.parallel, require_call=completion.must_call, sampling=sampling)
    if completion.must_call and not request.text.strip():
        request = replace(request, text="Go on.")
    result = yield from pipeline.answer(request, completion.catalog, options, proposals.append)
    # A call may be made again, to retry or to poll, but not for ever.
    calls = tuple(c for c in result.calls if completion.must_call or request.calls_made.count(c) < MOST_CALLS)
    question = None if request.progress or completion.schema else result.question
    if not (calls or question):
        return result, None
    read = sum(len(draft.prompt.tokens) for last in proposals[-1:] for draft in last.drafts[:1] if draft.prompt)
    written = len(encode(question or "".join(map(pipeline.dialect.form.write, calls))))
    if completion.limit and written > completion.limit:
        return result, Reply("length", prompt_tokens=read, completion_tokens=completion.limit)
    return result, Reply("calls" if calls else "stop", question, calls, read, written)


def _json(pipeline: Pipeline, completion: Completion, schema: Schema) -> Task[Reply]:
    wish = Message("system", f"Reply with JSON that follows this schema: {as_json(schema.document)}")
    prompt = Prompt(pipeline.engine.vocabulary.encode(pipeline.dialect.prompt([wish, *completion.messages])))
    source = "\n".join(message.content for message in completion.messages)
    writer = Writer(source, completion.sampling, insist=True, open_ended=True, limit=completion.limit, what="reply")
    written = yield from writer.write(prompt, value_grammar(schema.root), json.loads, schema.violation)
    if not written:
        raise CallError("no valid reply could be written")
    size = len(written.generated.tokens)
    if written.cut:
        return Reply("length", prompt_tokens=len(prompt.tokens), completion_tokens=completion.limit or size)
    return Reply("stop", written.generated.text, (), len(prompt.tokens), size)


def _words(pipeline: Pipeline, completion: Completion, on_text: OnText) -> Task[Reply]:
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
    job = yield from reply_job(pipeline, completion.request, completion.catalog, limit, completion.sampling, watch)
    generated = yield from generate(job)
    text = before_stop(generated.text)
    on_text(text[sent:])
    stop = next((stop for stop in stops if generated.text.startswith(stop, len(text))), None)
    ending: Literal["length", "stop"] = "length" if generated.ending == "limit" else "stop"
    return Reply(ending, text, (), len(job.prefix), len(generated.tokens), stop)
