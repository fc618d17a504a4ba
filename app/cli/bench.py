from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from . import flags
from .run import SAMPLE_PROMPTS
from .terminal import require, say, table

if TYPE_CHECKING:
    from ..evaluation.bench import Standing

# The heading and the format of each of a standing's fields.
_COLUMNS = {"": "", "seconds": ".1f", "calls/s": ".2f", "median ms": ".0f", "p95 ms": ".0f", "first result s": ".1f"}
_COLUMNS |= {"tokens/call": ".0f", "peak MB": ".0f", "valid": "", "right %": ".0f"}


class Peer(StrEnum):
    stock = "stock"
    stock_our_grammar = "stock-our-grammar"
    no_grammar = "no-grammar"


def bench(
    functions: flags.Functions = None,
    source: Annotated[
        Path, typer.Option("-i", "--input", help="The prompts; with labels, accuracy is scored.")
    ] = SAMPLE_PROMPTS,
    output: Annotated[Path | None, typer.Option("-o", "--output", "--json", help="Write the figures as JSON.")] = None,
    chart: Annotated[Path | None, typer.Option(help="Draw them, as .svg or .png.")] = None,
    peer: Annotated[
        list[Peer] | None, typer.Option(help="How to run llama-cpp-python. May repeat. Default: every way.")
    ] = None,
    llama_server: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A native llama-server.")
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, help="Times to run each in turn; the median counts.")] = 1,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many prompts, spread evenly.")] = None,
    model: flags.Model = None,
    peer_model: Annotated[
        str | None, typer.Option(help="The peers' model. Default: the same, without our adapter.")
    ] = None,
    threads: flags.Threads = None,
) -> None:
    """Measure speed and accuracy beside stock llama-cpp-python and llama-server."""
    import os
    from dataclasses import asdict

    from ..catalog import Catalog
    from ..engine.model import usable_cores
    from ..evaluation.bench import Bench, make_race
    from ..evaluation.cases import even_sample, read_cases
    from ..storage.files import check_writable, to_json, write_text
    from ..storage.prompts import PromptFile
    from ..weights.known import plain_name
    from ..weights.locate import locate, models_folder

    cases = read_cases(source) if source.is_dir() or _is_labelled(source) else None
    entries = [case.entry for case in cases] if cases else [entry for entry in PromptFile(source) if not entry.error]
    entries, cases = even_sample(entries, limit), cases and even_sample(cases, limit)
    if not entries:
        raise InputError(f"{source}: holds no prompt")
    catalog = Catalog() if all(entry.get("functions") for entry in entries) else flags.load_catalog(functions)
    for path in filter(None, (output, chart)):
        check_writable(path, [source, *(functions or ())])
    if chart:
        require("chart", "matplotlib")
        if chart.suffix not in (".svg", ".png"):
            raise InputError(f"{chart}: a chart is a .svg or a .png")
    located, threads = locate(model), threads or usable_cores()
    rival = locate(other) if (other := peer_model or plain_name(located.name)) else located
    # The contestants get empty cache folders, and must still find the models.
    os.environ["APP_MODELS_DIR"] = str(models_folder())
    say(title := f"{located.name}, {threads} threads, {len(catalog) or 'their own'} functions, {len(entries)} prompts")
    contest = Bench(make_race(rival.path, threads, catalog, entries), str(located.path), cases)
    standings, facts = contest.run(peer or list(Peer), llama_server and llama_server.resolve(), rounds)

    _show(standings, facts)
    if output:
        head = {
            "format": 1,
            "model": located.name,
            "peer_model": rival.name,
            "threads": threads,
            "prompts": len(entries),
        }
        write_text(output, to_json(head | facts | {"standings": [asdict(row) for row in standings]}, indent=2) + "\n")
    if chart:
        from ..evaluation.chart import draw

        draw(standings, title, chart)


def _is_labelled(source: Path) -> bool:
    from ..evaluation.cases import is_bfcl
    from ..storage.prompts import PromptFile

    return is_bfcl(source) or bool(PromptFile(source).fields & {"name", "calls"})


def _show(standings: list["Standing"], facts: dict[str, Any]) -> None:
    rows = [
        ["" if v is None else format(v, style) for v, style in zip(vars(row).values(), _COLUMNS.values(), strict=True)]
        for row in standings
    ]
    print(table(list(_COLUMNS), rows))
    ours, plain = facts["our_tokens_a_second"], facts["plain_tokens_a_second"]
    print(f"\nIn a batch, {facts['share_in_llama']:.0%} of our time is inside llama.cpp,", end=" ")
    print(f"at {ours:.0f} tokens a second: {ours / plain:.0%} of its plain batched rate ({plain:.0f}).")
    print("Our seconds: " + ", ".join(f"{part} {seconds:.1f}" for part, seconds in facts["seconds_by_part"].items()))
    print(f"The first call after one of 40 functions is edited takes {1000 * facts['seconds_after_edit']:.0f} ms.")
