"""What a client may send, checked and turned into our own terms."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from ..catalog import Catalog, compile_schema
from ..conversation import Message, Request, read_messages
from ..engine.jobs import Sampling
from ..errors import InputError
from ..schema.schema import Schema
from ..storage.documents import check_plain


class _Name(BaseModel):
    name: str


class _NamedChoice(BaseModel):
    function: _Name


class _JsonSchema(BaseModel):
    document: dict[str, Any] = Field(default={}, alias="schema")


class _ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _JsonSchema | None = None


class _StreamOptions(BaseModel):
    include_usage: bool | None = False


class Body(BaseModel):
    messages: Annotated[list[Any], Field(min_length=1)]
    tools: list[dict[str, Any]] | None = None
    tool_choice: Literal["auto", "none", "required"] | _NamedChoice | None = None
    parallel_tool_calls: bool | None = None
    response_format: _ResponseFormat | None = None
    stream: bool | None = False
    stream_options: _StreamOptions | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    seed: int | None = None
    stop: str | Annotated[list[str], Field(max_length=16)] | None = None
    n: Literal[1] | None = None


@dataclass(frozen=True)
class Completion:
    """One request, ready for the engine."""

    messages: tuple[Message, ...]
    # Empty where no call may be made.
    catalog: Catalog
    must_call: bool
    parallel: bool
    schema: Schema | None
    sampling: Sampling
    limit: int | None
    stop: tuple[str, ...]

    @property
    def request(self) -> Request:
        """The last thing that the user said, with what came before it and what has been done about it since."""
        last = max(
            (i for i, message in enumerate(self.messages) if message.role == "user"), default=len(self.messages) - 1
        )
        return Request(self.messages[last].content, history=self.messages[:last], progress=self.messages[last + 1 :])


def _schema(wanted: _ResponseFormat | None) -> Schema | None:
    if not wanted or wanted.type == "text":
        return None
    if wanted.type == "json_object":
        return compile_schema({"type": "object"})
    if not wanted.json_schema:
        raise InputError("response_format: json_schema is missing")
    check_plain(wanted.json_schema.document, "response_format")
    try:
        return compile_schema(wanted.json_schema.document)
    except InputError as error:
        raise InputError(f"response_format: {error}") from error


def read_completion(body: Body) -> Completion:
    catalog, choice = Catalog(body.tools or ()), body.tool_choice
    if isinstance(choice, _NamedChoice):
        if choice.function.name not in catalog:
            raise InputError(f"tool_choice: {choice.function.name!r} is not among the tools")
        catalog = Catalog([catalog[choice.function.name]])
    elif choice == "required" and not catalog:
        raise InputError("tool_choice: a call is required, and there are no tools")
    seed = None if body.seed is None else body.seed % 2**64
    return Completion(
        messages=read_messages(body.messages, "messages"),
        catalog=Catalog() if choice == "none" else catalog,
        must_call=choice not in (None, "auto", "none"),
        parallel=body.parallel_tool_calls is not False and not isinstance(choice, _NamedChoice),
        schema=_schema(body.response_format),
        sampling=Sampling(body.temperature or 0.0, 1.0 if body.top_p is None else body.top_p, seed),
        limit=body.max_completion_tokens or body.max_tokens,
        stop=tuple(filter(None, [body.stop] if isinstance(body.stop, str) else body.stop or ())),
    )
