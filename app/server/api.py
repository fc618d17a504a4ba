"""The routes, and the guards before them."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..calling.caller import finished
from ..calling.pipeline import Pipeline
from ..storage.documents import parse_json
from ..storage.files import to_json
from ..strategies.strategy import Options
from .completing import Reply, complete
from .protocol import Body, Completion, read_completion
from .responses import Envelope, Refusal, event

_CLIENT_LEFT = 499


def _json(data: Any, status: int = 200) -> Response:
    return Response(to_json(data), status, {"Retry-After": "1"} if status == 429 else None, "application/json")


class Service:
    def __init__(
        self, pipeline: Pipeline, options: Options, api_key: str | None, max_queue: int, max_body: int
    ) -> None:
        self.pipeline, self.model, self.started = pipeline, pipeline.runtime.located.name, int(time.time())
        self._api_key, self._max_queue, self._max_body = api_key, max_queue, max_body
        self._options = options
        self._working: set[asyncio.Task[Reply]] = set()

    def _authorise(self, request: Request) -> None:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if self._api_key and not (
            scheme.lower() == "bearer" and secrets.compare_digest(key.encode(), self._api_key.encode())
        ):
            raise Refusal(401, "the API key is missing or wrong", "invalid_api_key")

    async def health(self) -> Response:
        return _json({"status": "ok", "model": self.model, "requests": len(self._working)})

    async def models(self, request: Request) -> Response:
        self._authorise(request)
        model = {"id": self.model, "object": "model", "created": self.started, "owned_by": "gramcall"}
        return _json({"object": "list", "data": [model]})

    async def _body(self, request: Request) -> Body:
        data = bytearray()
        async for chunk in request.stream():
            data += chunk
            if len(data) > self._max_body:
                raise Refusal(
                    413, f"the body is larger than the limit of {self._max_body:,} bytes", "request_too_large"
                )
        try:
            return Body.model_validate(parse_json(data.decode(), "the body"))
        except UnicodeDecodeError:
            raise Refusal(400, "the body is not UTF-8") from None
        except ValidationError as error:
            problem = error.errors()[0]
            parameter = str(problem["loc"][0]) if problem["loc"] else None
            raise Refusal(400, f"{parameter or 'the body'}: {problem['msg']}", parameter=parameter) from error

    def _prepare(self, body: Body) -> Completion:
        completion = read_completion(body)
        self.pipeline.prepare(completion.catalog, Options())
        return completion

    async def _work(self, body: Body, on_text: Callable[[str], None]) -> Reply:
        completion, engine = await asyncio.to_thread(self._prepare, body), self.pipeline.engine
        return await finished(engine, engine.submit(complete(self.pipeline, completion, self._options, on_text)))

    async def completions(self, request: Request) -> Response:
        try:
            self._authorise(request)
            return await self._complete(request, await self._body(request))
        except ClientDisconnect:
            return Response(status_code=_CLIENT_LEFT)
        except Exception as error:
            raise Refusal.of(error) from error

    async def _complete(self, request: Request, body: Body) -> Response:
        if len(self._working) >= self._max_queue:
            raise Refusal(429, f"{self._max_queue} requests are waiting already; try again shortly", "queue_full")
        loop = asyncio.get_running_loop()
        pieces: asyncio.Queue[str | None] = asyncio.Queue()

        def on_text(text: str) -> None:
            if text and body.stream:
                loop.call_soon_threadsafe(pieces.put_nowait, text)

        work = asyncio.create_task(self._work(body, on_text))
        self._working.add(work)
        leaving = asyncio.ensure_future(request.receive())  # after the body, the only message is a disconnection
        leaving.add_done_callback(lambda _: work.cancel())
        for callback in (self._working.discard, lambda _: pieces.put_nowait(None), lambda _: leaving.cancel()):
            work.add_done_callback(callback)
        # Nothing is sent before the first text, so that an early error still has its status.
        first, envelope = await pieces.get(), Envelope(self.model)
        if first is None:
            if work.cancelled():
                raise ClientDisconnect
            reply = work.result()
            if not body.stream:
                return _json(envelope.whole(reply))

        async def events() -> AsyncIterator[str]:
            try:
                yield envelope.delta({"role": "assistant", "content": None if first is None else ""})
                piece = first
                while piece is not None:
                    yield envelope.delta({"content": piece})
                    piece = await pieces.get()
                if not work.cancelled():
                    for line in envelope.ending(
                        work.result(), bool(body.stream_options and body.stream_options.include_usage)
                    ):
                        yield line
            except Exception as error:
                yield event(Refusal.of(error).body)
            finally:
                work.cancel()
            yield "data: [DONE]\n\n"

        return StreamingResponse(events(), media_type="text/event-stream", headers={"Cache-Control": "no-cache"})


def create_api(pipeline: Pipeline, options: Options, api_key: str | None, max_queue: int, max_body: int) -> FastAPI:
    service = Service(pipeline, options, api_key, max_queue, max_body)
    api = FastAPI(title="gramcall", openapi_url=None)
    api.get("/health")(service.health)
    api.get("/v1/models")(service.models)
    api.post("/v1/chat/completions")(service.completions)

    async def refuse(_: Request, error: Exception) -> Response:
        refusal = Refusal(error.status_code, error.detail) if isinstance(error, HTTPException) else Refusal.of(error)
        return _json(refusal.body, refusal.status)

    for kind in (Refusal, HTTPException):
        api.add_exception_handler(kind, refuse)
    return api
