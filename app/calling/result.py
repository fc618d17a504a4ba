from dataclasses import dataclass, field
from typing import Any, Literal

from ..conversation import Call

Status = Literal["ok", "no_match", "incomplete", "blank", "failed"]
Origin = Literal["request", "history", "context", "default", "pinned", "example", "fallback", "model"]


@dataclass(frozen=True)
class Source:
    """Where an argument came from, the words that gave it, and how likely it is to be right if the function is."""

    origin: Origin
    text: str | None
    confidence: float


@dataclass(frozen=True)
class Choice:
    """One of the two calls that a question names."""

    label: str
    call: Call
    probability: float
    sources: dict[str, Source]


@dataclass(frozen=True)
class Edit:
    """An argument that the model wrote, and that was left out. `returned` is None."""

    parameter: str
    wrote: Any
    returned: Any
    why: str


@dataclass(frozen=True, kw_only=True)
class Result:
    """The answer to one request. Only where `status` is "ok" are there calls."""

    prompt: Any
    status: Status
    calls: tuple[Call, ...] = ()
    # From 0 to 1: how likely this answer is to be right, or a call that was held back.
    confidence: float = 0.0
    # The other functions that were considered, best first, each with its probability.
    runners_up: tuple[tuple[str, float], ...] = ()
    # Where there is no call: the function that came closest, the arguments found for it, and those that are not.
    function: str | None = None
    found: dict[str, Any] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    reason: str | None = None
    # An instance, where the function was given as a pydantic model.
    parsed: Any = None
    # The arguments that were dropped from what the model wrote.
    edits: tuple[Edit, ...] = ()
    # The calls that were held back by `min_confidence`.
    draft: tuple[Call, ...] = ()
    # Where the status is "incomplete": what to ask the user.
    question: str | None = None
    # What the model was not shown of the conversation, in plain sentences.
    cuts: tuple[str, ...] = ()
    # Where the question is which of two calls is meant.
    choices: tuple[Choice, ...] = ()
    # The sources of each call; with none, those of the draft or of what was found.
    all_sources: tuple[dict[str, Source], ...] = ()
    answered_by: Literal["local", "fallback"] = "local"
    # It went to the fallback, whether or not that answered.
    sent_up: bool = False

    @property
    def sources(self) -> dict[str, Source]:
        """Where each of the first call's arguments came from."""
        return self.all_sources[0] if self.all_sources else {}

    @property
    def name(self) -> str | None:
        """The first call's function, or None."""
        return self.calls[0].name if self.calls else None

    @property
    def parameters(self) -> dict[str, Any]:
        """The first call's arguments, or none."""
        return self.calls[0].parameters if self.calls else {}
