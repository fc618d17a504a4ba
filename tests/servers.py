"""Servers on a thread of this process, on a free loopback port."""

import json
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import uvicorn

from gramcall.server.api import create_api
from gramcall.server.guards import Guards
from gramcall.server.playground.notebook import Notebook
from gramcall.server.playground.routes import opening_functions, playground_routes
from gramcall.server.running import listen
from gramcall.server.service import Service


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
def in_process(caller, examples=(), timeout=60, **guarding):
    guards, notebook = Guards(**guarding), Notebook(list(examples))
    caller.options = replace(caller.options, examples=notebook.examples)
    service = Service(caller, 8, 2**20, timeout)
    with on_a_thread(
        create_api(service, guards, playground_routes(service, guards, notebook, opening_functions(None)))
    ) as url:
        yield SimpleNamespace(url=url, service=service)


@contextmanager
def teacher(reply):
    """Yields the flags for a teacher that answers each question with the list that `reply` gives."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][0]["content"]
            content = f"```{json.dumps(reply(question))}```"
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield ["--teacher", f"http://127.0.0.1:{server.server_port}/v1", "--teacher-model", "large"]
        finally:
            server.shutdown()
