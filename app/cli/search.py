from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from . import flags
from .terminal import say


def search(
    request: Annotated[str | None, typer.Argument(help="What to do, in plain words.")] = None,
    functions: flags.Functions = None,
    count: Annotated[int, typer.Option("-k", min=1, help="How many functions to list.")] = 5,
    source: Annotated[Path | None, typer.Option("-i", "--input", help="A file of prompts.")] = None,
    output: Annotated[Path, typer.Option("-o", "--output", help="JSON Lines; - is standard output.")] = Path("-"),
    prompt_field: flags.PromptField = "prompt",
    method: flags.Method = "fused",
    model: flags.Model = None,
    embedder: flags.Embedder = None,
    threads: flags.Threads = None,
    gpu_layers: flags.GpuLayers = -1,
) -> None:
    """List the functions that fit a request, best first."""
    from ..batch.output import write_rows
    from ..calling.runtime import Runtime, Settings
    from ..calling.searching import search_all
    from ..catalog.catalog import definition_files
    from ..storage.files import check_writable
    from ..storage.prompts import Entry, PromptFile

    if (request is None) == (source is None):
        raise InputError("give either a request or -i FILE")
    functions = flags.definition_paths(functions, model)
    catalog = flags.load_catalog(functions)
    entries = list(PromptFile(source, prompt_field)) if source else [Entry(0, "", request)]
    check_writable(output, [*filter(None, [source]), *definition_files(functions or [flags.SAMPLE_FUNCTIONS])])
    runtime = Runtime(Settings(model, embedder, method, threads, gpu_layers))
    found = search_all(runtime, catalog, ["" if entry.error else entry.prompt for entry in entries], count)
    rows: list[dict[str, Any]] = [{"prompt": e.prompt, "tools": names} for e, names in zip(entries, found, strict=True)]
    write_rows(output, rows, lines=output.suffix.lower() != ".json")
    errors = [entry.error for entry in entries if entry.error]
    for error in errors:
        say(f"error: {error}")
    raise typer.Exit(int(bool(errors)))
