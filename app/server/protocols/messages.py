"""Anthropic's Messages API."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from ...conversation import read_messages
from ...dialects.dialect import Dialect
from ...errors import InputError
from ...storage.files import to_json
from ..completion import Completion, Reply, offered, reply_schema, stops
from ..refusal import Refusal
from .exchange import Exchange, Limit, Stops, event, new_id, refuse_unhonoured
from .sampling import SamplingFields

_ERRORS = {401: "authentication", 403: "permission", 404: "not_found", 429: "rate_limit", 503: "overloaded"}
_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "calls": "tool_use"}


class _Turn(BaseModel):
    role: str
    content: str | list[dict[str, Any]]


class _Choice(BaseModel):
    type: Literal["auto", "any", "tool", "none"] = "auto"
    name: str = ""
    disable_parallel_tool_use: bool = False


class _Format(BaseModel):
    document: dict[str, Any] = Field(alias="schema")


class _Output(BaseModel):
    format: _Format | None = None


class _Body(SamplingFields):
    messages: Annotated[list[_Turn], Field(min_length=1)]
    system: str | list[dict[str, Any]] | None = None
    tools: list[dict[str, Any]] | None = None
    tool_choice: _Choice | None = None
    output_config: _Output | None = None
    output_format: _Format | None = None
    stream: bool | None = False
    max_tokens: Limit = None
    stop_sequences: Stops = None


def _as_messages(turn: _Turn) -> Iterator[dict[str, Any]]:
    """In Chat Completions' terms."""
    blocks = [{"type": "text", "text": turn.content}] if isinstance(turn.content, str) else turn.content
    texts, calls = [], []
    for block in blocks:
        if (kind := block.get("type")) == "tool_result":
            content = block.get("content") or []
            content = (["Error:"] if block.get("is_error") else []) + (
                content if isinstance(content, list) else [content]
            )
            yield {"role": "tool", "tool_call_id": block.get("tool_use_id"), "content": content}
        elif kind == "tool_use":
            calls.append({"id": block.get("id"), "name": block.get("name"), "arguments": block.get("input")})
        elif kind == "text":
            texts.append(block)
        elif kind not in ("thinking", "redacted_thinking"):
            raise InputError(f"messages: blocks of the type {kind!r:.60} are not supported")
    if texts or calls or not blocks:
        yield {"role": turn.role, "content": texts, "tool_calls": calls}


def _completion(body: _Body) -> Completion:
    choice = body.tool_choice or _Choice()
    turns = [message for turn in body.messages for message in _as_messages(turn)]
    mode = "required" if choice.type in ("any", "tool") else choice.type
    wanted = (body.output_config.format if body.output_config else None) or body.output_format
    return Completion(
        messages=read_messages(
            ([{"role": "system", "content": body.system}] if body.system else []) + turns, "messages"
        ),
        catalog=offered(body.tools or (), mode, [choice.name] if choice.type == "tool" else None),
        must_call=mode == "required",
        parallel=not choice.disable_parallel_tool_use and choice.type != "tool",
        schema=reply_schema("json_schema", wanted.document, "output_config.format") if wanted else None,
        sampling=body.sampling,
        limit=body.max_tokens,
        stop=stops(body.stop_sequences),
    )


def count_tokens(given: Any, dialect: Dialect) -> dict[str, int]:
    """The whole conversation and every tool, as the model's template writes them. Nothing is cut first."""
    completion = _completion(_Body.model_validate(given))
    # The tools are tokenized too, so they count towards the limit on a prompt's characters.
    tools = to_json([function.as_openai_tool() for function in completion.catalog])
    replace(completion.request, context=tools).check_size()
    prompt = dialect.prompt(completion.messages, list(completion.catalog))
    return {"input_tokens": len(dialect.vocabulary.encode(prompt))}


def anthropic_error(refusal: Refusal) -> dict[str, Any]:
    kind = _ERRORS.get(refusal.status, "api" if refusal.status >= 500 else "invalid_request") + "_error"
    return {"type": "error", "error": {"type": kind, "message": refusal.message}}


def _event(kind: str, **fields: Any) -> str:
    return event({"type": kind} | fields, kind)


class Messages(Exchange):
    def __init__(self, given: Any, model: str) -> None:
        self._body = body = _Body.model_validate(given)
        refuse_unhonoured(given, {"thinking": ({"type": "disabled"},), "mcp_servers": (), "container": ()})
        if body.messages[-1].role == "assistant":
            raise Refusal.unsupported("messages, ending with the assistant's own words,")
        self.streams, self._is_writing = bool(body.stream), False
        self._head = {"id": new_id("msg_"), "type": "message", "role": "assistant", "model": model}

    def read(self) -> Completion:
        return _completion(self._body)

    def whole(self, reply: Reply) -> dict[str, Any]:
        content: list[dict[str, Any]] = [{"type": "text", "text": reply.content}] if reply.content else []
        content += [
            {"type": "tool_use", "id": new_id("toolu_"), "name": c.name, "input": c.parameters} for c in reply.calls
        ]
        reason = "stop_sequence" if reply.stopped_at else _STOP_REASONS[reply.ending]
        usage = {"input_tokens": reply.prompt_tokens, "output_tokens": reply.completion_tokens}
        outcome = {"content": content, "stop_reason": reason, "stop_sequence": reply.stopped_at, "usage": usage}
        return self._head | outcome | reply.extension

    def opening(self) -> Iterator[str]:
        empty: dict[str, Any] = {"content": [], "stop_reason": None, "stop_sequence": None}
        yield _event("message_start", message=self._head | empty | {"usage": {"input_tokens": 0, "output_tokens": 0}})

    def text(self, piece: str) -> Iterator[str]:
        if not self._is_writing:
            self._is_writing = True
            yield _event("content_block_start", index=0, content_block={"type": "text", "text": ""})
        yield _event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece})

    def ending(self, reply: Reply) -> Iterator[str]:
        message = self.whole(reply)
        for index, block in enumerate(message["content"]):
            if block["type"] == "tool_use":
                yield _event("content_block_start", index=index, content_block=block | {"input": {}})
                delta = {"type": "input_json_delta", "partial_json": to_json(block["input"])}
                yield _event("content_block_delta", index=index, delta=delta)
            yield _event("content_block_stop", index=index)
        outcome = {key: message[key] for key in ("stop_reason", "stop_sequence")}
        yield _event("message_delta", delta=outcome, usage=message["usage"], **reply.extension)
        yield _event("message_stop")

    def failure(self, refusal: Refusal) -> Iterator[str]:
        yield event(anthropic_error(refusal), "error")
