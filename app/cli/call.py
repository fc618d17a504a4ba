from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import CallError
from . import flags
from .grammar import save_grammar
from .terminal import say, table

if TYPE_CHECKING:
    from ..calling.writing import Trace
    from ..engine.vocabulary import Vocabulary


def call(
    request: Annotated[str, typer.Argument(help="What to do, in plain words.")],
    functions: flags.Functions = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the shortlist, prompts and grammars.")] = False,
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
    from ..calling.request import Options, Request
    from ..calling.result import Result
    from ..calling.runtime import Settings
    from ..calling.writing import Trace
    from ..storage.files import to_json

    catalog = flags.load_catalog(flags.definition_paths(functions, model))
    asked = Request.read(request, context, flags.read_history(history), now)
    options, trace = Options(multi, require_call, min_confidence, think), Trace(detailed=explain)
    pipeline = flags.start_pipeline(Settings(model, embedder, method, threads, gpu_layers, context_size))
    pipeline.prepare(catalog, options)
    try:
        result = pipeline.engine.run(pipeline.answer(asked, catalog, options, trace))
    except CallError as error:
        result = Result(prompt=request, status="failed", reason=str(error))
    if explain:
        _explain(trace, pipeline.engine.vocabulary)
    if explain or result.reason:
        say(f"{result.status}, confidence {result.confidence:.2f}" + (f": {result.reason}" if result.reason else ""))
    print(to_json(result_row(result, multi)))
    raise typer.Exit(int(result.status == "failed"))


def _explain(trace: "Trace", vocabulary: "Vocabulary") -> None:
    from ..storage.cache import digest

    rows = [(name, f"{score:.3f}", f"{probability:.2f}") for name, score, probability in trace.shortlist]
    say("\nShortlist\n" + table(("function", "score", "probability"), rows))
    shown = ""
    for written in trace.written:
        prompt = vocabulary.text(written.prefix).decode(errors="replace")
        goes_on = bool(shown) and prompt.startswith(shown)
        say(f"\nPrompt, continued\n…{prompt[len(shown) :]}" if goes_on else f"\nPrompt\n{prompt}")
        shown = prompt
        say(f"Grammar: {save_grammar(written.grammar, f'sampled-{digest(written.grammar.text)[:8]}')}")
        say(f"Wrote: {written.generated.text}")
        overruled = [pick for pick in written.generated.picks if pick.text != pick.wanted]
        for pick in overruled:
            wanted, given = (text.decode(errors="replace") for text in (pick.wanted, pick.text))
            cause = "the grammar" if pick.by_grammar else "the request's own values"
            say(f"  overruled by {cause} at byte {pick.offset}: the model wanted {wanted!r} and got {given!r}")
        if not overruled:
            say("  nothing was overruled")
    say("")
