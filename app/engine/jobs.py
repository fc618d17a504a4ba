"""What the engine can be asked to do, and what comes back."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Proposal:
    """Text that must come next, which is appended, then a guess at what follows, which is verified."""

    forced: str = ""
    draft: str = ""
    # The forced text ends the output, so its last token needs no room to merge with what follows.
    final: bool = False


class Guide(Protocol):
    def propose(self, output: str) -> Proposal: ...

    def favour(self, output: bytes) -> float:
        """Added to the logit of a token that would make the output this."""
        ...


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int | None = None
    # Like top_p, these narrow a draw, and so do nothing at a temperature of 0. A top_k of 0 is no limit.
    top_k: int = 0
    min_p: float = 0.0
    typical_p: float = 1.0
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    repeat_penalty: float = 1.0
    # How many of the latest tokens the penalties count; None is all of the output.
    penalty_window: int | None = None

    def penalised(self, written: Sequence[int]) -> Sequence[int]:
        """The tokens of the output so far that count against their own return."""
        if not (self.presence_penalty or self.frequency_penalty or self.repeat_penalty != 1):
            return ()
        return written if self.penalty_window is None else written[max(len(written) - self.penalty_window, 0) :]


@dataclass
class Generate:
    prefix: list[int]
    limit: int
    # GBNF. With none, the output is free text that ends with the model's turn.
    grammar: str | None = None
    guide: Guide | None = None
    sampling: Sampling = field(default_factory=Sampling)
    # Prefixes of these lengths are worth keeping on disk.
    keep: tuple[int, ...] = ()
    # Sees the output after each token, and may end it by returning True.
    watch: Callable[[str], bool] | None = None
    # Special tokens that may be written, such as ToolGen's identifiers.
    special: frozenset[int] | range = frozenset()
    # The grammar's texts may be prefixes of each other (1 and 12), so the model says where to end.
    open_ended: bool = False


@dataclass(frozen=True)
class Pick:
    """One token that was sampled, and not forced."""

    text: bytes
    logprob: float


@dataclass
class Generated:
    text: str
    tokens: list[int]
    ending: Literal["complete", "limit", "stopped", "dead end"]
    picks: list[Pick]


@dataclass
class Score:
    """The log-probability of each token of `continuation`, and then of each of `candidates` as the next."""

    prefix: list[int]
    continuation: list[int] = field(default_factory=list)
    candidates: Sequence[int] | NDArray[np.intp] = ()
    keep: tuple[int, ...] = ()


@dataclass
class Scored:
    logprobs: list[float]
    candidates: NDArray[np.float32]


@dataclass
class Peek:
    """The likeliest next tokens after `prefix`, and after each token of `ahead`."""

    prefix: list[int]
    ahead: list[int] = field(default_factory=list)
    # Reported however unlikely they are.
    wanted: Sequence[int] = ()
    keep: tuple[int, ...] = ()


# For each position, log-probabilities by token, likeliest first.
Peeked = list[dict[int, float]]
Job = Generate | Score | Peek
# A task yields jobs to run side by side, and is sent their results. A job's CallError is thrown into it.
# It may yield a future instead, and is then parked until that is done.
Task = Generator[list[Job] | Future[Any], list[Any], T]


def awaited(future: Future[T]) -> Task[T]:
    """For slow work outside the engine. It is cancelled with the task."""
    try:
        yield future
        return future.result()
    finally:
        future.cancel()


def generate(job: Generate) -> Task[Generated]:
    results: list[Generated] = yield [job]
    return results[0]


def score(jobs: Sequence[Score]) -> Task[list[Scored]]:
    results: list[Scored] = (yield list(jobs)) if jobs else []
    return results


def peek(jobs: Sequence[Peek]) -> Task[list[Peeked]]:
    results: list[Peeked] = (yield list(jobs)) if jobs else []
    return results


def together(tasks: Iterable[Task[T]]) -> Task[list[T]]:
    """Their results in order, with their jobs run side by side. None of them may be parked."""
    running = dict(enumerate(tasks))
    answers: dict[int, Any] = dict.fromkeys(running)
    finished: dict[int, T] = {}
    while True:
        asked: dict[int, list[Job]] = {}
        for number, answer in answers.items():
            try:
                asked[number] = cast(list[Job], running[number].send(answer))
            except StopIteration as stop:
                finished[number] = stop.value
        if not asked:
            return [finished[number] for number in running]
        results = iter((yield [job for jobs in asked.values() for job in jobs]))
        answers = {number: [next(results) for _ in jobs] for number, jobs in asked.items()}


def both(first: Task[T], second: Task[U]) -> Task[tuple[T, U]]:
    """`together`, for results of two kinds."""
    tasks: list[Task[Any]] = [first, second]
    one, other = yield from together(tasks)
    return one, other


def without_engine(task: Task[T]) -> T:
    """The result of a task that is known to yield no job."""
    try:
        next(task)
    except StopIteration as stop:
        return cast(T, stop.value)
    raise AssertionError("the task asked for the model")
