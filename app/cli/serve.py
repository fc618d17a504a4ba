import socket
from typing import Annotated

import typer

from ..errors import InputError
from . import flags
from .terminal import require, say


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    api_key: Annotated[str | None, typer.Option(envvar="APP_API_KEY", help="Clients must send this key.")] = None,
    max_queue: Annotated[int, typer.Option(min=1, help="Requests in hand; more get 429.")] = 64,
    max_body: Annotated[int, typer.Option(min=1, help="Bytes in a request; more get 413.")] = 4 * 2**20,
    examples: flags.Examples = None,
    min_confidence: flags.MinConfidence = None,
    model: flags.Model = None,
    embedder: flags.Embedder = None,
    method: flags.Method = "fused",
    threads: flags.Threads = None,
    gpu_layers: flags.GpuLayers = -1,
    context_size: flags.ContextSize = flags.CONTEXT_SIZE,
) -> None:
    """Serve OpenAI's chat completions API."""
    require("server", "fastapi", "uvicorn")
    import uvicorn

    from ..calling.runtime import Settings
    from ..server.api import create_api
    from ..strategies.strategy import Options

    options = Options(min_confidence=min_confidence, lessons=flags.load_lessons(examples, None))
    pipeline = flags.start_pipeline(Settings(model, embedder, method, threads, gpu_layers, context_size))
    if method != "bm25":
        pipeline.runtime.embedder.embed(["ready"])
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    if not api_key and host not in ("127.0.0.1", "::1", "localhost"):
        say("warning: whoever can reach this address can use the model; set --api-key")
    say(f"Listening on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/v1")
    api = create_api(pipeline, options, api_key, max_queue, max_body)
    uvicorn.Server(uvicorn.Config(api, log_level="warning", timeout_graceful_shutdown=5)).run([listener])
