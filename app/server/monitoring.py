"""A log line and Prometheus' figures for each request. Neither holds any of the users' text."""

import logging
import time
from typing import Any

import prometheus_client as prometheus
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .completion import Reply
from .service import Service

_CLIENT_LEFT = 499
_QUIET = ("/health", "/metrics")
log = logging.getLogger("gramcall")


class Monitor:
    def __init__(self, service: Service) -> None:
        self._registry = prometheus.CollectorRegistry()
        own: dict[str, Any] = {"namespace": "gramcall", "registry": self._registry}
        buckets = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
        self._requests = prometheus.Counter("requests", "Requests answered.", ["route", "code"], **own)
        self._seconds = prometheus.Histogram("request_seconds", "Time to answer.", ["route"], buckets=buckets, **own)
        self._results = prometheus.Counter("results", "Requests with tools, by outcome.", ["status"], **own)
        self._answers = prometheus.Counter("answers", "Requests with tools, by who answered.", ["by"], **own)
        self._failures = prometheus.Counter("fallback_failures", "Requests that went up in vain.", **own)
        self._tokens = prometheus.Counter("tokens", "Tokens read and written.", ["kind"], **own)
        prometheus.Gauge("requests_in_hand", "Requests being worked on.", **own).set_function(
            lambda: len(service.working)
        )

    async def metrics(self) -> Response:
        return Response(prometheus.generate_latest(self._registry), media_type=prometheus.CONTENT_TYPE_LATEST)

    def _record(self, scope: Scope, code: int, seconds: float) -> None:
        # The route's pattern, since a path is the user's text.
        route, notes = getattr(scope.get("route"), "path", "unknown"), ""
        code = scope.get("failed_with", code)
        self._requests.labels(route, code).inc()
        self._seconds.labels(route).observe(seconds)
        if isinstance(reply := scope.get("reply"), Reply):
            self._tokens.labels("prompt").inc(reply.prompt_tokens)
            self._tokens.labels("completion").inc(reply.completion_tokens)
            notes = f" tokens={reply.prompt_tokens}+{reply.completion_tokens} calls={len(reply.calls)}"
            if reply.result:
                self._results.labels(reply.result.status).inc()
                self._answers.labels(reply.result.answered_by).inc()
                if reply.result.sent_up and reply.result.answered_by == "local":
                    self._failures.inc()
                notes += f" status={reply.result.status} confidence={reply.result.confidence:.2f}"
        if route not in _QUIET:
            log.info("%s %s %s %d %.2fs%s", time.strftime("%FT%T"), scope["method"], route, code, seconds, notes)

    def watching(self, app: ASGIApp) -> ASGIApp:
        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            code, started = _CLIENT_LEFT, time.perf_counter()

            async def noting(message: Message) -> None:
                nonlocal code
                code = message.get("status", code)
                await send(message)

            try:
                await app(scope, receive, noting)
            finally:
                if scope["type"] == "http":
                    self._record(scope, code, time.perf_counter() - started)

        return watched
