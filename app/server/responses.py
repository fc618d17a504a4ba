"""Replies and errors in OpenAI's shapes."""

import time
import uuid
from collections.abc import Iterator
from typing import Any

from ..errors import CallError, InputError, PromptTooLongError
from ..storage.files import to_json
from .completing import Reply


class Refusal(Exception):
    def __init__(self, status: int, message: str, code: str | None = None, parameter: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        kind = "server_error" if status >= 500 else "rate_limit_error" if status == 429 else "invalid_request_error"
        self.body = {"error": {"message": message, "type": kind, "param": parameter, "code": code}}

    @classmethod
    def of(cls, error: Exception) -> "Refusal":
        if isinstance(error, Refusal):
            return error
        if isinstance(error, PromptTooLongError):
            return cls(400, str(error), "context_length_exceeded", "messages")
        if isinstance(error, InputError):
            return cls(400, str(error))
        # Not 500, which clients retry: the same request would fail in the same way.
        return cls(422, str(error), "generation_failed") if isinstance(error, CallError) else cls(500, repr(error))


def event(data: Any) -> str:
    return f"data: {to_json(data)}\n\n"


class Envelope:
    """What every part of one response shares."""

    def __init__(self, model: str) -> None:
        self._head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}

    def whole(self, reply: Reply) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": reply.content, "refusal": None}
        if reply.calls:
            message["tool_calls"] = _tool_calls(reply)
        choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason, "logprobs": None}
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": _usage(reply)}

    def delta(self, delta: dict[str, Any], finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason, "logprobs": None}
        return event(self._head | {"object": "chat.completion.chunk", "choices": [choice]})

    def ending(self, reply: Reply, with_usage: bool) -> Iterator[str]:
        """A call is sent only once it is whole and valid: its id and name first, then its arguments."""
        for index, call in enumerate(_tool_calls(reply)):
            yield self.delta(
                {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
            )
            yield self.delta(
                {"tool_calls": [{"index": index, "function": {"arguments": call["function"]["arguments"]}}]}
            )
        yield self.delta({}, reply.finish_reason)
        if with_usage:
            yield event(self._head | {"object": "chat.completion.chunk", "choices": [], "usage": _usage(reply)})


def _tool_calls(reply: Reply) -> list[dict[str, Any]]:
    functions = [{"name": call.name, "arguments": to_json(call.parameters)} for call in reply.calls]
    return [{"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function} for function in functions]


def _usage(reply: Reply) -> dict[str, int]:
    counts = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens}
    return counts | {"total_tokens": sum(counts.values())}
