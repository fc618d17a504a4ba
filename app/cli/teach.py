"""The commands that take a user from a wrong call to a model that knows their functions."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from . import flags
from .terminal import require, say
from .train import TRAINING_MODULES, trainable_name


def tune(
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")],
    functions: flags.Functions = None,
    examples: flags.Examples = None,
    model: Annotated[
        str | None,
        typer.Option(
            envvar="APP_MODEL",
            help="The base: a known name, a repository or a folder of safetensors. Default: the model in use.",
        ),
    ] = None,
    epochs: Annotated[float, typer.Option(min=0.001, help="Passes over the examples.")] = 2.0,
    max_steps: Annotated[int | None, typer.Option(min=1, help="At most this many steps.")] = None,
    hold_out: Annotated[float, typer.Option(min=0, max=0.5, help="The share kept back to report on.")] = 0.08,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Train a model on examples of your calls. Run it again to go on from its checkpoint."""
    require("train", *TRAINING_MODULES)
    from ..teaching.examples import own_examples
    from ..teaching.tuning import verdict

    catalog = flags.load_catalog(functions)
    known = [*own_examples(catalog), *flags.load_examples(examples, catalog).examples]
    base = trainable_name(model)
    say(f"Model: {base}")
    from ..training.tune import Plan
    from ..training.tune import tune as run_tuning

    if not (report := run_tuning(catalog, known, Plan(base, epochs, hold_out, max_steps, seed), output)):
        return
    if report["held_out"]:
        before, after = report["right_before"], report["right_after"]
        say(f"Wholly right, of {report['held_out']} held-out examples: {before:g}% before, {after:g}% after")
        say(verdict(report["gained"], report["lost"]))
    say(f"Tuned {base} in {report['seconds']} s. Use it with --model {output}")


def examples(
    teacher: Annotated[str, typer.Option(metavar="URL", help="An OpenAI-compatible address, up to /v1.")],
    functions: flags.Functions = None,
    output: Annotated[Path, typer.Option("-o", "--output", help="A .jsonl file, which is added to.")] = Path("-"),
    teacher_model: flags.TeacherModel = None,
    teacher_key: flags.TeacherKey = None,
    count: Annotated[int, typer.Option(min=1, max=100, help="Examples to ask for, for each function.")] = 15,
) -> None:
    """Draft examples with a larger model. Your definitions are sent to it."""
    from ..storage.files import STANDARD_STREAM, to_json
    from ..teaching.collecting import add_example, check_collection
    from ..teaching.teacher import Teacher, draft_examples

    catalog, written = flags.load_catalog(functions), 0
    if output != STANDARD_STREAM:
        check_collection(output, functions or [])
    for written, row in enumerate(draft_examples(Teacher(teacher, teacher_model, teacher_key), catalog, count), 1):  # noqa: B007
        print(to_json(row), flush=True) if output == STANDARD_STREAM else add_example(output, row)
    if not written:
        raise InputError(f"{teacher}: drafted no usable example")
    say(f"Drafted {written} examples. Read them before you tune on them.")
