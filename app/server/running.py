"""Runs the server until it is told to stop."""

import asyncio
import socket

import uvicorn
from starlette.types import ASGIApp

from ..errors import InputError
from .service import Service

# Under the ten seconds that Docker waits.
_GRACE_SECONDS = 5


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket, and its address as a URL."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def run(api: ASGIApp, service: Service, listener: socket.socket) -> None:
    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            """What has not ended in time gets its protocol's error."""
            asyncio.get_running_loop().call_later(_GRACE_SECONDS, service.give_up)
            await super().shutdown(sockets)
            service.give_up()

    options = {"log_level": "warning", "lifespan": "off", "timeout_graceful_shutdown": _GRACE_SECONDS + 4}
    Server(uvicorn.Config(api, interface="asgi3", **options)).run([listener])  # type: ignore[arg-type]
