from dataclasses import dataclass, field
from typing import Any, Literal

from ..conversation import Call

Status = Literal["ok", "no_match", "incomplete", "blank", "failed"]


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

    @property
    def name(self) -> str | None:
        """The first call's function, or None."""
        return self.calls[0].name if self.calls else None

    @property
    def parameters(self) -> dict[str, Any]:
        """The first call's arguments, or none."""
        return self.calls[0].parameters if self.calls else {}
