"""Ollama's chat API, and what its clients ask about a model first."""

import json
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from ...calling.runtime import Runtime
from ...conversation import read_messages
from ...storage.cache import file_identity
from ..completion import Completion, Reply, offered, reply_schema, stops
from ..refusal import Refusal
from .exchange import Exchange, Stops, refuse_unhonoured
from .sampling import SamplingFields

# Of Ollama's API. Clients compare it with the release that brought streamed tool calls.
VERSION = "0.9.0"
# The model is never unloaded.
_NEVER = "9999-12-31T00:00:00Z"


class _Options(SamplingFields, extra="allow"):
    repeat_last_n: int | None = Field(default=64, ge=-1)
    num_ctx: int | None = None
    num_predict: int | None = None
    stop: Stops = None


class _Body(BaseModel):
    messages: list[dict[str, Any]] | None = None
    tools: list[dict[str, Any]] | None = None
    format: Literal["", "json"] | dict[str, Any] | None = None
    options: _Options | None = None
    stream: bool | None = True


def ollama_error(refusal: Refusal) -> dict[str, Any]:
    return {"error": refusal.message}


def description(runtime: Runtime) -> dict[str, Any]:
    """It serves both as an entry of `/api/tags` and as `/api/show`."""
    located, family = runtime.located, runtime.engine.model.metadata("general.architecture")
    status = located.path.stat()
    return {
        "name": located.name,
        "model": located.name,
        "modified_at": datetime.fromtimestamp(status.st_mtime, UTC).isoformat(),
        "size": status.st_size,
        "digest": file_identity(located.path) * 2,
        "details": {"format": "gguf", "family": family, "families": [family]},
        "model_info": {"general.architecture": family, f"{family}.context_length": runtime.engine.context_size},
        "capabilities": ["completion", "tools"],
    }


def running(runtime: Runtime) -> dict[str, Any]:
    """The entry of `/api/ps`."""
    return description(runtime) | {"expires_at": _NEVER, "context_length": runtime.engine.context_size}


def _line(data: Any) -> str:
    return json.dumps(data) + "\n"


class Ollama(Exchange):
    media_type = "application/x-ndjson"

    def __init__(self, given: Any, model: str) -> None:
        self._body = body = _Body.model_validate(given)
        self._options = options = body.options or _Options()
        refuse_unhonoured(given, {"think": (False,), "logprobs": (False,), "top_logprobs": (0,)})
        refuse_unhonoured(options.model_extra or {}, {"mirostat": (0,)}, "options.")
        for message in body.messages or ():
            refuse_unhonoured(message, {"images": ()}, "messages.")
        self.streams, self._model, self._started = body.stream is not False, model, time.monotonic_ns()

    def at_once(self) -> dict[str, Any] | None:
        """With no messages, a client only asks for the model to be loaded, which it is."""
        return None if self._body.messages else self._part("") | {"done": True, "done_reason": "load"}

    def read(self) -> Completion:
        body, options = self._body, self._options
        document = body.format if isinstance(body.format, dict) else None
        kind = "json_schema" if document else "json_object" if body.format else "text"
        return Completion(
            messages=read_messages(body.messages, "messages"),
            catalog=offered(body.tools or (), "auto"),
            schema=reply_schema(kind, document, "format"),
            sampling=options.sampling,
            limit=max(options.num_predict or 0, 0) or None,
            stop=stops(options.stop),
            context_size=max(options.num_ctx or 0, 0) or None,
        )

    def _part(self, content: str, **more: Any) -> dict[str, Any]:
        message = {"role": "assistant", "content": content} | more
        return {"model": self._model, "created_at": datetime.now(UTC).isoformat(), "message": message, "done": False}

    def _outcome(self, reply: Reply) -> dict[str, Any]:
        return reply.extension | {
            "done": True,
            "done_reason": "length" if reply.ending == "length" else "stop",
            "total_duration": time.monotonic_ns() - self._started,
            "prompt_eval_count": reply.prompt_tokens,
            "eval_count": reply.completion_tokens,
        }

    def whole(self, reply: Reply) -> dict[str, Any]:
        return self._part(reply.content or "", **_tool_calls(reply)) | self._outcome(reply)

    def text(self, piece: str) -> Iterator[str]:
        yield _line(self._part(piece))

    def ending(self, reply: Reply) -> Iterator[str]:
        if reply.calls:
            yield _line(self._part("", **_tool_calls(reply)))
        yield _line(self._part("") | self._outcome(reply))

    def failure(self, refusal: Refusal) -> Iterator[str]:
        yield _line(ollama_error(refusal))


def _tool_calls(reply: Reply) -> dict[str, Any]:
    calls = [{"function": {"index": i, "name": c.name, "arguments": c.parameters}} for i, c in enumerate(reply.calls)]
    return {"tool_calls": calls} if calls else {}
