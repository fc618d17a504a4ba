"""Servers on a thread of this process, on a free loopback port."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

import uvicorn

from gramcall.server.api import create_api
from gramcall.server.guards import Guards
from gramcall.server.playground.notebook import Notebook
from gramcall.server.playground.routes import opening_functions, playground_routes
from gramcall.server.running import listen
from gramcall.server.service import Service
from gramcall.strategies.strategy import Options


@contextmanager
def on_a_thread(api):
    (listener, url), server = (
        listen("127.0.0.1", 0),
        uvicorn.Server(uvicorn.Config(api, log_level="error", lifespan="off")),
    )
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


@contextmanager
def in_process(pipeline, examples=(), timeout=60, **guarding):
    guards, notebook = Guards(**guarding), Notebook(list(examples))
    service = Service(pipeline, Options(lessons=notebook.lessons), 8, 2**20, timeout)
    with on_a_thread(
        create_api(service, guards, playground_routes(service, guards, notebook, opening_functions(None)))
    ) as url:
        yield SimpleNamespace(url=url, service=service)
