from pathlib import Path
from typing import Annotated

import typer

from ..errors import CallError
from . import flags
from .terminal import say
from .unattended import NOT_GIVEN, Unattended, with_unattended


@with_unattended
def call(
    request: Annotated[str, typer.Argument(help="What to do, in plain words.")],
    functions: flags.Functions = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the shortlist, the prompt, the hypotheses and what decided.")
    ] = False,
    grammar: Annotated[
        Path | None, typer.Option(help="A GBNF file to sample under, in place of the request's.")
    ] = None,
    examples: flags.Examples = None,
    multi: flags.Multi = False,
    require_call: flags.RequireCall = False,
    unattended: Unattended = NOT_GIVEN,
    think: flags.Think = False,
    context: flags.Context = None,
    history: flags.History = None,
    now: flags.Now = None,
    locale: flags.Locale = None,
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
    from ..calling.options import Options
    from ..calling.pipeline import Trace
    from ..calling.result import Result
    from ..calling.runtime import Settings
    from ..conversation import Request
    from ..grammar.reading import read_grammar
    from ..storage.files import to_json
    from . import explaining

    functions, examples = flags.definition_paths(functions, model), unattended.without_learned(examples)
    catalog = flags.load_catalog(functions)
    asked, traces = Request.read(request, context, flags.read_history(history), now), list[Trace]()
    taught, own_grammar = flags.load_examples(examples, catalog), read_grammar(grammar) if grammar else None
    options = Options(multi, require_call, None, think, taught, locale, own_grammar)
    options = unattended.added_to(options, catalog, functions or ())
    caller = flags.start_caller(Settings(model, embedder, method, threads, gpu_layers, context_size), catalog, options)
    try:
        result = caller.engine.run(caller.task(asked, catalog, traces.append))
    except CallError as error:
        result = Result(prompt=request, status="failed", reason=str(error))
    for trace in traces if explain else ():
        explaining.explain(explanation(trace, caller.engine.vocabulary))
    for cut in result.cuts:
        say(f"Cut: {cut}")
    for name, source in result.sources.items() if explain else ():
        say(f"{name}: origin {source.origin}, confidence {source.confidence:.2f}")
    if result.answered_by == "fallback":
        say("Answered by the fallback")
    if result.question:
        say(result.question)
    if explain or result.reason:
        say(f"{result.status}, confidence {result.confidence:.2f}" + (f": {result.reason}" if result.reason else ""))
    print(to_json(result_row(result, multi)))
    raise typer.Exit(int(result.status == "failed"))
