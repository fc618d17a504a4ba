"""What the grammar cannot say is checked afterwards, and met by a few more tries that avoid the rejected value."""

from collections.abc import Callable
from dataclasses import dataclass

from ..dialects.dialect import as_json
from ..engine.jobs import Sampling, T, Task
from ..errors import CallError
from ..schema.schema import Violation
from .evidence import leaves
from .steering import escaped

_ATTEMPTS = 6
_TEMPERATURE = 0.8


@dataclass(frozen=True)
class Attempt:
    sampling: Sampling
    number: int = 0
    # Literals that may not be written again.
    rejected: frozenset[bytes] = frozenset()
    # No literal may be written twice.
    distinct: bool = False


def until_valid(write: Callable[[Attempt], Task[tuple[T, Violation | None]]], sampling: Sampling, what: str) -> Task[T]:
    attempt = Attempt(sampling)
    for number in range(1, _ATTEMPTS + 1):
        value, violation = yield from write(attempt)
        if not violation:
            return value
        distinct = "non-unique" in violation.message
        literals = {escaped(v) if isinstance(v, str) else as_json(v).encode() for v in leaves(violation.value)}
        # In a long list or a large object, no one literal is to blame.
        blamed = set() if distinct or len(literals) > 1 else literals | {text.removesuffix(b".0") for text in literals}
        hotter = Sampling(_TEMPERATURE + (number - 1) / 4, seed=number)
        attempt = Attempt(hotter, number, attempt.rejected | blamed, attempt.distinct or distinct)
    raise CallError(f"no valid {what} in {_ATTEMPTS} attempts; {violation}")
