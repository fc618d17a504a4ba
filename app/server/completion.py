"""A request and its reply in our own terms, whichever protocol they travel in."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..calling.pinning import Pins
from ..calling.result import Result
from ..calling.transcribing import provenance
from ..catalog import Catalog, compile_schema
from ..conversation import Call, Message, Request
from ..deadline import NO_DEADLINE, Deadline
from ..engine.jobs import Sampling
from ..errors import InputError
from ..schema.schema import Schema
from ..storage.documents import check_plain


class Offered(Catalog):
    """The tools that `tool_choice` leaves. Pins are held to all that the request has."""

    def __init__(self, whole: Catalog, names: Collection[str]) -> None:
        super().__init__(whole[name] for name in dict.fromkeys(names))
        self.whole = whole


@dataclass(frozen=True)
class Completion:
    messages: tuple[Message, ...]
    # Empty where no call may be made.
    catalog: Catalog = field(default_factory=Catalog)
    must_call: bool = False
    parallel: bool = True
    schema: Schema | None = None
    sampling: Sampling = field(default_factory=Sampling)
    limit: int | None = None
    stop: tuple[str, ...] = ()
    # The client's own, which counts where it is under the server's.
    context_size: int | None = None
    # Whether a chat that overflows may be cut down, and what was.
    may_cut: bool = True
    cuts: tuple[str, ...] = ()
    pinned: Pins = field(default_factory=dict)
    deadline: Deadline = NO_DEADLINE

    @property
    def tools(self) -> Catalog:
        return self.catalog.whole if isinstance(self.catalog, Offered) else self.catalog

    @property
    def request(self) -> Request:
        return replace(Request.at_end_of(self.messages), cuts=self.cuts)


@dataclass(frozen=True)
class Reply:
    ending: Literal["stop", "length", "calls"]
    content: str | None = None
    calls: tuple[Call, ...] = ()
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # The stop string that ended it.
    stopped_at: str | None = None
    # Where there were tools.
    result: Result | None = None
    cuts: tuple[str, ...] = ()

    @property
    def extension(self) -> dict[str, Any]:
        """What no protocol has a field for."""
        result = self.result or Result(prompt="", status="no_match", reason="no tool was on offer")
        about: dict[str, Any] = {
            "status": result.status,
            "confidence": round(result.confidence, 4),
            "function": result.function,
        }
        about |= {"reason": result.reason, "found": result.found, "missing": list(result.missing)}
        about |= {"cuts": list(self.cuts)} | provenance(result)
        return {
            "gramcall": about | {"edits": [vars(e) for e in result.edits], "draft": [vars(c) for c in result.draft]}
        }


def offered(tools: Sequence[dict[str, Any]], mode: str, names: Collection[str] | None = None) -> Catalog:
    """`mode` is auto, none or required. `names` narrows the tools."""
    for number, tool in enumerate(tools):
        if (kind := tool.get("type")) not in (None, "function") and "input_schema" not in tool:
            raise InputError(f"tools[{number}]: only function tools are supported, not {kind!r:.60}")
    catalog = Catalog(tools)
    if unknown := [name for name in names or () if name not in catalog]:
        raise InputError(f"tool_choice: {unknown[0]!r} is not among the tools")
    if mode == "none":
        return Offered(catalog, ())
    catalog = catalog if names is None else Offered(catalog, names)
    if mode == "required" and not catalog:
        raise InputError("tool_choice: a call is required, and there are no tools")
    return catalog


def reply_schema(kind: str, document: dict[str, Any] | None, field: str) -> Schema | None:
    """`kind` is text, json_object or json_schema."""
    if kind != "json_schema":
        return None if kind == "text" else compile_schema({"type": "object"})
    if document is None:
        raise InputError(f"{field}: the schema is missing")
    check_plain(document, field)
    try:
        return compile_schema(document)
    except InputError as error:
        raise InputError(f"{field}: {error}") from error


def stops(given: str | list[str] | None) -> tuple[str, ...]:
    return tuple(filter(None, [given] if isinstance(given, str) else given or ()))
