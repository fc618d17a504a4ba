"""What a protocol must do for one request."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field

from ...storage.files import to_json
from ..completion import Completion, Reply
from ..refusal import Refusal

Limit = Annotated[int, Field(ge=1)] | None
Stops = str | Annotated[list[str], Field(max_length=16)] | None


class Exchange(ABC):
    """Made from the request's body. A call is sent only once it is whole and valid."""

    media_type = "text/event-stream"
    streams: bool

    def at_once(self) -> dict[str, Any] | None:
        """The whole answer, where the request asks nothing of the model."""
        return None

    @abstractmethod
    def read(self) -> Completion:
        """It may be slow, and is run on a thread."""

    @abstractmethod
    def whole(self, reply: Reply) -> dict[str, Any]: ...

    def opening(self) -> Iterator[str]:
        yield from ()

    @abstractmethod
    def text(self, piece: str) -> Iterator[str]: ...

    @abstractmethod
    def ending(self, reply: Reply) -> Iterator[str]: ...

    @abstractmethod
    def failure(self, refusal: Refusal) -> Iterator[str]:
        """For a stream that has begun."""


def new_id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex[:24]


def event(data: Any, name: str | None = None) -> str:
    # Some clients also end a line at these two.
    line = to_json(data).replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    return (f"event: {name}\n" if name else "") + f"data: {line}\n\n"


def refuse_unhonoured(body: Mapping[str, Any], harmless: Mapping[str, tuple[Any, ...]], within: str = "") -> None:
    """Each of these fields may only be absent, empty, or one of its harmless values."""
    for name, values in harmless.items():
        if body.get(name) not in (None, [], {}, *values):
            raise Refusal.unsupported(within + name)


def openai_error(refusal: Refusal) -> dict[str, Any]:
    status = refusal.status
    kind = "server_error" if status >= 500 else "rate_limit_error" if status == 429 else "invalid_request_error"
    return {"error": {"message": refusal.message, "type": kind, "param": refusal.parameter, "code": refusal.code}}
