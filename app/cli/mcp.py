from functools import partial
from typing import Annotated

import typer

from ..errors import InputError
from . import flags, sources
from .serve import LOOPBACK, MAX_BODY, MAX_QUEUE, ApiKey, Host, MaxBody, MaxQueue, guards_for
from .terminal import require, say


def mcp(
    tools: sources.Tools = None,
    mcp: sources.Mcp = None,
    openapi: sources.OpenApi = None,
    base_url: sources.BaseUrl = None,
    header: sources.Header = None,
    only: sources.Only = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Serve only the tools that are declared so.")] = False,
    tool_timeout: Annotated[float, typer.Option(min=0.01, help="Seconds that one tool may take.")] = 60,
    timeout: Annotated[float, typer.Option(min=0.001, help="Seconds that a search or a draft may take.")] = 600,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Speak streamable HTTP, not stdio. 0 takes any free port.")
    ] = None,
    host: Host = "127.0.0.1",
    api_key: ApiKey = None,
    max_queue: MaxQueue = MAX_QUEUE,
    max_body: MaxBody = MAX_BODY,
    cors_origin: Annotated[
        list[str] | None, typer.Option(metavar="ORIGIN", help="A site whose pages may use the server. May repeat.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that the server's own pages have.")
    ] = None,
    examples: flags.Examples = None,
    min_confidence: flags.MinConfidence = None,
    locale: flags.Locale = None,
    model: flags.Model = None,
    embedder: flags.Embedder = None,
    method: flags.Method = "fused",
    threads: flags.Threads = None,
    gpu_layers: flags.GpuLayers = -1,
    context_size: flags.ContextSize = flags.CONTEXT_SIZE,
) -> None:
    """Serve any number of tools over MCP as three: find, draft and run."""
    require("mcp", "mcp")
    given = sources.read(tools, mcp, openapi, base_url, header, only)
    if host not in LOOPBACK and port is None:
        raise InputError("--host needs --port")
    if host not in LOOPBACK and not api_key:
        raise InputError(f"whoever can reach {host} could run the tools; set --api-key")
    import anyio

    from ..calling.caller import Caller
    from ..calling.options import Options
    from ..calling.runtime import Runtime, Settings
    from ..gateway import web
    from ..gateway.directory import Directory
    from ..gateway.gateway import Gateway
    from ..gateway.opening import sources_of
    from ..gateway.protocol import create_server, serve_stdio
    from ..server.running import listen

    directory = Directory(
        sources_of(given["tools"], mcp, openapi, base_url, given["headers"]), given["only"], read_only
    )
    options = Options(min_confidence=min_confidence, examples=flags.load_examples(examples, None), locale=locale)
    runtime = Runtime(Settings(model, embedder, method, threads, gpu_layers, context_size))
    gateway = Gateway(directory, runtime, partial(Caller.on, runtime, options=options), tool_timeout)
    server = create_server(gateway, timeout)
    if port is None:
        anyio.run(serve_stdio, server)
        return
    guards = guards_for(api_key, cors_origin, host, allow_host)
    listener, url = listen(host, port)
    say(f"Listening on {url}{web.PATH}")
    web.serve_http(web.create_app(server, guards, max_queue, max_body), listener)
