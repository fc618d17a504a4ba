"""One completion, as a task for the engine: calls if a tool fits, a question if a value is missing, else words."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from ..calling.answering import check_size
from ..calling.caller import Caller
from ..calling.pipeline import Trace
from ..calling.replying import reply_job
from ..calling.result import Result
from ..calling.several import MOST_CALLS
from ..conversation import Message
from ..dialects.dialect import as_json
from ..dialects.prompts import Prompt
from ..engine.jobs import Task, generate
from ..grammar import value_grammar
from ..schema.schema import Schema
from ..search.writing import Writer
from .completion import Completion, Reply

_WORDS_UNLESS_LIMITED = 1024
OnText = Callable[[str], None]


def complete(caller: Caller, completion: Completion, on_text: OnText) -> Task[Reply]:
    """`on_text` gets each new piece of plain text as soon as it is sure not to begin a stop string."""
    check_size(caller.runtime, completion.request)
    result, reply = (yield from _with_tools(caller, completion)) if completion.catalog else (None, None)
    if not reply and completion.schema:
        reply = yield from _json(caller, completion, completion.schema)
    if reply:
        on_text(reply.content or "")
    reply = reply or (yield from _words(caller, completion, on_text))
    return replace(reply, result=result, cuts=(result.cuts if result else ()) or completion.cuts)


def _with_tools(caller: Caller, completion: Completion) -> Task[tuple[Result, Reply | None]]:
    request, traces, encode = completion.request, list[Trace](), caller.engine.vocabulary.encode_plain
    if completion.must_call and not request.text.strip():
        request = replace(request, text="Go on.")
    changes = {"multi": completion.parallel, "require_call": completion.must_call}
    result = yield from caller.task(
        request, completion.catalog, traces.append, pinned=completion.pinned, deadline=completion.deadline, **changes
    )
    # A call may be made again, to retry or to poll, but not for ever.
    calls = tuple(c for c in result.calls if completion.must_call or request.calls_made.count(c) < MOST_CALLS)
    question = None if request.progress or completion.schema else result.question
    if not (calls or question):
        return result, None
    read = sum(len(filling.prompt.tokens) for last in traces[-1:] for filling in last.evidence.found.fillings[:1])
    written = len(encode(question or "".join(map(caller.runtime.dialect.form.write, calls))))
    if completion.limit and written > completion.limit:
        return result, Reply("length", prompt_tokens=read, completion_tokens=completion.limit)
    return result, Reply("calls" if calls else "stop", question, calls, read, written)


def _json(caller: Caller, completion: Completion, schema: Schema) -> Task[Reply]:
    wish = Message("system", f"Reply with JSON that follows this schema: {as_json(schema.document)}")
    prompt = Prompt(caller.engine.vocabulary.encode(caller.runtime.dialect.prompt([wish, *completion.messages])))
    source = "\n".join(message.content for message in completion.messages)
    writer = Writer(source, completion.sampling, limit=completion.limit, what="reply")
    writing = writer.write(prompt, value_grammar(schema.root), json.loads, schema.violation)
    written = yield from caller.runtime.in_words(writing)
    size = len(written.generated.tokens)
    if written.cut:
        return Reply("length", prompt_tokens=len(prompt.tokens), completion_tokens=completion.limit or size)
    return Reply("stop", written.generated.text, (), len(prompt.tokens), size)


def _words(caller: Caller, completion: Completion, on_text: OnText) -> Task[Reply]:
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
    job = yield from reply_job(
        caller.runtime, completion.request, completion.catalog, limit, completion.sampling, watch
    )
    generated = yield from caller.runtime.in_words(generate(job))
    text = before_stop(generated.text)
    on_text(text[sent:])
    stop = next((stop for stop in stops if generated.text.startswith(stop, len(text))), None)
    ending: Literal["length", "stop"] = "length" if generated.ending == "limit" else "stop"
    return Reply(ending, text, (), len(job.prefix), len(generated.tokens), stop)
