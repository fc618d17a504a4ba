"""Runs tasks from any number of threads on one scheduler.

There is no thread of its own: whoever waits for a result takes turns stepping the scheduler for everyone.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Generic

from ..deadline import NO_DEADLINE, Deadline
from ..errors import CallError, ModelError
from . import forking
from .context import Context
from .jobs import Job, T, Task
from .model import Model, usable_cores
from .scheduler import Run, Scheduler

DEFAULT_CONTEXT = 4096
# A recurrent state takes up to 20 MB for each sequence, used or not.
_SEQUENCES, _RECURRENT_SEQUENCES = 97, 25
# Tokens in a step. The more there are, the more tasks are in flight, and each token attends over all their cells.
_BATCH_A_THREAD, _SMALLEST_BATCH, _LARGEST_BATCH = 64, 128, 256
# More tasks in flight would not fill batches any better, and would crowd cached prefixes out.
_SEQUENCES_A_TASK = 6
# So many of a batch's tasks are begun, to find those that share a prefix.
_LOOKAHEAD = 64
# Parked tasks take nothing but memory, so the batch goes on past them, up to this many.
_MOST_PARKED = 4096


class Pending(Generic[T]):
    def __init__(self, task: Task[T], batch: object) -> None:
        self.task, self.batch = task, batch
        self.runs: list[Run] = []
        # The kept prefix that it reads; and its first jobs on that, until their turn comes.
        self.prefix: list[int] | None = None
        self.held: list[Job] = []
        self.parked: Future[Any] | None = None
        self.done = self.cancelled = False
        self.evaluated = 0
        self.started = self.seconds = 0.0
        self.error: BaseException | None = None
        self.value: T

    def give_up(self) -> None:
        self.cancelled = True
        if parked := self.parked:
            parked.cancel()

    @property
    def is_asleep(self) -> bool:
        return bool((parked := self.parked) and not (parked.done() or self.cancelled))

    def result(self) -> T:
        if self.error:
            raise self.error
        return self.value


class Engine:
    def __init__(
        self,
        weights: Path | Model,
        *,
        threads: int | None = None,
        gpu_layers: int = -1,
        context_size: int = DEFAULT_CONTEXT,
        disk_cache: bool = True,
    ) -> None:
        self.model = Model(weights, gpu_layers) if isinstance(weights, Path) else weights
        self.vocabulary = self.model.vocabulary
        self.threads = threads or usable_cores()
        self.context_size = min(context_size, self.model.trained_context)
        sequences = _RECURRENT_SEQUENCES if self.model.is_recurrent else _SEQUENCES
        self._window = sequences // _SEQUENCES_A_TASK
        batch = min(max(_BATCH_A_THREAD * self.threads, _SMALLEST_BATCH), _LARGEST_BATCH)
        self._context = Context(self.model, self.context_size, self.threads, sequences, batch)
        if not self._context.has_cache or self.vocabulary.end < 0:
            raise ModelError(f"{self.model.path}: not a model that writes text")
        self.work = self._context.work
        self._scheduler = Scheduler(self._context, disk_cache)
        self._arrivals: deque[Pending[Any]] = deque()
        self._active: list[Pending[Any]] = []
        self._turn = threading.Condition()
        self._stepping = False
        self._ended = 0

    def with_lora(self, lora: Path) -> "Engine":
        """Another on the same weights, with this added. It stores no prefixes, which would be taken for ours."""
        other = Engine(self.model, threads=self.threads, context_size=self.context_size, disk_cache=False)
        other._context.add_lora(lora)
        return other

    def submit(self, task: Task[T], batch: object = None) -> Pending[T]:
        """Tasks of one `batch` are run for throughput. One with none is not kept waiting by others' long prompts."""
        forking.check()
        pending = Pending(task, batch)
        self._arrivals.append(pending)
        return pending

    def cancel(self, pending: Pending[Any]) -> None:
        pending.give_up()
        self._wake()

    def _wake(self, _: object = None) -> None:
        with self._turn:
            self._turn.notify_all()

    def run(self, task: Task[T], deadline: Deadline = NO_DEADLINE) -> T:
        return self.finish(self.submit(task), deadline)

    def finish(self, pending: Pending[T], deadline: Deadline = NO_DEADLINE) -> T:
        try:
            self.wait(lambda: pending.done or pending.cancelled, deadline.left)
            if pending.done:
                return pending.result()
            if pending.cancelled:
                raise CallError("the call was cancelled")
            raise deadline.timed_out()
        finally:
            pending.give_up()

    def run_all(self, tasks: Iterable[Task[T]], timeout: float | None = None) -> Iterator[tuple[int, Pending[T]]]:
        """Each task with its index, as it ends, until `timeout`. A finished one is replaced at once."""
        end = None if timeout is None else time.monotonic() + timeout
        waiting = enumerate(tasks)
        flying: dict[int, Pending[T]] = {}
        has_more = True

        def takes_another() -> bool:
            parked = sum(1 for pending in flying.values() if pending.parked)
            return has_more and len(flying) - min(parked, _MOST_PARKED) < _LOOKAHEAD

        try:
            while True:
                while takes_another():
                    if entry := next(waiting, None):
                        flying[entry[0]] = self.submit(entry[1], waiting)
                    has_more = bool(entry)
                left = None if end is None else end - time.monotonic()
                if not flying or (left is not None and left <= 0):
                    return
                self.wait(lambda: takes_another() or any(pending.done for pending in flying.values()), left)
                for index in [index for index, pending in flying.items() if pending.done]:
                    yield index, flying.pop(index)
        finally:
            for pending in flying.values():
                pending.give_up()

    def run_each(self, tasks: Iterable[Task[T]]) -> list[T]:
        """Their results, in order."""
        return [pending.result() for _, pending in sorted(self.run_all(tasks), key=lambda ended: ended[0])]

    def wait(self, ready: Callable[[], bool], timeout: float | None = None) -> None:
        end = None if timeout is None else time.monotonic() + timeout
        while True:
            with self._turn:
                left = None if end is None else end - time.monotonic()
                self._turn.wait_for(lambda: ready() or (not self._stepping and self._has_work()), left)
                if ready() or (end is not None and time.monotonic() >= end):
                    return
                self._stepping = True
            try:
                self._step()
            except BaseException as error:
                self._abandon(error)
                if not isinstance(error, CallError):
                    raise
            finally:
                with self._turn:
                    self._stepping = False
                    self._turn.notify_all()

    def _has_work(self) -> bool:
        return bool(self._arrivals) or not all(pending.is_asleep for pending in self._active)

    def _abandon(self, cause: BaseException) -> None:
        self._scheduler.reset()
        for pending in [pending for pending in self._active if not pending.parked]:
            self._end(pending, cause if isinstance(cause, CallError) else CallError(f"interrupted by {cause!r}"))

    def _running(self, batch: object) -> list[Pending[Any]]:
        return [p for p in self._active if p.batch is batch and not (p.held or p.parked)]

    def _has_room_for(self, batch: object) -> bool:
        return len(self._running(batch)) < self._window and not self._scheduler.is_full_for(batch)

    def _begin(self) -> None:
        """A batch's tasks are begun ahead of their turn, a few at each step."""
        begun, has_room = 0, True
        for pending in self._arrivals.copy():
            if pending.batch is None:
                has_room = has_room and self._has_room_for(None)
            if pending.cancelled:
                self._arrivals.remove(pending)
            elif has_room if pending.batch is None else begun < self._window:
                self._arrivals.remove(pending)
                self._active.append(pending)
                pending.started, begun = time.perf_counter(), begun + 1
                self._resume(pending, None)

    def _release(self) -> None:
        """Attention covers every cell that any job of a step sees, so tasks on a prefix that is in use go first."""
        for batch in {pending.batch for pending in self._active if pending.held}:
            while (held := [p for p in self._active if p.batch is batch and p.held]) and self._has_room_for(batch):
                in_use = [pending.prefix for pending in self._running(batch)]
                pending = min(held, key=lambda pending: pending.prefix not in in_use)
                jobs, pending.held, pending.started = pending.held, [], time.perf_counter()
                if error := self._submit(pending, jobs):
                    self._resume(pending, error)

    def _step(self) -> None:
        for pending in [pending for pending in self._active if pending.cancelled]:
            self._end(pending, CallError("the call was cancelled"))
        ended_before = self._ended
        for pending in [pending for pending in self._active if pending.parked and pending.parked.done()]:
            pending.parked = None
            self._resume(pending, [])
        self._begin()
        self._release()
        ended = set() if self._ended > ended_before else set(self._scheduler.step())
        for pending in [pending for pending in self._active if ended.intersection(pending.runs)]:
            if error := next((run.error for run in pending.runs if run.error), None):
                self._resume(pending, error)
            elif all(run.state.result for run in pending.runs):
                self._resume(pending, [run.state.result for run in pending.runs])

    def _drop_runs(self, pending: Pending[Any]) -> None:
        for run in pending.runs:
            pending.evaluated += run.evaluated
            self._scheduler.cancel(run)
        pending.runs = []

    def _resume(self, pending: Pending[Any], outcome: Any) -> None:
        while True:
            self._drop_runs(pending)
            try:
                jobs = pending.task.throw(outcome) if isinstance(outcome, CallError) else pending.task.send(outcome)
            except StopIteration as stop:
                pending.value = stop.value
                return self._end(pending, None)
            except Exception as error:  # one task's fault is raised to its own caller alone
                return self._end(pending, error)
            if isinstance(jobs, Future):
                pending.parked = jobs
                return jobs.add_done_callback(self._wake)
            if self._holds(pending, jobs) or not (outcome := self._submit(pending, jobs)):
                return None

    def _holds(self, pending: Pending[Any], jobs: list[Job]) -> bool:
        """In a batch, a task waits its turn whenever it goes on to another kept prefix."""
        prefix = jobs[0].prefix[: max(jobs[0].keep, default=0)]
        if pending.batch is not None and (pending.prefix is None or prefix not in ([], pending.prefix)):
            pending.prefix, pending.held = prefix, jobs
            pending.seconds += time.perf_counter() - pending.started
        return bool(pending.held)

    def _submit(self, pending: Pending[Any], jobs: list[Job]) -> CallError | None:
        try:
            for job in jobs:
                pending.runs.append(self._scheduler.submit(job, pending.batch))
        except CallError as error:
            return error
        return None

    def _end(self, pending: Pending[Any], error: BaseException | None) -> None:
        self._drop_runs(pending)
        self._active.remove(pending)
        pending.task.close()
        pending.seconds += time.perf_counter() - pending.started
        pending.error, pending.done, self._ended = error, True, self._ended + 1
