import time
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from . import flags
from .grammar import save_grammar
from .terminal import brief, progress, require, say
from .unattended import NOT_GIVEN, Unattended, with_unattended

if TYPE_CHECKING:
    from ..batch.journal import Row
    from ..batch.run import Answerer, Run
    from ..storage.prompts import PromptFile

SAMPLE_PROMPTS = Path("data/input/function_calling_tests.json")
SAMPLE_RESULTS = Path("data/output/function_calling_results.json")


@with_unattended
def run(
    functions: flags.Functions = None,
    source: Annotated[Path, typer.Option("-i", "--input", help="The prompts; - is standard input.")] = SAMPLE_PROMPTS,
    output: Annotated[Path, typer.Option("-o", "--output", help="The results; - is standard output.")] = SAMPLE_RESULTS,
    details: Annotated[
        Path | None, typer.Option(help="JSON Lines of each result's status, time and confidence.")
    ] = None,
    grammars: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the grammar that each prompt is sampled under.")
    ] = None,
    prompt_field: flags.PromptField = "prompt",
    keep: Annotated[str, typer.Option(help="Fields to copy into the results, such as id,topic.")] = "",
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Redo only what failed last time.")] = False,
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
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the prompts over a Ray cluster.")] = None,
) -> None:
    """Turn a file of prompts into a file of calls."""
    from ..batch.answering import Answering, Defaults
    from ..batch.grammars import check_folder, saving_grammars
    from ..batch.journal import Journal
    from ..batch.run import Run
    from ..calling.options import Options
    from ..calling.runtime import Settings
    from ..catalog import Catalog
    from ..catalog.catalog import definition_files
    from ..conversation import read_now
    from ..grammar import call_grammar
    from ..storage.cache import digest
    from ..storage.files import check_writable
    from ..storage.prompts import PromptFile
    from ..weights.locate import identity

    functions = flags.definition_paths(functions, model)
    catalog = flags.load_catalog(functions) if functions else None
    prompts = PromptFile(source, prompt_field)
    if catalog is None and prompts.needs_catalog:
        functions = [flags.SAMPLE_FUNCTIONS]
        catalog = flags.load_catalog(None)
    kept = _kept_fields(keep, prompts)
    read_now(now)
    examples, defaults = unattended.without_learned(examples), Defaults(context, flags.read_history(history), now)
    options = Options(multi, require_call, None, think, flags.load_examples(examples, catalog), locale)
    settings = Settings(model, embedder, method, threads, gpu_layers, context_size)
    inputs = [
        source,
        *examples,
        *definition_files(functions or ()),
        *(Path(name) for name in (model, history) if name and len(name) < 250),
    ]
    check_writable(output, inputs)
    if details:
        check_writable(details, [*inputs, output])
    if ray and unattended.learn:
        raise InputError("--learn writes to a file on this machine, so it cannot be used with --ray")
    options = unattended.added_to(options, catalog, [*inputs, output, *filter(None, [details])])
    if grammars:
        check_folder(grammars)
    if ray:
        require("ray", "ray")
    if catalog and functions:
        say(f"Grammar: {save_grammar(call_grammar(catalog).text, _grammar_name(functions[0]))}")

    catalog = catalog or Catalog()
    answerer: Answerer
    if ray:
        from ..batch.cluster import Assignment, answer_on_cluster

        say(f"Model: {model or 'the default'}, on each worker")
        definitions = [function.model_dump() for function in catalog]
        answerer = partial(
            answer_on_cluster, ray, Assignment(settings, definitions, options, defaults, kept, bool(grammars))
        )
    else:
        caller = flags.start_caller(settings, catalog, options)
        caller.prepare(catalog, requests=len(prompts))
        answerer = Answering(caller, catalog, defaults, kept, bool(grammars))
    if grammars:
        answerer = partial(saving_grammars, answerer, grammars)
    # The context's size is left out, so that --retry-failed can raise it.
    # Journals on disk were keyed by this very spelling, so it must not follow the classes as they change.
    chosen = (
        f"Options({multi=}, {require_call=}, min_confidence={options.min_confidence!r}, {think=}, "
        "sampling=Sampling(temperature=0.0, top_p=1.0, seed=None), without=frozenset(), skip=frozenset())"
    )
    choices = f"({prompt_field!r}, {kept!r}, {chosen}, {defaults!r}, {identity(model)!r}, {embedder!r}, {method!r})"
    choices += repr((locale, grammars)) if locale or grammars else ""
    choices += repr((options.floors, options.pinned)) if options.floors or options.pinned else ""
    # What --learn has added is left out, or a run could never go on.
    choices += repr((above.url, above.model, above.below)) if (above := options.fallback) else ""
    # The first journals counted asides as entries.
    kind = f"{prompts.kind} with asides" if prompts.has_asides else prompts.kind
    key = digest(prompts.text, kind, catalog.fingerprint, choices, *map(repr, options.examples.examples))
    with closing(Journal(output, key, len(prompts), retry_failed)) as journal:
        _work_through(Run(prompts, journal, output, details), answerer, bool(options.fallback))
        raise typer.Exit(1 if journal.failed else 0)


def _grammar_name(path: Path) -> str:
    """The sample's grammar is committed, so another file of the same name must not replace it."""
    path, sample = path.resolve(), flags.SAMPLE_FUNCTIONS.resolve()
    namesake = path.stem == sample.stem and path != sample and sample.exists()
    return f"{path.parent.name}-{path.stem}" if namesake else path.stem


def _kept_fields(keep: str, prompts: "PromptFile") -> tuple[str, ...]:
    names = tuple(filter(None, map(str.strip, keep.split(","))))
    for name in names:
        if name in ("prompt", "name", "parameters", "calls"):
            raise InputError(f"--keep {name}: the results have a field of that name already")
        if len(prompts) and name.lower() not in prompts.fields:
            raise InputError(f"--keep {name}: no entry of {prompts.name} has that field")
    return names


def _line(row: "Row") -> str:
    result, details = row["result"], row["details"]
    calls = [
        f"{call['name']}({', '.join(f'{key}={value!r}' for key, value in call['parameters'].items())})"
        for call in result.get("calls", [result])
        if call["name"]
    ]
    answer = brief("; ".join(calls), 120) or f"{details['status']}: {brief(details['reason'], 240)}"
    return f"{brief(result['prompt'])} → {answer}  {details['seconds']:.1f} s"


def _who_answered(run: "Run") -> str:
    sent = Counter(row["details"]["answered_by"] for row in run.journal.rows() if row["details"]["sent_up"])
    total, failed = len(run.journal), f", and failed on {sent['local']}" if sent["local"] else ""
    return f"{total - sent.total()} of {total} stayed local. The fallback answered {sent['fallback']}{failed}."


def _work_through(run: "Run", answerer: "Answerer", has_fallback: bool) -> None:
    total, done, started = len(run.prompts), len(run.journal), time.monotonic()
    if done:
        say(f"Going on from an earlier run: {done} of {total} are done")
    statuses: Counter[str] = Counter()
    try:
        with progress(total, done) as step:
            for row in run.answer(answerer):
                statuses[row["details"]["status"]] += 1
                step(_line(row))
    except KeyboardInterrupt:
        say(
            f"Stopped at {len(run.journal)} of {total}."
            + (" The same command goes on from here." if run.journal.path else "")
        )
        raise typer.Exit(130) from None
    shares = _who_answered(run) if has_fallback else None
    run.write()
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common()) or "nothing to do"
    say(f"{total - done} prompts in {time.monotonic() - started:.1f} s ({counts}). Results: {run.output}")
    if shares:
        say(shares)
    if run.journal.failed:
        say(f"{len(run.journal.failed)} failed; --details gives the reasons, and --retry-failed redoes only those.")
