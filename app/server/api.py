"""The API's routes."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from ..calling.pinning import check_pins
from ..deadline import Deadline
from ..engine.jobs import Task
from ..errors import GramcallError, InputError
from ..storage.documents import check_plain
from .completing import complete
from .completion import Reply
from .guards import Guards
from .monitoring import Monitor
from .overflow import within_context
from .protocols import ollama
from .protocols.chat import Chat
from .protocols.exchange import Exchange, openai_error
from .protocols.messages import Messages, anthropic_error, count_tokens
from .protocols.responses import Responses
from .protocols.stored import Stored
from .refusal import Refusal
from .service import Emit, Service, json_response

_CLIENT_LEFT = 499


async def _body(service: Service, request: Request) -> Any:
    """Python's parser lets NaN and 1e999 through, and a reply that echoed them would not be JSON."""
    body = await service.body(request)
    for name, value in body.items() if isinstance(body, dict) else ():
        check_plain(value, name[:60])
    return body


def _pins(body: dict[str, Any]) -> Any:
    """From the `gramcall` field, which is the same in every protocol."""
    own = {} if body.get("gramcall") is None else body["gramcall"]
    if not isinstance(own, dict) or own.keys() - {"pinned"}:
        raise InputError('gramcall: expected an object with only "pinned"')
    return own.get("pinned")


async def _answer(service: Service, exchange: Exchange, pinned: Any, request: Request) -> Response:
    if ready := exchange.at_once():
        return json_response(ready)

    def task(emit: Emit) -> Task[Reply]:
        deadline, completion, caller = Deadline(service.timeout), exchange.read(), service.caller
        completion = replace(completion, pinned=check_pins(pinned, completion.tools), deadline=deadline)
        answer = partial(complete, caller, on_text=emit if exchange.streams else lambda _: None)
        work = within_context(completion, caller.runtime.dialect, caller.engine.context_size, answer)
        caller.prepare(completion.catalog, [completion.request.text], pinned=completion.pinned)
        return work

    parts = service.attend(request, lambda emit: service.run(partial(task, emit)))
    # Nothing is sent before the first text, so that an early error still has its status.
    first = request.scope["reply"] = await anext(parts)
    if not exchange.streams:
        return json_response(exchange.whole(first))

    async def stream() -> AsyncIterator[str]:
        try:
            yield "".join(exchange.opening())
            part = first
            while not isinstance(part, Reply):
                yield "".join(exchange.text(part))
                part = request.scope["reply"] = await anext(parts)
            yield "".join(exchange.ending(part))
        except Exception as error:
            request.scope["failed_with"] = (
                _CLIENT_LEFT if isinstance(error, ClientDisconnect) else Refusal.of(error).status
            )
            yield "".join(exchange.failure(Refusal.of(error)))

    return StreamingResponse(stream(), media_type=exchange.media_type, headers={"Cache-Control": "no-cache"})


def _routes(service: Service, guards: Guards, monitor: Monitor) -> APIRouter:
    router, stored, started = APIRouter(dependencies=[Depends(guards.check_client)]), Stored(), int(time.time())
    model = {"id": service.model, "object": "model", "created": started, "owned_by": "gramcall"}

    def speaking(protocol: Callable[[Any, str], Exchange]) -> Callable[[Request], Awaitable[Response]]:
        async def route(request: Request) -> Response:
            try:
                body = await _body(service, request)
                return await _answer(service, protocol(body, service.model), _pins(body), request)
            except ClientDisconnect:
                raise
            except Exception as error:  # even a fault of ours reaches the client in its protocol's shape
                raise Refusal.of(error) from error

        return route

    def giving(data: Any) -> Callable[[], Awaitable[Response]]:
        async def route() -> Response:
            return json_response(data)

        return route

    async def stored_response(name: str, request: Request) -> Response:
        response = stored.get(name)["response"]
        if request.method == "DELETE":
            stored.remove(name)
            response = {"id": name, "object": "response", "deleted": True}
        return json_response(response)

    async def counted(request: Request) -> Response:
        count = partial(count_tokens, await _body(service, request), service.caller.runtime.dialect)
        return json_response(await service.outcome(request, partial(service.prepared, count)))

    router.post("/v1/chat/completions")(speaking(Chat))
    router.post("/v1/responses")(speaking(partial(Responses, stored=stored)))
    router.api_route("/v1/responses/{name}", methods=["GET", "DELETE"])(stored_response)
    router.post("/v1/messages")(speaking(Messages))
    router.post("/v1/messages/count_tokens")(counted)
    router.get("/v1/models")(giving({"object": "list", "data": [model]}))
    router.get("/v1/models/{name:path}")(giving(model))
    router.post("/api/chat")(speaking(ollama.Ollama))
    router.get("/api/tags")(giving({"models": [ollama.description(service.caller.runtime)]}))
    router.get("/api/ps")(giving({"models": [ollama.running(service.caller.runtime)]}))
    router.post("/api/show")(giving(ollama.description(service.caller.runtime)))
    router.get("/api/version")(giving({"version": ollama.VERSION}))
    router.get("/metrics")(monitor.metrics)
    return router


def create_api(service: Service, guards: Guards, *more: APIRouter) -> ASGIApp:
    api, monitor = FastAPI(title="gramcall", openapi_url=None), Monitor(service)
    routes = _routes(service, guards, monitor)
    known = [f"{'/'.join(sorted(getattr(r, 'methods', ())))} {getattr(r, 'path_format', '')}" for r in routes.routes]

    @api.get("/health")
    async def health() -> Response:
        return json_response({"status": "ok", "model": service.model, "requests": len(service.working)})

    async def refuse(request: Request, error: Exception) -> Response:
        refusal, path = Refusal.of(error), request.url.path
        if isinstance(error, HTTPException) and refusal.status in (404, 405):
            refusal.message = f"there is no such route; there are {', '.join(known)} and GET /health"
        if isinstance(error, ClientDisconnect):
            return Response(status_code=_CLIENT_LEFT)
        is_anthropic = path.startswith("/v1/messages") or "anthropic-version" in request.headers
        shape = ollama.ollama_error if path.startswith("/api/") else anthropic_error if is_anthropic else openai_error
        return json_response(shape(refusal), refusal.status)

    for router in (routes, *more):
        api.include_router(router)
    for kind in (Refusal, HTTPException, ClientDisconnect, GramcallError, ValidationError):
        api.add_exception_handler(kind, refuse)
    if guards.origins:
        api.add_middleware(CORSMiddleware, allow_origins=list(guards.origins), allow_methods=["*"], allow_headers=["*"])
    return monitor.watching(api)
