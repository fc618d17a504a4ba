"""The `app` command. Heavy imports stay inside the commands, so that `--help` is instant."""

import gc
import os
import sys
from typing import Annotated

import typer

from ..errors import CallError, GramcallError
from . import (
    agent,
    bench,
    cache,
    call,
    evaluate,
    grammar,
    mcp,
    model,
    review,
    run,
    search,
    serve,
    teach,
    terminal,
    train,
)

cli = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (run.run, call.call, grammar.grammar, search.search, agent.agent, serve.serve, serve.play, train.train):
    cli.command()(command)
for teaching in (review.review, teach.examples, teach.tune):
    cli.command()(teaching)
cli.command()(mcp.mcp)
cli.command("compare")(train.compare)
cli.command("eval")(evaluate.evaluate)
cli.command()(bench.bench)
cli.add_typer(model.commands, name="model")
cli.add_typer(cache.commands, name="cache")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("gramcall"))
        raise typer.Exit


@cli.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Function calling with a tiny local model: every call obeys its schema."""
    from ..weights.locate import adopt_local_folder

    adopt_local_folder()


def main() -> None:
    # Where this is installed, jsonschema imports it and spends a second building a parser that we never use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    os.environ.setdefault("GGML_NO_BACKTRACE", "1")
    gc.freeze()  # what is imported stays until the end, so collecting it only costs time
    terminal.start()
    try:
        cli(prog_name="app")
    except (GramcallError, OSError) as error:
        terminal.say(f"error: {error}")
        sys.exit(1 if isinstance(error, CallError) else 2)
