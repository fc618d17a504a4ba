"""One training, from a catalogue and its examples to a folder that `--model` accepts."""

import logging
import math
import os
import random
import tempfile
import time
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from ..calling.runtime import Runtime, Settings
from ..dialects import dialect_for
from ..engine.context import Floats
from ..engine.model import Model, usable_cores
from ..errors import InputError
from ..retrieval import generative
from ..retrieval.generative import Manifest, Tool, ToolGen, fingerprint
from ..retrieval.text import summary
from ..retrieval.vectors import cached_vectors
from ..storage.cache import digest
from ..teaching.teacher import Teacher
from ..weights.locate import TRAINED_MANIFEST, TUNED_MANIFEST
from .base import Base
from .commissioning import commission
from .distilling import distil
from .examples import Example, Material
from .export import write_folder, write_weights
from .identifiers import identify
from .learners import Learner
from .loop import Loop, Stage
from .reporting import first_choices, fusion_weight, report
from .samples import STAGES, Sample, Samples, note_lessons, request_frame

CHECKPOINT = ".checkpoint.pt"
# For each stage in turn. Passes over cached hidden states cost next to nothing.
_EPOCHS = {"rows": (8, 12, 12), "lora": (3, 1, 2), "all": (3, 1, 2)}
_BATCH_SIZES = {"rows": 64, "lora": 16, "all": 16}
_FEWEST_STEPS = {"rows": (150, 150, 150), "lora": (20, 20, 80), "all": (20, 20, 80)}
_MOST_HELD_OUT = 200
log = logging.getLogger("gramcall")


@dataclass(frozen=True)
class Recipe:
    base: str
    indexing: str = "atomic"
    # None chooses: new rows where they are enough, else LoRA.
    tune: str | None = None
    skip: tuple[str, ...] = ()
    epochs: float | None = None
    max_steps: int | None = None
    hold_out: float = 0.03
    seed: int = 0


def _split(material: Material, recipe: Recipe) -> tuple[Material, list[Example]]:
    """What to learn from, and the examples held out."""
    examples = random.Random(recipe.seed).sample(material.examples, len(material.examples))
    count = min(int(len(examples) * recipe.hold_out), _MOST_HELD_OUT)
    hidden = {example.prompt for example in examples[:count]}
    trajectories = [trajectory for trajectory in material.trajectories if trajectory.task not in hidden]
    return Material(material.catalog, examples[count:], trajectories), examples[:count]


def _stages(samples: Samples, material: Material, recipe: Recipe, tune: str) -> list[Stage]:
    functions, size = list(material.catalog), _BATCH_SIZES[tune]
    if recipe.max_steps and len(functions) > recipe.max_steps * size:  # the rest would never be reached
        functions = random.Random(recipe.seed).sample(functions, recipe.max_steps * size)
    wanting = {function.name for function in material.without_requests()}
    sources = (
        (sample for function in functions for sample in samples.documents(function)),
        chain(
            (sample for example in material.examples for sample in samples.requests(example)),
            (sample for f in functions if f.name in wanting for sample in samples.drafts(f, recipe.seed)),
        ),
        (sample for run in material.trajectories for sample in samples.turns(run, with_words=tune != "rows")),
    )
    stages: list[Stage] = []
    for name, source, epochs, fewest in zip(STAGES, sources, _EPOCHS[tune], _FEWEST_STEPS[tune], strict=True):
        if name in recipe.skip or not (own := list(source)):
            continue
        # Earlier stages are replayed, or a tool with no example request would be forgotten.
        earlier: list[Sample] = stages[-1].samples if stages else []
        replayed = (
            earlier if tune == "rows" else random.Random(recipe.seed).sample(earlier, min(len(earlier), len(own) // 4))
        )
        mixed = list(dict.fromkeys(own + replayed))
        steps = math.ceil(math.ceil(len(mixed) / size) * (recipe.epochs or epochs))
        steps = steps if recipe.epochs else max(steps, fewest)
        stages.append(Stage(name, mixed, min(steps, recipe.max_steps or steps), size))
    if not stages:
        raise InputError("every stage is skipped or has no data, so there is nothing to train")
    return stages


def _choose_tuning(material: Material, recipe: Recipe) -> str:
    if recipe.tune == "rows" and recipe.indexing != "atomic":
        raise InputError(f"{recipe.indexing} identifiers add no rows to train; use --tune lora or --tune all")
    acts = material.trajectories and "agent" not in recipe.skip
    return recipe.tune or ("rows" if recipe.indexing == "atomic" and not acts else "lora")


def _embed(texts: list[str]) -> Floats:
    return cached_vectors(Runtime(Settings()).embedder, texts)


def prepare_folder(folder: Path) -> None:
    trained = (folder / TRAINED_MANIFEST).exists() or (folder / TUNED_MANIFEST).exists()
    if folder.is_file() or (folder.is_dir() and not trained and any(folder.glob("[!.]*"))):
        raise InputError(f"{folder}: holds something other than a trained model; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)


def start_accelerator() -> Accelerator:
    spread = int(os.environ.get("WORLD_SIZE", "1")) > 1
    accelerator = Accelerator(cpu=spread and not torch.cuda.is_available())
    log.setLevel(log.level if accelerator.is_main_process else logging.ERROR)
    torch.set_num_threads(max(usable_cores() // accelerator.num_processes, 1))
    return accelerator


def train(
    material: Material,
    recipe: Recipe,
    folder: Path,
    features: dict[tuple[int, ...], torch.Tensor] | None = None,
    teacher: Teacher | None = None,
) -> Manifest | None:
    """The manifest, or None in all but the main process. `features` shares a frozen base's work between trainings."""
    started, tune = time.monotonic(), _choose_tuning(material, recipe)
    prepare_folder(folder)
    accelerator = start_accelerator()
    set_seed(recipe.seed)
    base = Base.named(recipe.base)
    if teacher:
        with accelerator.main_process_first():
            material = replace(material, examples=material.examples + commission(teacher, material, folder))
    with tempfile.TemporaryDirectory() as scratch:
        model = Model(base.write(Path(scratch, "base.gguf")), gpu_layers=0)
    dialect, functions = dialect_for(model), sorted(material.catalog, key=lambda function: function.name)

    def vectors() -> Floats:
        return _embed([summary(function) for function in functions])

    identifiers = identify(functions, recipe.indexing, model.vocabulary, vectors, recipe.seed)
    before, after = request_frame(dialect)
    manifest = Manifest(
        format=generative.FORMAT,
        base=Path(recipe.base).name,
        indexing=recipe.indexing,
        stages=[],
        before_request=before,
        after_request=after,
        tools={f.name: Tool(tokens=identifiers.tools[f.name], fingerprint=fingerprint(f)) for f in functions},
        finish=Tool(tokens=identifiers.finish),
    )
    toolgen, (learned, held) = ToolGen(manifest, model.vocabulary), _split(material, recipe)
    samples = Samples(dialect, toolgen, material.catalog)
    stages = _stages(samples, learned, recipe, tune)
    manifest.stages = [stage.name for stage in stages]
    note_lessons(manifest, learned, with_words=tune != "rows")
    manifest.weight = fusion_weight(len(learned.examples), len(functions))
    log.info("Training %s on %s: %s identifiers, %s tuned", recipe.base, accelerator.device, recipe.indexing, tune)
    if accelerator.num_processes > 1:
        log.info("Spread over %d processes", accelerator.num_processes)
    if not material.examples and not material.trajectories:
        log.warning(
            "With no example requests, it makes its own from the definitions. Those serve --method toolgen, "
            "but only --examples or --teacher make the default search better."
        )

    learner = Learner(base.load(), [start for _, start in identifiers.added], tune)
    learner.features = features if features is not None and tune == "rows" else {}
    key = digest(repr((recipe, tune, accelerator.num_processes)), *(repr(stage) for stage in stages))
    loop = Loop(learner, accelerator, folder / CHECKPOINT, key, recipe.seed)
    loop.run(stages, lambda: distil(learner, samples.texts, vectors(), _embed))
    accelerator.wait_for_everyone()
    if not accelerator.is_main_process:
        return None

    by_torch = first_choices(learner, toolgen, held)
    write_weights(learner, [text for text, _ in identifiers.added], base, folder / ".new.gguf")
    manifest.report = {
        "tune": tune,
        "seed": recipe.seed,
        "examples": len(learned.examples),
        "seconds": round(time.monotonic() - started),
    }
    write_folder(folder, folder / ".new.gguf", manifest, material.catalog, learned.examples)
    (folder / CHECKPOINT).unlink(missing_ok=True)
    if held:
        report(folder, manifest, material.catalog, held, by_torch)
    return manifest
