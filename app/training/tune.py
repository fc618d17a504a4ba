"""Tunes a model on whole calls, and writes a folder that `--model` runs."""

import logging
import math
import random
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from accelerate.utils import set_seed

from ..calling.caller import Caller
from ..calling.options import Options
from ..calling.preparing import with_room
from ..calling.result import Result
from ..calling.runtime import Runtime, Settings
from ..candidates import Candidates, parameters_of
from ..catalog import Catalog
from ..dialects import Dialect
from ..dialects.tuned import TunedPrompts
from ..errors import InputError
from ..mentions.dates import layout_wanted
from ..mentions.mentions import Mentions
from ..mentions.support import support
from ..retrieval.generative import CATALOG_FILE, fingerprint
from ..storage.cache import digest
from ..storage.files import to_json, write_text
from ..teaching.examples import Example
from ..teaching.memorising import without_private_values
from ..teaching.swapping import multiplied
from ..teaching.tuning import Tuning
from ..weights.locate import TRAINED_MANIFEST, TRAINED_WEIGHTS, TUNED_MANIFEST
from .base import Base
from .export import write_weights
from .learners import Learner
from .loop import Loop, Stage
from .samples import Sample
from .train import CHECKPOINT, prepare_folder, start_accelerator

_BATCH_SIZE = 8
# Fewer examples than this are multiplied.
_ENOUGH = 700
_FEWEST_EXAMPLES, _MOST_HELD_OUT = 5, 100
log = logging.getLogger("gramcall")


@dataclass(frozen=True)
class Plan:
    base: str
    epochs: float = 2.0
    hold_out: float = 0.08
    max_steps: int | None = None
    seed: int = 0


def _is_spelled_out(value: Any, mentions: Mentions) -> bool:
    return bool(mentions.places(value) if isinstance(value, str) else support(value, mentions))


def _record(examples: Sequence[Example], catalog: Catalog, base: str) -> Tuning:
    tuning = Tuning(base=base, fingerprints={}, declines=any(not example.calls for example in examples))
    for example in examples:
        mentions = Mentions(example.request)
        for call in example.calls:
            tuning.fingerprints[call.name] = fingerprint(catalog[call.name])
            implied = {name for name, value in call.parameters.items() if not _is_spelled_out(value, mentions)}
            tuning.implied[call.name] = sorted(implied.union(tuning.implied.get(call.name, ())))
    dated = any(example.request.now for example in examples)
    for name in tuning.fingerprints:
        for parameter in parameters_of(catalog[name]):
            layout = layout_wanted(parameter.wording, parameter.node.notes.get("format"), dated)
            if parameter.takes_text and layout:
                tuning.layouts = sorted({*tuning.layouts, layout})
            if parameter.is_closed or (parameter.takes_text and layout):
                tuning.implied[name] = sorted({*tuning.implied[name], parameter.name})
    return tuning


def _sample(example: Example, dialect: Dialect, tuning: Tuning) -> Sample:
    answer = TunedPrompts.answer(next(iter(example.calls), None))
    prompt = TunedPrompts(dialect, Candidates(with_room(example.request)), tuning.layouts).prompt
    return Sample(tuple(prompt.tokens), tuple(dialect.vocabulary.encode_plain(answer)))


def _answers(runtime: Runtime, catalog: Catalog, examples: Sequence[Example]) -> list[tuple[Result, bool]]:
    caller = Caller.on(runtime, catalog, Options(min_confidence=0))
    results = caller.engine.run_each(caller.task(example.request, catalog) for example in examples)
    return [(result, result.calls == example.calls) for result, example in zip(results, examples, strict=True)]


def _caution(answers: Sequence[tuple[Result, bool]]) -> float:
    """The power of the model's probabilities that best predicts being right, drawn towards 1 where cases are few."""
    made = [(min(max(result.confidence, 1e-3), 0.995), right) for result, right in answers if result.calls]

    def cost(power: float) -> float:
        return 2 * math.log(power) ** 2 - sum(math.log(p**power if right else 1 - p**power) for p, right in made)

    return round(float(min(np.geomspace(0.25, 4, 41), key=cost)), 3)


def _percent(answers: Sequence[tuple[Result, bool]]) -> float:
    return round(100 * sum(right for _, right in answers) / len(answers), 1)


def tune(catalog: Catalog, examples: Sequence[Example], plan: Plan, folder: Path) -> dict[str, Any] | None:
    """The report, or None in all but the main process."""
    started = time.monotonic()
    usable = list({repr(example.request): example for example in examples if len(example.calls) <= 1}.values())
    usable, left_out = without_private_values(usable, catalog)
    if left_out:
        log.warning("%s", left_out)
    if len(usable) < _FEWEST_EXAMPLES or not any(example.calls for example in usable):
        raise InputError(
            f"tuning needs {_FEWEST_EXAMPLES} examples of one call each, or more; `app examples` drafts some"
        )
    prepare_folder(folder)
    accelerator = start_accelerator()
    set_seed(plan.seed)
    random.Random(plan.seed).shuffle(usable)
    count = min(int(len(usable) * plan.hold_out), _MOST_HELD_OUT)
    held, learned = usable[:count], multiplied(usable[count:], catalog, _ENOUGH, plan.seed)
    base, tuning = Base.named(plan.base), _record(learned, catalog, Path(plan.base).name)
    with tempfile.TemporaryDirectory() as scratch:
        untuned = Runtime(Settings(str(base.write(Path(scratch, "base.gguf"))), disk_cache=False))
        dialect = untuned.dialect
    samples = [_sample(example, dialect, tuning) for example in learned]
    steps = math.ceil(math.ceil(len(samples) / _BATCH_SIZE) * plan.epochs)
    stage = Stage("tuning", samples, min(steps, plan.max_steps or steps), _BATCH_SIZE)
    log.info("Tuning %s on %s: %d examples, %d of them made by swapping values; %d held out",
             plan.base, accelerator.device, len(learned), len(learned) + count - len(usable), count)  # fmt: skip
    learner = Learner(base.load(), [], "lora")
    Loop(
        learner, accelerator, folder / CHECKPOINT, digest(repr((plan, stage, accelerator.num_processes))), plan.seed
    ).run([stage])
    accelerator.wait_for_everyone()
    if not accelerator.is_main_process:
        return None

    write_weights(learner, [], base, folder / ".new.gguf")
    del learner
    # The record goes first and comes back last, so that parts of two trainings are never read together.
    for record in (TRAINED_MANIFEST, TUNED_MANIFEST):
        (folder / record).unlink(missing_ok=True)
    (folder / ".new.gguf").replace(folder / TRAINED_WEIGHTS)
    write_text(folder / CATALOG_FILE, to_json([function.model_dump() for function in catalog]))
    tuning.report = {"examples": len(usable) - count, "held_out": count, "steps": stage.steps, "seed": plan.seed}
    write_text(folder / TUNED_MANIFEST, tuning.model_dump_json())
    (folder / CHECKPOINT).unlink(missing_ok=True)
    if held:
        log.info("Scoring the %d held-out examples, before and after", count)
        after = _answers(Runtime(Settings(str(folder))), catalog, held)
        before = _answers(untuned, catalog, held)
        changes = [now - then for (_, then), (_, now) in zip(before, after, strict=True)]
        tuning.report |= {"right_before": _percent(before), "right_after": _percent(after)}
        tuning.report |= {"gained": changes.count(1), "lost": changes.count(-1)}
        tuning.caution = _caution(after)
    tuning.report["seconds"] = round(time.monotonic() - started)
    write_text(folder / TUNED_MANIFEST, tuning.model_dump_json())
    return tuning.report
