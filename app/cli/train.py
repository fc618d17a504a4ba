from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from . import flags
from .terminal import require, say, table

Examples = Annotated[
    list[Path] | None, typer.Option(help='Lines of {"prompt", "tools"}, or labelled calls. May repeat.')
]
Base = Annotated[
    str,
    typer.Option(
        "--model", envvar="APP_MODEL", help="The base: a known name, a repository or a folder of safetensors."
    ),
]
TRAINING_MODULES = ("torch", "transformers", "peft", "accelerate")
_DEFAULT_BASE = "smollm2-135m"


class StageName(StrEnum):
    memorisation = "memorisation"
    retrieval = "retrieval"
    agent = "agent"


def trainable_name(model: str | None) -> str:
    """The model that `app run` would use, under the name that its safetensors have."""
    from ..weights.known import known_source
    from ..weights.locate import locate

    name = model or locate().name
    source = known_source(name)
    return source.name.partition(":")[0] if source else name


def train(
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")],
    functions: flags.Functions = None,
    examples: Examples = None,
    trajectories: Annotated[list[Path] | None, typer.Option(help="Traces or ToolBench runs: files or folders.")] = None,
    teacher: Annotated[
        str | None,
        typer.Option(metavar="URL", help="An OpenAI-compatible model, which is sent each tool that has no examples."),
    ] = None,
    teacher_model: flags.TeacherModel = None,
    teacher_key: flags.TeacherKey = None,
    model: Base = _DEFAULT_BASE,
    indexing: Annotated[
        Literal["atomic", "semantic", "numeric", "hierarchical"], typer.Option(help="What a tool's identifier is.")
    ] = "atomic",
    tune: Annotated[
        Literal["rows", "lora", "all"] | None,
        typer.Option(help="What is trained. Default: rows, but lora for agent tuning and for other indexings."),
    ] = None,
    skip: Annotated[list[StageName] | None, typer.Option(help="A stage to leave out. May repeat.")] = None,
    epochs: Annotated[float | None, typer.Option(min=0.001, help="Passes over each stage's samples.")] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="At most this many steps in each stage.")] = None,
    hold_out: Annotated[
        float, typer.Option(min=0, max=0.5, help="The share of examples kept back to report on.")
    ] = 0.03,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Teach a model a catalogue (ToolGen). Run it again to go on from its checkpoint."""
    require("train", *TRAINING_MODULES)
    from ..training.examples import read_material

    material = read_material(flags.load_catalog(functions), examples or (), trajectories or ())
    from ..teaching.teacher import Teacher
    from ..training.train import Recipe
    from ..training.train import train as run_training

    recipe = Recipe(
        model, indexing, tune, tuple(stage.value for stage in skip or ()), epochs, max_steps, hold_out, seed
    )
    writer = Teacher(teacher, teacher_model, teacher_key) if teacher else None
    if manifest := run_training(material, recipe, output, teacher=writer):
        say(", ".join(f"{key.replace('_', ' ')} {value}" for key, value in manifest.report.items()))
        say(f"Trained. Use it with --model {output}")


def compare(
    queries: Annotated[Path, typer.Option(help='Lines of {"prompt", "tools"} to score on; never trained on.')],
    functions: flags.Functions = None,
    examples: Examples = None,
    model: Base = _DEFAULT_BASE,
    steps: Annotated[int, typer.Option(min=1, help="Each stage's steps, in the comparison of indexings.")] = 100,
) -> None:
    """Train and score ToolGen's variants beside BM25 and embeddings, and print one table."""
    require("train", *TRAINING_MODULES)
    from ..training.compare import compare as run_comparison
    from ..training.examples import read_material

    catalog = flags.load_catalog(functions)
    material, own = read_material(catalog, examples or (), ()), len(read_material(catalog, (), ()).examples)
    asked = read_material(catalog, [queries], ()).examples[own:]
    rows = [
        (
            line.name,
            line.queries,
            *(f"{n:.1f}" for n in line.ndcg),
            "" if line.invented is None else f"{line.invented:.1f}",
        )
        for line in run_comparison(material, asked, model, steps)
    ]
    print(table((model, "queries", "NDCG@1", "NDCG@5", "invented, %"), rows))
