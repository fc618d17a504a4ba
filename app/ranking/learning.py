"""Fits the features' weights to requests whose right answers are known."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..conversation import Call
from .evidence import ArgumentEvidence
from .outcomes import Mask, Outcomes, log_weights
from .registry import Vector

_STEPS, _RATE = 200, 0.15
# How hard the weights are pulled towards 0.
_DECAY = 0.5


@dataclass(frozen=True)
class Label:
    """Any one of the calls is right. With none, declining is."""

    calls: Sequence[Call] = ()
    # The required values that the request lacks.
    missing: Sequence[str] = ()


@dataclass(frozen=True)
class Case:
    """A request's outcomes as numbers alone, and which of them are right."""

    rows: Vector
    argument_rows: Vector
    owners: NDArray[np.intp]
    keepable: Mask
    right_rows: Mask
    right_to_keep: Mask
    right_to_drop: Mask


def same_value(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same_value(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same_value, first, second))
    if isinstance(first, str) and isinstance(second, str):
        return first.lower() == second.lower()
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)


def _right_moves(evidence: ArgumentEvidence, call: Call, missing: Sequence[str]) -> tuple[bool, bool]:
    """Whether keeping the argument is right, and whether dropping it is."""
    name, parameter = evidence.argument.name, evidence.parameter
    is_right = name in call.parameters and same_value(evidence.argument.value, call.parameters[name])
    if missing:
        # It is enough to ask for the right thing, and not for what the request gives.
        return name not in missing and not evidence.refusal, not (is_right and parameter.required)
    notes = parameter.node.notes
    is_default = not parameter.required and "default" in notes and call.parameters.get(name) == notes["default"]
    return is_right and not evidence.refusal, name not in call.parameters or is_default


def labelled(outcomes: Outcomes, label: Label) -> Case | None:
    """None, if the right function is not on the shortlist."""
    rows = np.zeros(len(outcomes.rows), bool)
    keep, drop = (np.ones(len(outcomes.arguments), bool) for _ in range(2))
    for (place, row), call in product(enumerate(outcomes.rows), label.calls):
        if row.hypothesis and row.hypothesis.function.name == call.name:
            moves = [_right_moves(argument, call, label.missing) for argument in row.hypothesis.arguments]
            has_all = label.missing or call.parameters.keys() <= row.hypothesis.hypothesis.values.keys()
            if has_all and all(map(any, moves)):
                rows[place], own = True, outcomes.owners == place
                keep[own], drop[own] = np.array(moves, bool).reshape(-1, 2).T
    if not rows.any():
        names: Collection[str | None] = [call.name for call in label.calls] or [None]
        rows[:] = [
            not row.hypothesis and (row.function.name if row.function else None) in names for row in outcomes.rows
        ]
    case = Case(outcomes.features, outcomes.argument_features, outcomes.owners, outcomes.keepable, rows, keep, drop)
    return case if rows.any() else None


class _Batch:
    """All the cases' rows in one table."""

    def __init__(self, cases: Sequence[Case]) -> None:
        sizes = np.array([len(case.rows) for case in cases])
        self._firsts, self._cases = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(cases)), sizes)
        self._owners = np.concatenate([case.owners + first for case, first in zip(cases, self._firsts, strict=True)])
        self.rows, self._argument_rows, keepable, right_rows, keep, drop = (
            np.concatenate([getattr(case, name) for case in cases])
            for name in ("rows", "argument_rows", "keepable", "right_rows", "right_to_keep", "right_to_drop")
        )
        # Each table has the features of some scopes alone, and its other columns are skipped.
        self._columns, self._argument_columns = (np.flatnonzero(t.any(0)) for t in (self.rows, self._argument_rows))
        self.width = self.rows.shape[1]
        self.rows, self._argument_rows = self.rows[:, self._columns], self._argument_rows[:, self._argument_columns]
        self._everything = (np.ones(len(self.rows), bool), keepable, np.ones(len(keep), bool))
        self._right = (right_rows, keep, drop)

    def _expected(self, weights: Vector, rows: Mask, keep: Mask, drop: Mask) -> tuple[float, Vector]:
        """The log of the summed weight of these outcomes, and their mean features, each added up over the cases."""
        gains = self._argument_rows @ weights[self._argument_columns]
        logs = np.where(rows, log_weights(self.rows @ weights[self._columns], gains, self._owners, keep, drop), -np.inf)
        totals = np.logaddexp.reduceat(logs, self._firsts)
        shares = np.exp(logs - totals[self._cases])
        kept = np.where(drop, np.exp(-np.logaddexp(0, -gains)), 1.0) * keep
        means = np.zeros(self.width)
        means[self._columns] = shares @ self.rows
        means[self._argument_columns] = (shares[self._owners] * kept) @ self._argument_rows
        return float(totals.sum()), means

    def loss(self, weights: Vector) -> tuple[float, Vector]:
        """The negative log-likelihood of the right answers, and its gradient."""
        (total, usual), (right, wanted) = (self._expected(weights, *masks) for masks in (self._everything, self._right))
        return total - right, usual - wanted


def loss(cases: Sequence[Case], weights: Vector) -> float:
    """In nats a case."""
    return _Batch(cases).loss(weights)[0] / len(cases)


def learn(cases: Sequence[Case], kept: Vector | float = 1.0) -> Vector:
    """Maximises the likelihood of the right answers, with Adam. `kept` is 0 for each weight that is to stay 0."""
    batch = _Batch(cases)
    weights, mean, square = (np.zeros(batch.width) for _ in range(3))
    for step in range(1, _STEPS + 1):
        slope = (batch.loss(weights)[1] + _DECAY * weights) * kept
        mean += 0.1 * (slope - mean)
        square += 0.01 * (slope**2 - square)
        rate = _RATE * min(1, 2 * (1.01 - step / _STEPS))
        weights -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return weights
