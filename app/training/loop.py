"""Runs the stages in turn, on however many processes `accelerate launch` started, with a checkpoint to resume from."""

import logging
import math
import pickle
import random
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from transformers import get_cosine_schedule_with_warmup

from ..storage.files import replacing
from . import integers
from .learners import Learner
from .samples import Sample

_WARM_UP = 0.03
_BASE_RATES = {"rows": 0.0, "lora": 6e-4, "all": 2e-4}
_ROWS_RATE, _ROWS_DECAY = 0.02, 0.3
_FEATURE_BATCH = 32
_WHITENING_SAMPLES = 768
# Batches to read, from which integers repay the half minute of compiling.
_WORTH_COMPILING = 100
_REPORT_SECONDS, _CHECKPOINT_SECONDS = 10, 60
log = logging.getLogger("gramcall")


@dataclass(frozen=True)
class Stage:
    name: str
    samples: list[Sample]
    steps: int
    batch_size: int

    def batches(self, seed: int) -> Iterator[list[Sample]]:
        """The same for every process and on resuming. Samples of like length go together, to waste less on padding."""
        shuffler, size, left = random.Random(f"{seed} {self.name}"), self.batch_size, self.steps
        while left:
            order = shuffler.sample(self.samples, len(self.samples))
            pools = (
                sorted(order[i : i + size * 8], key=lambda s: len(s.prompt) + len(s.answer))
                for i in range(0, len(order), size * 8)
            )
            for pool in pools:
                batches = [pool[i : i + size] for i in range(0, len(pool), size)]
                for batch in shuffler.sample(batches, len(batches))[:left]:
                    left -= 1
                    yield batch


class _Meter:
    def __init__(self, label: str, done: int, total: int) -> None:
        self._label, self._first, self._total = label, done, total
        self._started = self._reported = time.monotonic()

    def report(self, done: int, note: str = "") -> None:
        now = time.monotonic()
        if now - self._reported >= _REPORT_SECONDS or done == self._total:
            left = timedelta(seconds=round((now - self._started) / (done - self._first) * (self._total - done)))
            log.info("%s: %d/%d%s, %s left", self._label, done, self._total, note, left)
            self._reported = now


class Loop:
    """`key` stands for the data and the settings: a checkpoint with another key is ignored."""

    def __init__(self, learner: Learner, accelerator: Accelerator, checkpoint: Path, key: str, seed: int) -> None:
        self._learner, self._accelerator = learner.to(accelerator.device), accelerator
        self._checkpoint, self._key, self._seed = checkpoint, key, seed
        self._saved_at = time.monotonic()

    def run(self, stages: list[Stage], start_rows: Callable[[], None] = lambda: None) -> None:
        """Where only rows are trained, `start_rows` is called once every sample has been read."""
        learner, state = self._learner, self._restore()
        if learner.tune == "rows":
            self._featurise([sample for stage in stages for batch in stage.batches(self._seed) for sample in batch])
            start_rows()
        if len(learner.start) and not state.get("position"):
            pool = [sample for stage in stages for batch in stage.batches(self._seed) for sample in batch]
            pool = list({s.prompt: s for s in pool if s.answer[0] >= learner.base.lm_head.weight.shape[0]}.values())
            if learner.tune != "rows":
                pool = random.Random(self._seed).sample(pool, min(len(pool), _WHITENING_SAMPLES))
                self._featurise(pool)
            learner.whiten(torch.stack([learner.features[sample.prompt] for sample in pool]))
        model = self._accelerator.prepare_model(learner)
        first_stage, first_step = state.get("position") or (0, 0)
        for number, stage in enumerate(stages):
            if number >= first_stage:
                resumed = number == first_stage and first_step > 0
                self._train(model, number, stage, first_step if resumed else 0, state if resumed else {})

    def _featurise(self, samples: list[Sample]) -> None:
        learner, processes = self._learner, self._accelerator.num_processes
        todo = sorted(
            {s.prompt: s for s in samples if s.prompt not in learner.features}.values(), key=lambda s: len(s.prompt)
        )
        # Long and short batches are mixed, so that the time left is true.
        size = _FEATURE_BATCH * processes
        batches = [todo[i : i + size] for i in range(0, len(todo), size)]
        random.Random(self._seed).shuffle(batches)
        is_long = len(batches) >= _WORTH_COMPILING and integers.are_faster(self._accelerator.device)
        usual = [batch[0] for batch in batches[:_FEATURE_BATCH]]
        with integers.for_reading(learner.base.model, lambda: learner.featurise(usual)) if is_long else nullcontext():
            meter = _Meter("reading the samples", 0, len(batches))
            for done, batch in enumerate(batches, 1):
                own = batch[self._accelerator.process_index :: processes]
                states = learner.featurise(own) if own else ()
                learner.features.update(
                    gather_object([(s.prompt, x.clone()) for s, x in zip(own, states, strict=True)])
                )
                meter.report(done)
                self._save_if_due()

    def _train(self, model: Any, number: int, stage: Stage, first_step: int, state: dict[str, Any]) -> None:
        learner, accelerator = self._learner, self._accelerator
        base = [parameter for parameter in learner.base.parameters() if parameter.requires_grad]
        groups = [
            {
                "params": [learner.change],
                "lr": _ROWS_RATE / (1 if learner.tune == "rows" else 3),
                "weight_decay": _ROWS_DECAY,
            }
        ]
        optimizer = torch.optim.AdamW(
            [*groups, {"params": base, "lr": _BASE_RATES[learner.tune], "weight_decay": 0.0}], fused=True
        )
        schedule = get_cosine_schedule_with_warmup(optimizer, math.floor(_WARM_UP * stage.steps), stage.steps)
        if state:
            optimizer.load_state_dict(state["optimizer"])
            schedule.load_state_dict(state["schedule"])
        meter, average = _Meter(stage.name, first_step, stage.steps), None
        for step, batch in enumerate(stage.batches(self._seed), 1):
            if step <= first_step:
                continue
            loss = model(batch[accelerator.process_index :: accelerator.num_processes] or batch)
            accelerator.backward(loss)
            if base:
                torch.nn.utils.clip_grad_norm_(base, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            average = loss.item() if average is None else 0.9 * average + 0.1 * loss.item()
            meter.report(step, f", loss {average:.3f}")
            self._save_if_due((number, step), optimizer=optimizer, schedule=schedule)

    def _save_if_due(self, position: tuple[int, int] | None = None, **parts: Any) -> None:
        if time.monotonic() - self._saved_at < _CHECKPOINT_SECONDS or not self._accelerator.is_main_process:
            return
        learner = self._learner
        weights = {
            name: parameter.detach() for name, parameter in learner.named_parameters() if parameter.requires_grad
        }
        state = {"key": self._key, "weights": weights | {"whitening": learner.whitening}, "features": learner.features}
        with replacing(self._checkpoint) as partial:
            torch.save(state | {"position": position} | {k: v.state_dict() for k, v in parts.items()}, partial)
        self._saved_at = time.monotonic()

    def _restore(self) -> dict[str, Any]:
        try:
            state: dict[str, Any] = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            return {}
        if state.get("key") != self._key:
            log.info("The checkpoint is of other data or settings, so training starts afresh")
            return {}
        log.info("Going on from the checkpoint")
        self._learner.load_state_dict(state["weights"], strict=False)
        self._learner.features.update(state["features"])
        return state
