"""Trains an adapter for calling in general, on the practice data."""

import logging
import math
import random
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix
from pathlib import Path

from accelerate.utils import set_seed
from safetensors.torch import save

from .. import practice
from ..calling.runtime import Runtime, Settings
from ..storage.cache import digest
from ..storage.files import replacing
from . import integers
from .base import Base
from .learners import Learner
from .lessons import Lesson, Lessons
from .loop import Loop, Stage
from .samples import Sample
from .train import start_accelerator
from .variations import Variations

_TOKENS_A_STEP = 1100
# Of a log, whose lines repeat each other.
_LOG_LINES = 60
# In steps. Compiling takes a minute or two.
_WORTH_COMPILING = 50
log = logging.getLogger("gramcall")


@dataclass(frozen=True)
class Course:
    base: str
    # Passes over the catalogues, each with other variations. Under 1, it is a share of them.
    epochs: float = 1.0
    max_steps: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class _Planned(Stage):
    """Its batches hold whole lessons, whose definitions are then evaluated once."""

    planned: Sequence[list[Sample]]

    def batches(self, seed: int) -> Iterator[list[Sample]]:
        return iter(self.planned)


def _size(lesson: Lesson) -> int:
    rows = sorted(sample.inputs for sample in lesson)
    return sum(len(row) - len(commonprefix([row, before])) for row, before in zip(rows, [(), *rows], strict=False))


def _batches(runtime: Runtime, course: Course) -> list[list[Sample]]:
    chance, given = random.Random(course.seed), list(map(practice.read_practice, practice.TRAINED_ON))
    given = [replace(one, exercises=one.exercises + one.log[:_LOG_LINES]) for one in given]
    variations, teaching = (
        Variations(given, chance),
        Lessons(runtime, chance, [f for one in given for f in one.catalog]),
    )
    taken = (given * math.ceil(course.epochs))[: math.ceil(course.epochs * len(given))]
    lessons = [lesson for one in taken for lesson in teaching.of(variations.of(one))]
    chance.shuffle(lessons)
    batches: list[list[Sample]] = [[]]
    for lesson in lessons:
        if _size(batches[-1]) >= _TOKENS_A_STEP:
            batches.append([])
        batches[-1] += lesson
    return batches[: course.max_steps]


def adapt(course: Course, folder: Path) -> Base | None:
    """The adapted model, whose adapter is in `folder`; or None, in all but the main process."""
    accelerator, base = start_accelerator(), replace(Base.named(course.base), adapter=None)
    set_seed(course.seed)
    name = base.name.partition("-adapted-")[0]
    with tempfile.TemporaryDirectory() as scratch:
        runtime = Runtime(Settings(str(base.write(Path(scratch, "base.gguf"))), disk_cache=False))
        log.info("Writing the practice data as %s reads it", name)
        batches = _batches(runtime, course)
    del runtime
    samples = [sample for batch in batches for sample in batch]
    log.info("Adapting on %s: %d samples, %d tokens", accelerator.device, len(samples), sum(map(_size, batches)))
    learner, checkpoint = Learner(base.load(), [], "lora"), folder / f".{name}.checkpoint.pt"
    key = digest(repr((course, accelerator.num_processes)), practice.fingerprint(practice.TRAINED_ON))
    if len(batches) >= _WORTH_COMPILING and integers.are_faster(accelerator.device):
        integers.put_in(learner.base.model.layers, lambda: learner(batches[0]))
    loop = Loop(learner, accelerator, checkpoint, key, course.seed)
    loop.run([_Planned("adapting", samples, len(batches), 0, batches)])
    accelerator.wait_for_everyone()
    if not accelerator.is_main_process:
        return None
    # Its name tells one adapter from another, and so their profiles.
    stored = save(learner.adapter())
    adapter = folder / f"{name}-adapted-{digest(stored)[:8]}.safetensors"
    with replacing(adapter) as partial:
        partial.write_bytes(stored)
    checkpoint.unlink(missing_ok=True)
    return Base(adapter.stem, base.checkpoint, adapter)
