"""OpenAI's Responses API."""

import time
from collections.abc import Iterator
from itertools import count
from typing import Any, Literal

from pydantic import BaseModel, Field

from ...conversation import read_messages
from ...errors import InputError
from ...storage.files import to_json
from ..completion import Completion, Reply, offered, reply_schema
from ..refusal import Refusal
from .exchange import Exchange, Limit, event, new_id, refuse_unhonoured
from .sampling import SamplingFields
from .stored import Stored

_HARMLESS = {"conversation": (), "prompt": (), "background": (False,), "top_logprobs": (0,)}
_ECHOED = ("instructions", "max_output_tokens", "metadata", "previous_response_id", "temperature", "text", "top_p")


class _Name(BaseModel):
    name: str


class _Allowed(BaseModel):
    mode: Literal["auto", "required"] = "auto"
    tools: list[_Name]


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"] = "text"
    document: dict[str, Any] | None = Field(default=None, alias="schema")


class _Text(BaseModel):
    format: _Format | None = None


class _Body(SamplingFields):
    input: str | list[dict[str, Any]] = Field(default=[])
    instructions: str | None = None
    previous_response_id: str | None = None
    store: bool | None = True
    tools: list[dict[str, Any]] | None = None
    tool_choice: Literal["auto", "none", "required"] | _Name | _Allowed | None = None
    parallel_tool_calls: bool | None = None
    text: _Text | None = None
    reasoning: dict[str, Any] | None = None
    stream: bool | None = False
    max_output_tokens: Limit = None
    truncation: Literal["auto", "disabled"] | None = None


def _as_messages(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """In Chat Completions' terms, where the calls of one turn stand together."""
    messages: list[dict[str, Any]] = []
    for item in items:
        if (kind := item.get("type") or "message") == "function_call":
            if not messages or messages[-1].get("role") != "assistant":
                messages.append({"role": "assistant"})
            messages[-1].setdefault("tool_calls", []).append({"id": item.get("call_id"), "function": item})
        elif kind == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item.get("call_id"), "content": item.get("output")})
        elif kind == "message":
            messages.append({"role": item.get("role"), "content": item.get("content")})
        elif kind != "reasoning":
            raise InputError(f"input: items of the type {kind!r:.60} are not supported")
    return messages


def _part(text: str) -> dict[str, Any]:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


class Responses(Exchange):
    def __init__(self, given: Any, model: str, stored: Stored) -> None:
        self._body = body = _Body.model_validate(given)
        refuse_unhonoured(given, _HARMLESS)
        refuse_unhonoured(body.reasoning or {}, {"effort": ("none", "minimal")}, "reasoning.")
        self.streams, self._stored, self._numbers = bool(body.stream), stored, count()
        earlier = stored.get(body.previous_response_id)["items"] if body.previous_response_id else []
        self._items = earlier + (
            [{"role": "user", "content": body.input}] if isinstance(body.input, str) else body.input
        )
        self._message = {"type": "message", "id": new_id("msg_"), "role": "assistant", "status": "completed"}
        self._is_writing = False
        self._head = {key: given.get(key) for key in _ECHOED} | {
            **{"id": new_id("resp_"), "object": "response", "created_at": int(time.time()), "model": model},
            **{"status": "in_progress", "output": [], "error": None, "incomplete_details": None},
            **{"tools": body.tools or [], "tool_choice": given.get("tool_choice") or "auto"},
            "parallel_tool_calls": body.parallel_tool_calls is not False,
        }

    def read(self) -> Completion:
        body, choice = self._body, self._body.tool_choice or "auto"
        if not (messages := read_messages(_as_messages(self._items), "input")):
            raise InputError("input: there is nothing to answer")
        mode = choice if isinstance(choice, str) else "required" if isinstance(choice, _Name) else choice.mode
        named = None if isinstance(choice, str) else [choice] if isinstance(choice, _Name) else choice.tools
        wanted = (body.text.format if body.text else None) or _Format()
        return Completion(
            messages=read_messages([{"role": "system", "content": body.instructions}] if body.instructions else [])
            + messages,
            catalog=offered(body.tools or (), mode, None if named is None else [tool.name for tool in named]),
            must_call=mode == "required",
            parallel=body.parallel_tool_calls is not False and not isinstance(choice, _Name),
            schema=reply_schema(wanted.type, wanted.document, "text.format"),
            sampling=body.sampling,
            limit=body.max_output_tokens,
            may_cut=body.truncation != "disabled",
        )

    def whole(self, reply: Reply) -> dict[str, Any]:
        output: list[dict[str, Any]] = (
            [] if reply.content is None else [self._message | {"content": [_part(reply.content)]}]
        )
        for call in reply.calls:
            item = {"type": "function_call", "id": new_id("fc_"), "call_id": new_id("call_"), "status": "completed"}
            output.append(item | {"name": call.name, "arguments": to_json(call.parameters)})
        usage = {
            "input_tokens": reply.prompt_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": reply.completion_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.prompt_tokens + reply.completion_tokens,
        }
        response = self._head | {"status": "completed", "output": output, "usage": usage} | reply.extension
        if reply.ending == "length":
            response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        if self._body.store is not False:
            self._stored.put(str(response["id"]), {"response": response, "items": self._items + output})
        return response

    def _event(self, kind: str, **fields: Any) -> str:
        name = f"response.{kind}"
        return event({"type": name, "sequence_number": next(self._numbers)} | fields, name)

    def _about_text(self, kind: str, **fields: Any) -> str:
        return self._event(kind, item_id=self._message["id"], output_index=0, content_index=0, **fields)

    def opening(self) -> Iterator[str]:
        yield self._event("created", response=self._head) + self._event("in_progress", response=self._head)

    def text(self, piece: str) -> Iterator[str]:
        if not self._is_writing:
            self._is_writing = True
            item = self._message | {"status": "in_progress", "content": []}
            yield self._event("output_item.added", output_index=0, item=item)
            yield self._about_text("content_part.added", part=_part(""))
        yield self._about_text("output_text.delta", delta=piece, logprobs=[])

    def ending(self, reply: Reply) -> Iterator[str]:
        response = self.whole(reply)
        for index, item in enumerate(response["output"]):
            if item["type"] == "message":
                yield from () if self._is_writing else self.text("")
                yield self._about_text("output_text.done", text=reply.content, logprobs=[])
                yield self._about_text("content_part.done", part=item["content"][0])
            else:
                place, arguments = {"item_id": item["id"], "output_index": index}, item["arguments"]
                begun = item | {"status": "in_progress", "arguments": ""}
                yield self._event("output_item.added", output_index=index, item=begun)
                yield self._event("function_call_arguments.delta", **place, delta=arguments)
                yield self._event("function_call_arguments.done", **place, name=item["name"], arguments=arguments)
            yield self._event("output_item.done", output_index=index, item=item)
        yield self._event(response["status"], response=response)

    def failure(self, refusal: Refusal) -> Iterator[str]:
        error = {"code": "server_error", "message": refusal.message}
        yield self._event("failed", response=self._head | {"status": "failed", "error": error})
