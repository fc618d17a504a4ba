"""The work in hand. It is bounded and timed, and it stops when its client leaves or the server does."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from ..calling.caller import Caller, finished
from ..deadline import Deadline
from ..engine.jobs import T, Task
from ..storage.documents import parse_json
from ..storage.files import to_json
from .refusal import Refusal

Emit = Callable[[Any], None]


def json_response(data: Any, status: int = 200) -> Response:
    return Response(to_json(data), status, {"Retry-After": "1"} if status in (429, 503) else None, "application/json")


@dataclass
class Service:
    caller: Caller
    max_queue: int
    max_body: int
    timeout: float
    working: set[asyncio.Task[Any]] = field(default_factory=set)
    _stopping: bool = False

    @property
    def model(self) -> str:
        return self.caller.model

    async def body(self, request: Request) -> Any:
        data = bytearray()
        async for chunk in request.stream():
            data += chunk
            if len(data) > self.max_body:
                raise Refusal(413, f"the body is larger than the limit of {self.max_body:,} bytes", "request_too_large")
        try:
            return parse_json(data.decode(), "the body")
        except UnicodeDecodeError:
            raise Refusal(400, "the body is not UTF-8") from None

    async def prepared(self, work: Callable[[], T], deadline: Deadline | None = None) -> T:
        """Slow work outside the engine, on a thread."""
        with (deadline or Deadline(self.timeout)).watching():
            return await asyncio.to_thread(work)

    async def run(self, prepare: Callable[[], Task[T]]) -> T:
        deadline, engine = Deadline(self.timeout), self.caller.engine
        return await finished(engine, engine.submit(await self.prepared(prepare, deadline)), deadline)

    async def attend(self, request: Request, work: Callable[[Emit], Awaitable[Any]]) -> AsyncIterator[Any]:
        """What the work emits, from any thread, and at last what it returns."""
        if len(self.working) >= self.max_queue:
            raise Refusal(429, f"{self.max_queue} requests are waiting already; try again shortly", "queue_full")
        loop, pieces, end = asyncio.get_running_loop(), asyncio.Queue[Any](), object()

        def emit(piece: Any) -> None:
            if piece:
                loop.call_soon_threadsafe(pieces.put_nowait, piece)

        task = asyncio.ensure_future(work(emit))
        self.working.add(task)
        leaving = asyncio.ensure_future(request.receive())  # after the body, the only message is a disconnection
        leaving.add_done_callback(lambda _: task.cancel())
        for callback in (self.working.discard, lambda _: emit(end), lambda _: leaving.cancel()):
            task.add_done_callback(callback)
        try:
            while (piece := await pieces.get()) is not end:
                yield piece
            if task.cancelled():
                raise (
                    Refusal(503, "the server is stopping", "server_stopping") if self._stopping else ClientDisconnect()
                )
            yield task.result()
        finally:
            task.cancel()

    async def outcome(self, request: Request, work: Callable[[], Awaitable[T]]) -> T:
        (result,) = [result async for result in self.attend(request, lambda _: work())]
        return result  # type: ignore[no-any-return]

    def give_up(self) -> None:
        self._stopping = True
        for task in list(self.working):
            task.cancel()
