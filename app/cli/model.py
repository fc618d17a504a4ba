from itertools import chain, repeat
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..errors import InputError
from .flags import Threads, start_caller
from .terminal import brief, harmless, progress, require, say, table
from .train import TRAINING_MODULES, trainable_name

commands = typer.Typer(help="Download, convert, adapt and fit models.", no_args_is_help=True, rich_markup_mode=None)
# Each takes about half a minute on two cores.
_CATALOGUES = 33
Name = Annotated[str | None, typer.Argument(help="A known name or a hub repository. Default: the model in use.")]


@commands.command()
def pull(name: Name = None) -> None:
    """Download a model and the English embedders, so that later runs need no network."""
    from ..weights.known import DEFAULT_EMBEDDER, SECOND_EMBEDDER
    from ..weights.locate import locate

    for located in dict.fromkeys((locate(name, retry=True), locate(DEFAULT_EMBEDDER), locate(SECOND_EMBEDDER))):
        say(f"{located.name}: {located.path}")


@commands.command("list")
def list_models() -> None:
    """List the known models, and which of them are here."""
    from ..weights.known import DEFAULT_MODEL, KNOWN
    from ..weights.locate import stored_path

    rows = []
    for source in KNOWN.values():
        stored = stored_path(source.name)
        role = "embedder" if source.embedder else "default" if source.name == DEFAULT_MODEL else "model"
        size = f"{stored.stat().st_size / 1e6:,.0f} MB" if stored.exists() else "not downloaded"
        rows.append((source.name, role, source.repository, size))
    print(table(("name", "role", "repository", "here"), rows))


@commands.command()
def path(name: Name = None) -> None:
    """Print the path of a model's GGUF, downloading it if need be."""
    from ..weights.locate import locate

    print(locate(name).path.resolve())


@commands.command()
def check(name: Name = None) -> None:
    """Say which dialect a model gets, and score it on the sample."""
    from .. import sample
    from ..batch.answering import Answering
    from ..calling.runtime import Settings
    from ..catalog import Catalog
    from ..evaluation.cases import read_cases
    from ..evaluation.scoring import score_calls

    caller, catalog, cases = start_caller(Settings(name)), Catalog.load(sample.FUNCTIONS), read_cases(sample.CASES)
    print(f"Dialect: {caller.runtime.dialect.name}", flush=True)
    report = score_calls("sample", cases, Answering(caller, catalog)(c.entry for c in cases), catalog)
    for miss in report.misses:
        print(harmless(f"Missed: {miss['prompt']} → {brief(miss['got'] or miss['reason'], 160)}"))
    print(f"Wholly right: {len(cases) - len(report.misses)} of {len(cases)}")


@commands.command()
def fit(
    names: Annotated[
        list[str] | None, typer.Argument(help="A model; or several, to pool. Default: the model in use.")
    ] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Default: in the models folder.")] = None,
    catalogues: Annotated[
        list[int] | None,
        typer.Option(min=1, help=f"Practice catalogues to take: {_CATALOGUES}. Repeat it for each model."),
    ] = None,
    worth: Annotated[bool, typer.Option("--worth", help="Also print what each feature is worth.")] = False,
    threads: Threads = None,
) -> None:
    """Fit a model's profile, which picks among its answers and gives their confidence, on the practice data."""
    from ..calling.runtime import Runtime, Settings
    from ..evaluation.fitting import Observed, chosen_drills, fit_profile, observe, worth_of_features
    from ..ranking.store import own_path
    from ..storage.files import check_writable, write_text

    if len(names or ()) > 1 and not output:
        raise InputError("a pooled profile is no one model's own; name its file with -o")
    observed, models, counts = list[Observed](), list[str](), catalogues or [_CATALOGUES]
    for name, count in zip(names or [""], chain(counts, repeat(counts[-1])), strict=False):
        runtime = Runtime(Settings(name or None, threads=threads))
        drills = chosen_drills(count, runtime.dialect.is_adapted)
        check_writable(output := output or own_path(runtime.model_name), [])
        say(f"{runtime.located.name}: {len(drills):,} practice requests")
        with progress(len(drills)) as step:
            observed += observe(runtime, drills, lambda: step(""))
        models.append(runtime.model_name)
    assert output
    write_text(output, (profile := fit_profile(observed, models)).as_text())
    say(
        f"Loss on catalogues that were left out: {profile.made_from['held_out_loss']} nats a request. Profile: {output}"
    )
    if worth:
        rows = [
            (name, f"{profile.weights[name]:+.2f}", f"{gain:+.4f}")
            for name, gain in worth_of_features(observed).items()
        ]
        print(table(("feature", "weight", "loss without it"), rows))


@commands.command()
def adapt(
    name: Annotated[
        str | None,
        typer.Argument(help="A known name, a hub repository or a folder of safetensors. Default: the model in use."),
    ] = None,
    epochs: Annotated[float, typer.Option(min=0.001, help="Passes over the catalogues; 0.1 takes a tenth.")] = 1.0,
    max_steps: Annotated[int | None, typer.Option(min=1, help="At most this many steps.")] = None,
    catalogues: Annotated[int, typer.Option(min=1, help="At most this many to fit the profile on.")] = _CATALOGUES,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Train a model for calling in general, on the practice data. Run it again to go on from its checkpoint."""
    require("train", *TRAINING_MODULES)
    from ..storage.files import check_writable
    from ..training.adapt import Course
    from ..training.adapt import adapt as run_adapting
    from ..weights.locate import models_folder

    check_writable(models_folder() / "adapter.safetensors", [])
    if adapted := run_adapting(Course(trainable_name(name), epochs, max_steps, seed), models_folder()):
        weights = adapted.write(models_folder() / f"{adapted.name}.gguf")
        say(f"Adapter: {adapted.adapter}\nWeights: {weights}")
        fit([str(weights)], catalogues=[catalogues])
        say(f"Adapted. Use it with --model {weights}")


@commands.command()
def convert(
    source: Annotated[str, typer.Argument(help="A known name, a hub repository or a folder of safetensors.")],
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Default: in the models folder.")] = None,
    quantisation: Annotated[
        Literal["Q8_0", "MIXED", "Q6_K", "Q4_0", "F16", "BF16"] | None,
        typer.Option(help="Default: Q8_0, and F16 for embedders."),
    ] = None,
) -> None:
    """Convert safetensors to a GGUF, without torch, and print its path."""
    from ..storage.files import check_writable
    from ..weights import convert as converter
    from ..weights.known import KNOWN
    from ..weights.locate import locate_checkpoint, stored_path

    if output and output.suffix != ".gguf":
        raise InputError(f"{output}: the output's name must end in .gguf")
    if ":" in source and not Path(source).is_dir():
        raise InputError(f"{source}: name the model alone, and its weights with --quantisation")
    name = Path(source).resolve().name if Path(source).is_dir() else source
    name = name.lower() if name.lower() in KNOWN else name
    target = output or stored_path(name if quantisation in (None, "Q8_0") else f"{name}:{quantisation}")
    check_writable(target, [])
    known = KNOWN.get(name) if not Path(source).is_dir() else None
    title, adapter = (known.model_name, known.adapter_path) if known else (name, None)
    converter.convert(locate_checkpoint(source), target, title, quantisation, adapter=adapter)
    print(target.resolve())
