from typing import Annotated

import typer

from ..errors import CallError
from . import flags
from .terminal import say


def call(
    request: Annotated[str, typer.Argument(help="What to do, in plain words.")],
    functions: flags.Functions = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the shortlist, the prompt, the options and the edits.")
    ] = False,
    examples: flags.Examples = None,
    multi: flags.Multi = False,
    require_call: flags.RequireCall = False,
    min_confidence: flags.MinConfidence = None,
    think: flags.Think = False,
    context: flags.Context = None,
    history: flags.History = None,
    now: flags.Now = None,
    model: flags.Model = None,
    embedder: flags.Embedder = None,
    method: flags.Method = "fused",
    threads: flags.Threads = None,
    gpu_layers: flags.GpuLayers = -1,
    context_size: flags.ContextSize = flags.CONTEXT_SIZE,
) -> None:
    """Turn one request into a call, as JSON on standard output."""
    from ..batch.answering import result_row
    from ..calling.explaining import explanation
    from ..calling.result import Result
    from ..calling.runtime import Settings
    from ..conversation import Request
    from ..storage.files import to_json
    from ..strategies.strategy import Options, Proposal
    from . import explaining

    catalog = flags.load_catalog(flags.definition_paths(functions, model))
    asked = Request.read(request, context, flags.read_history(history), now)
    options, proposals = (
        Options(multi, require_call, min_confidence, think, lessons=flags.load_lessons(examples, catalog)),
        list[Proposal](),
    )
    pipeline = flags.start_pipeline(Settings(model, embedder, method, threads, gpu_layers, context_size))
    pipeline.prepare(catalog, options)
    try:
        result = pipeline.engine.run(pipeline.answer(asked, catalog, options, proposals.append))
    except CallError as error:
        result = Result(prompt=request, status="failed", reason=str(error))
    if explain and proposals:
        explaining.explain(explanation(proposals[-1], pipeline.engine.vocabulary))
    if explain or result.reason:
        say(f"{result.status}, confidence {result.confidence:.2f}" + (f": {result.reason}" if result.reason else ""))
    print(to_json(result_row(result, multi)))
    raise typer.Exit(int(result.status == "failed"))
