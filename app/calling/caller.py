"""The library's front door."""

import asyncio
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from ..catalog import Catalog, Definitions
from ..conversation import Request, read_locale
from ..deadline import NO_DEADLINE, Deadline
from ..engine import forking
from ..engine.engine import DEFAULT_CONTEXT, Engine, Pending
from ..engine.jobs import Sampling, T, Task, generate
from ..errors import CallTimeoutError, GramcallError, InputError
from ..teaching.example_set import NO_EXAMPLES, ExampleSet
from ..teaching.examples import Examples, read_examples
from .answering import answer, examples_for
from .dialogue import Conversation
from .fallback import Fallback
from .floors import check_floors, read_floors
from .learning import Learner
from .options import Options
from .pinning import Pins, check_pins, joined_pins, unpinned_catalog
from .replying import reply_job
from .result import Result
from .runtime import Runtime, Settings
from .several import Watch
from .trusting import borne_out

_ANSWER_TOKENS = 200


def as_catalog(functions: Definitions | None) -> Catalog:
    return functions if isinstance(functions, Catalog) else Catalog(functions or ())


async def finished(engine: Engine, pending: Pending[T], deadline: Deadline = NO_DEADLINE) -> T:
    """Await a task. It gets a thread of its own: a pool's few threads would hold finished calls back."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def wait() -> None:
        try:
            outcome.set_result(engine.finish(pending, deadline))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=wait).start()
    try:
        return await asyncio.wrap_future(outcome)
    finally:
        engine.cancel(pending)


class Caller:
    """Turns requests into calls. Safe to use from many threads, whose calls then share batches.

    The commands, the server and the agent use it too, through `prepare`, `task`, `answer` and `reply`.
    """

    # A scripted caller's values are taken as they are: an agent neither questions them nor looks them up.
    is_scripted = False

    def __init__(
        self,
        functions: Definitions | None = None,
        *,
        model: str | os.PathLike[str] | None = None,
        embedder: str | os.PathLike[str] | None = None,
        method: str = "fused",
        require_call: bool = False,
        min_confidence: float | Mapping[str, float] | None = None,
        think: bool = False,
        threads: int | None = None,
        gpu_layers: int = -1,
        context_size: int = DEFAULT_CONTEXT,
        download: bool = True,
        examples: Examples | None = None,
        locale: str | None = None,
        fallback: str | None = None,
        fallback_model: str | None = None,
        fallback_below: float = Fallback.below,
        fallback_timeout: float = Fallback.seconds,
        learn: str | os.PathLike[str] | None = None,
    ) -> None:
        forking.check()
        catalog = as_catalog(functions)
        taught = NO_EXAMPLES if examples is None else ExampleSet(read_examples(examples, catalog))
        names = [None if name is None else os.fspath(name) for name in (model, embedder)]
        runtime = Runtime(Settings(names[0], names[1], method, threads, gpu_layers, context_size, download))
        general, floors = read_floors(min_confidence)
        check_floors(floors, catalog)
        options = Options(False, require_call, general, think, taught, read_locale(locale), floors=floors)
        if fallback:
            above = Fallback(fallback, fallback_model, fallback_below, fallback_timeout)
            options = replace(options, fallback=above, learner=Learner(Path(learn), catalog) if learn else None)
        elif learn or fallback_model:
            raise InputError("learn and fallback_model need a fallback")
        self._start(runtime, catalog, options)

    @classmethod
    def on(cls, runtime: Runtime, catalog: Catalog | None = None, options: Options | None = None) -> Self:
        """A Caller from parts that are made already."""
        caller = cls.__new__(cls)
        caller._start(runtime, catalog or Catalog(), options or Options())
        return caller

    def _start(self, runtime: Runtime, catalog: Catalog, options: Options) -> None:
        self._runtime: Runtime | None = runtime
        self.catalog, self.options, self._teaching = catalog, options, threading.Lock()
        if options.think and not runtime.dialect.thinking:
            raise InputError(f"{runtime.located.name} was not trained to think; that needs a Qwen3 model")
        # Loaded now, so that a model or a profile that cannot be used is an error of the Caller and not of a call.
        self.model, _ = runtime.located.name, (runtime.dialect, runtime.profile)
        if options.fallback:
            options.fallback.remote  # noqa: B018  (its library loads slowly, which would hold up the engine)
        self.prepare(catalog)

    @property
    def runtime(self) -> Runtime:
        """The loaded model, with its dialect, profile and indexes."""
        if not (runtime := self._runtime):
            raise GramcallError("this Caller is closed")
        forking.check()
        return runtime

    @property
    def engine(self) -> Engine:
        """What runs a `task`."""
        return self.runtime.engine

    @property
    def converses(self) -> bool:
        """Whether the model was trained to use tools over several turns, and to answer in words after them."""
        return self.runtime.dialect.converses and not self.runtime.toolgen

    def prepare(
        self, catalog: Catalog, texts: Sequence[str] = (), requests: int = 1, pinned: Pins | None = None
    ) -> None:
        """Index a catalogue for these texts now, since inside a task it would hold up every other."""
        options = self._options(pinned=pinned)
        catalog = unpinned_catalog(catalog, options.pinned)
        for index in {self.runtime.index(catalog, text) for text in ("", *texts)} if catalog else ():
            index.expect(requests)
            if (examples := examples_for(catalog, options)) and index.embedder:
                examples.vectors(index.embedder)

    def _options(self, pinned: Pins | None = None, **changes: Any) -> Options:
        return replace(self.options, pinned=joined_pins(self.options.pinned, pinned or {}), **changes)

    def task(self, request: Request, catalog: Catalog, watch: Watch = lambda _: None, **changes: Any) -> Task[Result]:
        """One request as a task for the engine. `changes` are to this Caller's `options`, for this request."""
        return answer(self.runtime, request, catalog, self._options(**changes), watch)

    def _tasks(
        self, requests: list[Request], functions: Definitions | None, pinned: Pins | None = None, **changes: Any
    ) -> list[Task[Result]]:
        catalog = self.catalog if functions is None else as_catalog(functions)
        if functions is None and not catalog:
            raise InputError("there are no functions; give them to Caller(…) or to this call")
        pinned = check_pins(pinned, catalog)
        self.prepare(catalog, [request.text for request in requests], len(requests), pinned)
        return [self.task(request, catalog, pinned=pinned, **changes) for request in requests]

    def answer(
        self, request: Request, functions: Definitions | None, timeout: float | None = None, **changes: Any
    ) -> Result:
        """`task`, run to its end."""
        engine, deadline = self.engine, Deadline(timeout)
        with deadline.watching():
            (task,) = self._tasks([request], functions, deadline=deadline, **changes)
        return engine.run(task, deadline)

    def reply(self, request: Request, catalog: Catalog) -> str:
        """The model's words, where there is no call to make; or a tool's result, if they may contradict it."""
        job = self.engine.run(reply_job(self.runtime, request, catalog, _ANSWER_TOKENS, Sampling()))
        return borne_out(self.engine.run(self.runtime.in_words(generate(job))).text.strip(), request)

    def call(
        self,
        text: str,
        *,
        functions: Definitions | None = None,
        context: str | None = None,
        history: Sequence[Any] | None = None,
        now: datetime | str | None = None,
        multi: bool = False,
        pinned: Pins | None = None,
        timeout: float | None = None,
    ) -> Result:
        """Raises CallError where no result could be had, and CallTimeoutError after `timeout` seconds."""
        return self.answer(Request.read(text, context, history, now), functions, timeout, multi=multi, pinned=pinned)

    async def acall(
        self,
        text: str,
        *,
        functions: Definitions | None = None,
        context: str | None = None,
        history: Sequence[Any] | None = None,
        now: datetime | str | None = None,
        multi: bool = False,
        pinned: Pins | None = None,
        timeout: float | None = None,
    ) -> Result:
        """`call` for asyncio. Cancelling it stops the work."""
        engine, request, deadline = self.engine, Request.read(text, context, history, now), Deadline(timeout)
        with deadline.watching():
            (task,) = await asyncio.to_thread(self._tasks, [request], functions, pinned, multi=multi, deadline=deadline)
        return await finished(engine, engine.submit(task), deadline)

    def call_many(
        self,
        texts: Iterable[str],
        *,
        functions: Definitions | None = None,
        context: str | None = None,
        now: datetime | str | None = None,
        multi: bool = False,
        pinned: Pins | None = None,
        timeout: float | None = None,
    ) -> list[Result]:
        """A result for each text, in order. One that fails, or outlasts `timeout` for them all, is "failed"."""
        if isinstance(texts, str):
            raise InputError("call_many takes a list of requests; for one, use call")
        engine, deadline = self.engine, Deadline(timeout)
        requests = [Request.read(text, context, None, now) for text in texts]
        results = [Result(prompt=r.text, status="failed", reason=f"no answer within {timeout} s") for r in requests]
        try:
            with deadline.watching():
                tasks = self._tasks(requests, functions, pinned, multi=multi, deadline=deadline) if requests else []
        except CallTimeoutError:
            return results
        for index, pending in engine.run_all(tasks, deadline.left):
            reason = str(pending.error) if isinstance(pending.error, GramcallError) else repr(pending.error)
            results[index] = replace(results[index], reason=reason) if pending.error else pending.value
        return results

    def conversation(
        self,
        *,
        functions: Definitions | None = None,
        context: str | None = None,
        history: Sequence[Any] | None = None,
        now: datetime | str | None = None,
        multi: bool = False,
        pinned: Pins | None = None,
    ) -> Conversation:
        """Calls that remember the turns before them."""
        catalog = self.catalog if functions is None else as_catalog(functions)
        return Conversation(self, catalog, Request.read("", context, history, now), multi, check_pins(pinned, catalog))

    def teach(self, prompt: str, name: str | None, parameters: Mapping[str, Any] | None = None) -> None:
        """Add an example, which counts from the next call on. With no name, it teaches declining."""
        added = read_examples([{"prompt": prompt, "name": name, "parameters": dict(parameters or {})}], self.catalog)
        with self._teaching:
            self.options = replace(self.options, examples=ExampleSet([*self.options.examples.examples, *added]))

    def close(self) -> None:
        """The model is freed once no other Caller uses it and calls in flight have ended."""
        self._runtime = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()
