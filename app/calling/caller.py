"""The library's front door."""

import asyncio
import logging
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime
from types import TracebackType
from typing import Any, Self

from ..catalog import Catalog, Definitions
from ..conversation import Request
from ..engine import forking
from ..engine.engine import DEFAULT_CONTEXT, Engine, Pending
from ..engine.jobs import Sampling, T, Task, generate
from ..errors import CallTimeoutError, GramcallError, InputError
from ..patience import ENDLESS, Patience
from ..strategies.strategy import Options
from ..teaching.examples import Examples, read_examples
from ..teaching.lessons import NO_LESSONS, Lessons
from .dialogue import Conversation
from .pipeline import Pipeline
from .replying import reply_job
from .result import Result
from .runtime import Runtime, Settings

_ANSWER_TOKENS = 200


def as_catalog(functions: Definitions | None) -> Catalog:
    return functions if isinstance(functions, Catalog) else Catalog(functions or ())


async def finished(engine: Engine, pending: Pending[T], patience: Patience = ENDLESS) -> T:
    """Await a task. It gets a thread of its own: a pool's few threads would hold finished calls back."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def wait() -> None:
        try:
            outcome.set_result(engine.finish(pending, patience))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=wait).start()
    try:
        return await asyncio.wrap_future(outcome)
    finally:
        engine.cancel(pending)


class Caller:
    """Turns requests into calls. Safe to use from many threads, whose calls then share batches."""

    # An agent may question this caller's values, and look them up.
    _looks_up = True

    def __init__(
        self,
        functions: Definitions | None = None,
        *,
        model: str | os.PathLike[str] | None = None,
        embedder: str | os.PathLike[str] | None = None,
        method: str = "fused",
        require_call: bool = False,
        min_confidence: float | None = None,
        think: bool = False,
        threads: int | None = None,
        gpu_layers: int = -1,
        context_size: int = DEFAULT_CONTEXT,
        download: bool = True,
        examples: Examples | None = None,
    ) -> None:
        forking.check()
        self.catalog = as_catalog(functions)
        lessons = NO_LESSONS if examples is None else Lessons(read_examples(examples, self.catalog))
        self._options = Options(require_call=require_call, min_confidence=min_confidence, think=think, lessons=lessons)
        self._teaching = threading.Lock()
        names = [None if name is None else os.fspath(name) for name in (model, embedder)]
        runtime = Runtime(Settings(names[0], names[1], method, threads, gpu_layers, context_size, download))
        self._pipeline: Pipeline | None = Pipeline(runtime)
        self._pipeline.prepare(self.catalog, self._options)
        if other := self._pipeline.borrowed_fit:
            logging.getLogger("gramcall").info(
                "This model has no fit of its own; confidence is as fitted on %s.", other
            )
        self.model = runtime.located.name

    @property
    def _open(self) -> Pipeline:
        if not (pipeline := self._pipeline):
            raise GramcallError("this Caller is closed")
        forking.check()
        return pipeline

    def _tasks(self, requests: list[Request], functions: Definitions | None, multi: bool) -> list[Task[Result]]:
        pipeline, catalog = self._open, self.catalog if functions is None else as_catalog(functions)
        if functions is None and not catalog:
            raise InputError("there are no functions; give them to Caller(…) or to this call")
        options = replace(self._options, multi=multi)
        pipeline.prepare(catalog, options, [request.text for request in requests], len(requests))
        return [pipeline.answer(request, catalog, options) for request in requests]

    def _answer(self, request: Request, functions: Definitions | None, multi: bool, timeout: float | None) -> Result:
        engine, patience = self._open.engine, Patience(timeout)
        with patience.watching():
            (task,) = self._tasks([request], functions, multi)
        return engine.run(task, patience)

    def call(
        self,
        text: str,
        *,
        functions: Definitions | None = None,
        context: str | None = None,
        history: Sequence[Any] | None = None,
        now: datetime | str | None = None,
        multi: bool = False,
        timeout: float | None = None,
    ) -> Result:
        """Raises CallError where no result could be had, and CallTimeoutError after `timeout` seconds."""
        return self._answer(Request.read(text, context, history, now), functions, multi, timeout)

    async def acall(
        self,
        text: str,
        *,
        functions: Definitions | None = None,
        context: str | None = None,
        history: Sequence[Any] | None = None,
        now: datetime | str | None = None,
        multi: bool = False,
        timeout: float | None = None,
    ) -> Result:
        """`call` for asyncio. Cancelling it stops the work."""
        engine, request, patience = self._open.engine, Request.read(text, context, history, now), Patience(timeout)
        with patience.watching():
            (task,) = await asyncio.to_thread(self._tasks, [request], functions, multi)
        return await finished(engine, engine.submit(task), patience)

    def call_many(
        self,
        texts: Iterable[str],
        *,
        functions: Definitions | None = None,
        context: str | None = None,
        now: datetime | str | None = None,
        multi: bool = False,
        timeout: float | None = None,
    ) -> list[Result]:
        """A result for each text, in order. One that fails, or outlasts `timeout` for them all, is "failed"."""
        if isinstance(texts, str):
            raise InputError("call_many takes a list of requests; for one, use call")
        engine, patience = self._open.engine, Patience(timeout)
        requests = [Request.read(text, context, None, now) for text in texts]
        results = [Result(prompt=r.text, status="failed", reason=f"no answer within {timeout} s") for r in requests]
        try:
            with patience.watching():
                tasks = self._tasks(requests, functions, multi) if requests else []
        except CallTimeoutError:
            return results
        for index, pending in engine.run_all(tasks, patience.left):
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
    ) -> Conversation:
        """Calls that remember the turns before them."""
        catalog = self.catalog if functions is None else as_catalog(functions)
        return Conversation(self, catalog, Request.read("", context, history, now), multi)

    def teach(self, prompt: str, name: str | None, parameters: Mapping[str, Any] | None = None) -> None:
        """Add an example, which counts from the next call on. With no name, it teaches declining."""
        added = read_examples([{"prompt": prompt, "name": name, "parameters": dict(parameters or {})}], self.catalog)
        with self._teaching:
            self._options = replace(self._options, lessons=Lessons([*self._options.lessons.examples, *added]))

    @property
    def _converses(self) -> bool:
        return self._open.strategy.converses

    def _step(self, request: Request, catalog: Catalog, must_call: bool) -> Result:
        """The next call of a task that may be under way."""
        pipeline, options = self._open, replace(self._options, require_call=must_call, multi=not must_call)
        return pipeline.engine.run(pipeline.answer(request, catalog, options))

    def _say(self, request: Request, catalog: Catalog) -> str:
        pipeline = self._open
        job = pipeline.engine.run(reply_job(pipeline, request, catalog, _ANSWER_TOKENS, Sampling()))
        return pipeline.engine.run(generate(job)).text.strip()

    def close(self) -> None:
        """The model is freed once no other Caller uses it and calls in flight have ended."""
        self._pipeline = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()
