from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from . import flags
from .terminal import brief, harmless, progress, require, say, table
from .unattended import MinConfidence, Unattended

if TYPE_CHECKING:
    from ..evaluation.scoring import Report


def evaluate(
    paths: Annotated[list[Path], typer.Argument(help="Labelled prompts, BFCL files or retrieval queries.")],
    functions: flags.Functions = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", "--json", help="Write figures and misses as JSON.")
    ] = None,
    misses: Annotated[bool, typer.Option(help="List the misses.")] = True,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many cases a file, spread evenly.")] = None,
    precision: Annotated[
        float, typer.Option(min=0, max=1, help="Give the --min-confidence at which this share of calls is right.")
    ] = 0.95,
    chart: Annotated[Path | None, typer.Option(help="Draw accuracy against coverage, as .svg or .png.")] = None,
    examples: flags.Examples = None,
    multi: flags.Multi = False,
    require_call: flags.RequireCall = False,
    min_confidence: MinConfidence = None,
    locale: flags.Locale = None,
    think: flags.Think = False,
    model: flags.Model = None,
    embedder: flags.Embedder = None,
    method: flags.Method = "fused",
    threads: flags.Threads = None,
    gpu_layers: flags.GpuLayers = -1,
    context_size: flags.ContextSize = flags.CONTEXT_SIZE,
) -> None:
    """Score a model on labelled requests."""
    from dataclasses import asdict

    from ..batch.answering import Answering
    from ..calling.caller import Caller
    from ..calling.options import Options
    from ..calling.runtime import Runtime, Settings
    from ..calling.searching import search_all
    from ..catalog import Catalog
    from ..evaluation.cases import even_sample, read_cases
    from ..evaluation.scoring import score_calls, score_searches
    from ..storage.files import check_writable, to_json, write_text

    if chart:
        require("chart", "matplotlib")
        check_writable(chart, paths)
    if output:
        check_writable(output, [*paths, *(functions or ()), *(examples or ())])
    sets = []
    for path in paths:
        cases = even_sample(read_cases(path), limit)
        beside = (path if path.is_dir() else path.parent) / flags.SAMPLE_FUNCTIONS.name
        files = functions or ([beside] if beside.exists() else flags.definition_paths(None, model))
        if not files and not all(case.entry.get("functions") for case in cases):
            raise InputError(f"{path}: name the function definitions with -f")
        sets.append((path, cases, flags.load_catalog(files) if files else Catalog()))

    runtime, reports = Runtime(Settings(model, embedder, method, threads, gpu_layers, context_size)), []
    for path, cases, catalog in sets:
        if cases[0].tools:
            say(f"{path}: searching by the {method} method")
            reports.append(
                score_searches(path.name, cases, search_all(runtime, catalog, [c.entry.prompt for c in cases], 5))
            )
            continue
        say(f"{path}: {len(cases)} cases on {runtime.located.name}")
        several = multi or any(len(case.calls) > 1 for case in cases)
        options = Options(several, require_call, None, think, flags.load_examples(examples, catalog), locale)
        options = Unattended(min_confidence).added_to(options)
        caller, rows = Caller.on(runtime, catalog, options), []
        caller.prepare(catalog, requests=len(cases))
        with progress(len(cases)) as step:
            for row in Answering(caller, catalog)(case.entry for case in cases):
                rows.append(row)
                step("")
        reports.append(score_calls(path.name, cases, rows, catalog))
    if output:
        name = runtime.located.name if "located" in vars(runtime) else None
        write_text(
            output,
            to_json({"format": 1, "model": name, "sets": [asdict(report) for report in reports]}, indent=2) + "\n",
        )
    _show(reports, misses)
    _show_coverage([report for report in reports if report.coverage], precision)
    _show_local([report for report in reports if report.local], precision)
    if chart:
        from ..evaluation.chart import draw_coverage

        draw_coverage({report.name: report.coverage for report in reports if report.coverage}, chart)


def _show_coverage(reports: list["Report"], precision: float) -> None:
    from ..evaluation.metrics import threshold_for

    for report in reports:
        points = report.coverage
        shown = {min(points, key=lambda point: abs(point.covered - tenth * 10)) for tenth in range(1, 11)}
        rows = [
            (f"{p.threshold:.3f}", f"{p.covered:.0f}", f"{p.right:.0f}", "█" * round(p.right / 5))
            for p in sorted(shown, key=lambda point: point.covered)
        ]
        print("\n" + table((f"{report.name}: --min-confidence", "% of calls kept", "% of those right", ""), rows))
        if point := threshold_for(points, precision):
            print(f"For {precision:.0%} right: --min-confidence {point.threshold:g}, which keeps {point.covered:.0f}%")
        else:
            print(f"No --min-confidence gives {precision:.0%} right")
        print(f"Calibration error: {report.calibration_error:.1f} points")


def _show_local(reports: list["Report"], precision: float) -> None:
    from ..evaluation.metrics import threshold_for

    for report in reports:
        rows = []
        for wanted in sorted({0.8, 0.9, 0.95, 0.99, precision}):
            point = threshold_for(report.local, wanted)
            rows.append((f"{100 * wanted:g}", *((f"{point.covered:.0f}", point.threshold) if point else ("0", ""))))
        print("\n" + table((f"{report.name}: % right locally", "% that stays local", "--fallback-below"), rows))


def _show(reports: list["Report"], misses: bool) -> None:
    for miss in (miss for report in reports for miss in report.misses if misses):
        got, wanted = brief(miss["got"] or miss.get("reason"), 240), brief(miss["wanted"], 240)
        print(harmless(f"{miss['place']}: {brief(miss['prompt'], 160)}\n  got    {got}\n  wanted {wanted}"))
    for columns in dict.fromkeys(tuple(report.figures) for report in reports):
        rows = [
            (r.name, r.cases, *(f or "" for f in r.figures.values())) for r in reports if tuple(r.figures) == columns
        ]
        print("\n" + table(("% (95% interval)", "cases", *columns), rows))
    if judged := [report for report in reports if report.right_by_confidence]:
        rows = [
            (
                r.name,
                *(f"{f.percent:.0f}% of {f.of}" if f else "" for f in r.right_by_confidence.values()),
                f"{r.confidence_auc:.2f}" if r.confidence_auc is not None else "",
            )
            for r in judged
        ]
        print("\n" + table(("right, by confidence", *judged[0].right_by_confidence, "AUC"), rows))
