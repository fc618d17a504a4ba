import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from . import flags
from .terminal import brief, require, say
from .unattended import NOT_GIVEN, Unattended, with_unattended

if TYPE_CHECKING:
    from ..server.guards import Guards

LOOPBACK = ("127.0.0.1", "::1", "localhost")
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
ApiKey = Annotated[str | None, typer.Option(envvar="APP_API_KEY", help="Clients must send this key.")]
MaxQueue = Annotated[int, typer.Option(min=1, help="Requests in hand; more get 429.")]
MaxBody = Annotated[int, typer.Option(min=1, help="Bytes in a request; more get 413.")]
MAX_QUEUE, MAX_BODY = 64, 4 * 2**20


def guards_for(api_key: str | None, origins: list[str] | None, host: str, other_hosts: list[str] | None) -> "Guards":
    from ..server.guards import Guards

    return Guards(api_key, [origin.rstrip("/") for origin in origins or ()], [host, *(other_hosts or ())])


def _prepare_examples(paths: list[Path], functions: list[Path] | None) -> None:
    """The last file takes the playground's corrections, so it may be new."""
    from ..storage.documents import LINES_SUFFIXES
    from ..teaching.collecting import check_collection
    from ..teaching.examples import check_against

    if paths and not (last := paths[-1]).exists() and last.suffix.lower() in LINES_SUFFIXES:
        check_collection(last, functions or [])
        last.touch()
        say(f"Created {last} for examples")
    if paths and functions:
        catalog = flags.load_catalog(functions)
        for path in paths:
            if others := check_against(path, catalog):
                names = brief(", ".join(sorted(others)), 200)
                say(f"{path}: the examples of {names} count only where a request brings that tool; -f does not have it")


@with_unattended
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    api_key: ApiKey = None,
    max_queue: MaxQueue = MAX_QUEUE,
    max_body: MaxBody = MAX_BODY,
    timeout: Annotated[float, typer.Option(min=0.001, help="Seconds that a request may take; then 504.")] = 600,
    cors_origin: Annotated[
        list[str] | None, typer.Option(metavar="ORIGIN", help="A site whose pages may use the API. May repeat.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that the playground is opened by.")
    ] = None,
    playground: Annotated[bool, typer.Option(help="Serve the playground at /.")] = True,
    browser: Annotated[bool, typer.Option(help="Open the playground.")] = False,
    functions: Annotated[
        list[Path] | None, typer.Option("-f", "--functions", help="Definitions for the playground to open on.")
    ] = None,
    examples: flags.Examples = None,
    unattended: Unattended = NOT_GIVEN,
    locale: flags.Locale = None,
    model: flags.Model = None,
    embedder: flags.Embedder = None,
    method: flags.Method = "fused",
    threads: flags.Threads = None,
    gpu_layers: flags.GpuLayers = -1,
    context_size: flags.ContextSize = flags.CONTEXT_SIZE,
) -> None:
    """Serve OpenAI's, Anthropic's and Ollama's chat APIs, and the playground."""
    require("server", "fastapi", "uvicorn")
    from ..calling.options import Options
    from ..calling.runtime import Settings
    from ..server import running
    from ..server.api import create_api
    from ..server.playground.notebook import Notebook
    from ..server.playground.routes import opening_functions, playground_routes
    from ..server.service import Service

    is_exposed = not api_key and host not in LOOPBACK
    functions = flags.definition_paths(functions, model)
    opening = opening_functions(functions)
    _prepare_examples(examples or [], functions)
    notebook = Notebook(examples or [], read_only=is_exposed)
    options = unattended.added_to(Options(examples=notebook.examples, locale=locale), files=functions or ())
    caller = flags.start_caller(Settings(model, embedder, method, threads, gpu_layers, context_size), None, options)
    if method != "bm25":
        caller.runtime.embedder.embed(["ready"])
    service = Service(caller, max_queue, max_body, timeout)
    guards = guards_for(api_key, cors_origin, host, allow_host)
    pages: list[Any] = [playground_routes(service, guards, notebook, opening)] if playground else []
    api, (listener, url) = create_api(service, guards, *pages), running.listen(host, port)
    if is_exposed:
        say("warning: whoever can reach this address can use the model; set --api-key")
    say(f"Listening on {url}/v1" + (f"\nServing the playground at {url}/" if playground else ""))
    if browser and playground:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()  # a text browser would block
    running.run(api, service, listener)


def play(
    functions: flags.Functions = None,
    examples: Annotated[Path | None, typer.Option(help="A .jsonl file that corrections are saved to.")] = None,
    port: Port = 8000,
    api_key: ApiKey = None,
    browser: Annotated[bool, typer.Option(help="Open it.")] = True,
    model: flags.Model = None,
    threads: flags.Threads = None,
) -> None:
    """Try requests in the browser, see why each call was made, and correct it."""
    files = [examples] if examples else None
    if examples:
        from ..teaching.collecting import check_collection

        check_collection(examples, functions or [])
    serve(
        port=port, api_key=api_key, browser=browser, functions=functions, examples=files, model=model, threads=threads
    )
