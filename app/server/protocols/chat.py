"""OpenAI's Chat Completions."""

import time
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from ...conversation import read_messages
from ...storage.files import to_json
from ..completion import Completion, Reply, offered, reply_schema, stops
from ..refusal import Refusal
from .exchange import Exchange, Limit, Stops, event, new_id, openai_error, refuse_unhonoured
from .sampling import SamplingFields

_HARMLESS = {
    **dict.fromkeys(("logprobs", "top_logprobs", "mirostat"), (0,)),
    **dict.fromkeys(("logit_bias", "audio", "grammar"), ()),
    "n": (1,),
    "modalities": (["text"],),
    "reasoning_effort": ("none", "minimal"),
    "verbosity": ("medium",),
}


class _Name(BaseModel):
    name: str


class _Named(BaseModel):
    function: _Name


class _Allowed(BaseModel):
    mode: Literal["auto", "required"] = "auto"
    tools: list[_Named]


class _AllowedChoice(BaseModel):
    allowed_tools: _Allowed


class _JsonSchema(BaseModel):
    document: dict[str, Any] = Field(default={}, alias="schema")


class _ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: _JsonSchema | None = None


class _StreamOptions(BaseModel):
    include_usage: bool | None = False


class _Body(SamplingFields):
    messages: Annotated[list[Any], Field(min_length=1)]
    tools: list[dict[str, Any]] | None = None
    tool_choice: Literal["auto", "none", "required"] | _Named | _AllowedChoice | None = None
    functions: list[dict[str, Any]] | None = None
    function_call: Literal["auto", "none"] | _Name | None = None
    parallel_tool_calls: bool | None = None
    response_format: _ResponseFormat | None = None
    stream: bool | None = False
    stream_options: _StreamOptions | None = None
    max_tokens: Limit = None
    max_completion_tokens: Limit = None
    stop: Stops = None


class Chat(Exchange):
    def __init__(self, given: Any, model: str) -> None:
        self._body = body = _Body.model_validate(given)
        refuse_unhonoured(given, _HARMLESS)
        if given.get("web_search_options") is not None:
            raise Refusal.unsupported("web_search_options")
        self.streams, self._legacy = bool(body.stream), bool(body.functions and not body.tools)
        self._head = {"id": new_id("chatcmpl-"), "created": int(time.time()), "model": model}

    def _choice(self) -> tuple[str, list[str] | None]:
        match choice := self._body.tool_choice or self._body.function_call or "auto":
            case _Named(function=_Name(name=name)) | _Name(name=name):
                return "required", [name]
            case _AllowedChoice(allowed_tools=allowed):
                return allowed.mode, [tool.function.name for tool in allowed.tools]
        return str(choice), None

    def read(self) -> Completion:
        body, (mode, names), wanted = self._body, self._choice(), self._body.response_format or _ResponseFormat()
        return Completion(
            messages=read_messages(body.messages, "messages"),
            catalog=offered(body.tools or body.functions or (), mode, names),
            must_call=mode == "required",
            parallel=not (body.parallel_tool_calls is False or self._legacy or isinstance(body.tool_choice, _Named)),
            schema=reply_schema(
                wanted.type, wanted.json_schema.document if wanted.json_schema else None, "response_format"
            ),
            sampling=body.sampling,
            limit=body.max_completion_tokens or body.max_tokens,
            stop=stops(body.stop),
        )

    def _finish_reason(self, reply: Reply) -> str:
        return ("function_call" if self._legacy else "tool_calls") if reply.calls else reply.ending

    def whole(self, reply: Reply) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": reply.content, "refusal": None}
        if calls := _tool_calls(reply):
            message |= {"function_call": calls[0]["function"]} if self._legacy else {"tool_calls": calls}
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason(reply), "logprobs": None}
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": _usage(reply)} | reply.extension

    def _chunk(self, delta: dict[str, Any], finish_reason: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason, "logprobs": None}
        return event(self._head | {"object": "chat.completion.chunk", "choices": [choice]} | more)

    def opening(self) -> Iterator[str]:
        yield self._chunk({"role": "assistant", "content": None})

    def text(self, piece: str) -> Iterator[str]:
        yield self._chunk({"content": piece})

    def ending(self, reply: Reply) -> Iterator[str]:
        for index, call in enumerate(_tool_calls(reply)):
            first, rest = call["function"] | {"arguments": ""}, {"arguments": call["function"]["arguments"]}
            for part in (call | {"function": first}, {"function": rest}):
                yield self._chunk(
                    {"function_call": part["function"]} if self._legacy else {"tool_calls": [{"index": index} | part]}
                )
        yield self._chunk({}, self._finish_reason(reply), **reply.extension)
        if self._body.stream_options and self._body.stream_options.include_usage:
            yield self._chunk({}, choices=[], usage=_usage(reply))
        yield "data: [DONE]\n\n"

    def failure(self, refusal: Refusal) -> Iterator[str]:
        yield event(openai_error(refusal)) + "data: [DONE]\n\n"


def _tool_calls(reply: Reply) -> list[dict[str, Any]]:
    functions = [{"name": call.name, "arguments": to_json(call.parameters)} for call in reply.calls]
    return [{"id": new_id("call_"), "type": "function", "function": function} for function in functions]


def _usage(reply: Reply) -> dict[str, int]:
    counts = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens}
    return counts | {"total_tokens": sum(counts.values())}
