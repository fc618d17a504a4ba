"""A call's time limit, for the slow work that comes before the engine has it: reading and indexing its functions."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .errors import CallError, CallTimeoutError


class Deadline:
    def __init__(self, seconds: float | None = None) -> None:
        self._seconds, self._started, self._given_up = seconds, time.monotonic(), False

    @property
    def left(self) -> float | None:
        return None if self._seconds is None else self._seconds - (time.monotonic() - self._started)

    def check(self) -> None:
        if self._given_up:
            raise CallError("the call was cancelled")
        if (left := self.left) is not None and left <= 0:
            raise self.timed_out()

    def timed_out(self) -> CallTimeoutError:
        return CallTimeoutError(f"no answer within {self._seconds:g} s")

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Inside, `check` asks this. If the block is left by an error, work that it began on other threads stops."""
        token = _current.set(self)
        try:
            yield
        except BaseException:
            self._given_up = True
            raise
        finally:
            _current.reset(token)


NO_DEADLINE = Deadline()
_current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


def check() -> None:
    """For long loops: raises once whoever waits has stopped waiting."""
    if current := _current.get():
        current.check()
