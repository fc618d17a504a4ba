from dataclasses import dataclass, field

from ..catalog import Catalog
from ..deadline import NO_DEADLINE, Deadline
from ..grammar import Grammar
from ..teaching.example_set import NO_EXAMPLES, ExampleSet
from .fallback import Fallback
from .floors import Floors, check_floors, matches
from .learning import Learner
from .pinning import Pins, check_pins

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
    # Of several calls, only the first function's are wanted: an agent decides the rest once it has their results.
    in_steps: bool = False
    # Functions' own floors, by name or glob.
    floors: Floors = ()
    pinned: Pins = field(default_factory=dict)
    fallback: Fallback | None = None
    learner: Learner | None = None
    # The call's own, so that a slow fallback is given up in time for our result to stand.
    deadline: Deadline = field(default=NO_DEADLINE, repr=False)

    @property
    def floor(self) -> float:
        """A call that is less sure than this is held back."""
        if self.require_call:
            return 0.0
        return DEFAULT_MIN_CONFIDENCE if self.min_confidence is None else self.min_confidence

    def floor_for(self, name: str) -> float:
        """The highest of the function's own floors, or else the general one."""
        own = [floor for glob, floor in self.floors if matches(name, glob)]
        return max(own) if own and not self.require_call else self.floor

    def check(self, catalog: Catalog) -> None:
        check_floors(self.floors, catalog)
        check_pins(self.pinned, catalog)
