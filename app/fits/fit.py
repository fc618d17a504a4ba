"""A fit is four scorers for one model family, kept as JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMAT = 1
FOLDER = Path(__file__).parent
# A signal that is left out is 0. One that could not be measured is NaN, and counts as its usual value.
Signals = Mapping[str, float]
Array = NDArray[np.float64]


def sigmoid(score: float) -> float:
    return 1 / (1 + math.exp(-max(min(score, 30), -30)))


def softmax(scores: Sequence[float] | Array) -> list[float]:
    weights = np.exp(np.subtract(scores, max(scores)))
    return list(map(float, weights / weights.sum()))


def squashed(nats: float) -> float:
    """Keeps a sure model's large log-probabilities from drowning every other signal."""
    return math.copysign(math.log1p(abs(nats)), nats)


@dataclass(frozen=True)
class Scorer:
    """A weighted sum of signals, plus one small layer for those that count only together."""

    signals: list[str]
    usual: Array
    weights: Array
    hidden: Array
    outputs: Array

    def table(self, rows: Sequence[Signals]) -> Array:
        table = np.array([[row.get(name, 0.0) for name in self.signals] for row in rows], float)
        centred = np.nan_to_num(table.reshape(len(rows), len(self.signals)) - self.usual)
        return np.column_stack([centred, np.ones(len(rows))])

    def __call__(self, rows: Sequence[Signals]) -> list[float]:
        return self.of_table(self.table(rows))

    def of_table(self, table: Array) -> list[float]:
        # Not a matrix product: BLAS would start threads that spin against llama.cpp's.
        layer = np.maximum(np.einsum("rs,sh->rh", table, self.hidden), 0)
        return list(map(float, (table * self.weights).sum(1) + (layer * self.outputs).sum(1)))

    def as_json(self) -> dict[str, Any]:
        arrays = {field.name: np.round(getattr(self, field.name), 4).tolist() for field in fields(self)[1:]}
        return {"signals": self.signals, **arrays}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Scorer":
        return cls(stored["signals"], *(np.array(stored[field.name], float) for field in fields(cls)[1:]))


@dataclass(frozen=True)
class Fit:
    # The model that it was fitted on, as its GGUF names it.
    model: str
    # Which function; which value, against leaving it out; whether the call was asked for; whether all of it is right.
    function: Scorer
    value: Scorer
    asked: Scorer
    right: Scorer

    def as_text(self) -> str:
        lines = [f'"format": {FORMAT}', f'"model": {json.dumps(self.model)}']
        lines += [f'"{field.name}": {json.dumps(getattr(self, field.name).as_json())}' for field in fields(self)[1:]]
        return "{\n" + ",\n".join(lines) + "\n}\n"


@cache
def load_fit(name: str) -> Fit:
    stored = json.loads((FOLDER / f"{name}.json").read_bytes())
    return Fit(stored["model"], *(Scorer.from_json(stored[field.name]) for field in fields(Fit)[1:]))
