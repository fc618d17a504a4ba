from dataclasses import dataclass, field

from ..grammar import Grammar
from ..teaching.example_set import NO_EXAMPLES, ExampleSet

# Under this, a call is at least three times as likely wrong as right.
DEFAULT_MIN_CONFIDENCE = 0.25


@dataclass(frozen=True)
class Options:
    multi: bool = False
    require_call: bool = False
    # None is the default.
    min_confidence: float | None = None
    think: bool = False
    examples: ExampleSet = NO_EXAMPLES
    # For a request that names none of its own.
    locale: str | None = None
    # A user's own, in place of the request's.
    grammar: Grammar | None = field(default=None, repr=False)
    # The function is settled, as when an agent looks a value up. The call may still lack a value or be held back.
    is_asked_for: bool = False

    @property
    def floor(self) -> float:
        """A call that is less sure than this is held back."""
        if self.require_call:
            return 0.0
        return DEFAULT_MIN_CONFIDENCE if self.min_confidence is None else self.min_confidence
