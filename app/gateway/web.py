"""Streamable HTTP, under the guards of `app serve`."""

import socket

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_REQUEST
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ..server.guards import Guards
from ..server.refusal import Refusal

PATH = "/mcp"
_GRACE_SECONDS = 5


class _Guarded:
    def __init__(self, app: ASGIApp, guards: Guards, max_queue: int) -> None:
        self._app, self._guards, self._max_queue, self._in_hand = app, guards, max_queue, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        try:
            self._guards.check_client(Request(scope))
            if self._in_hand >= self._max_queue:
                raise Refusal(429, f"{self._max_queue} requests are waiting already; try again shortly")
        except Refusal as refusal:
            body = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": refusal.message}}
            headers = {"Retry-After": "1"} if refusal.status == 429 else None
            await JSONResponse(body, refusal.status, headers)(scope, receive, send)
            return
        self._in_hand += 1
        try:
            await self._app(scope, receive, send)
        finally:
            self._in_hand -= 1


def create_app(server: Server[None], guards: Guards, max_queue: int, max_body: int) -> ASGIApp:
    endpoint = server.streamable_http_app(
        streamable_http_path=PATH,
        stateless_http=True,
        max_request_body_size=max_body,
        # `guards` checks the Host and the Origin. The SDK's check would also refuse the origins that were named.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    app = _Guarded(endpoint, guards, max_queue)
    if guards.origins:
        return CORSMiddleware(app, allow_origins=list(guards.origins), allow_methods=["*"], allow_headers=["*"])
    return app


def serve_http(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app, interface="asgi3", lifespan="on", ws="none", log_level="warning", timeout_graceful_shutdown=_GRACE_SECONDS
    )
    uvicorn.Server(config).run([listener])
