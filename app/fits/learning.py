"""Fits a scorer to decisions whose right answers are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .fit import Scorer, Signals

_STEPS, _RATE = 400, 0.03
# At each step a decision goes without this share of its signals, so that no few of them are relied on.
_DROPPED = 0.1


@dataclass(frozen=True)
class Decision:
    """One of `rows` was to be taken, or none of them, which scores 0. `right` is empty where none was right."""

    rows: Sequence[Signals]
    right: frozenset[int]
    weight: float = 1.0
    may_decline: bool = True


def learn(decisions: Sequence[Decision], hidden: int = 0, caution: float = 1.0) -> Scorer:
    """Maximises the likelihood of the right answers, with Adam. `caution` pulls the weights towards 0."""
    decisions = [decision for decision in decisions if decision.rows]
    rows = [row for decision in decisions for row in decision.rows]
    names = sorted({name for row in rows for name, value in row.items() if value and not np.isnan(value)})
    usual = np.nanmean([[row.get(name, 0.0) for name in names] for row in rows], axis=0)
    random = np.random.default_rng(0)
    shape = (len(names) + 1, hidden)
    start = Scorer(names, usual, np.zeros(shape[0]), random.normal(0, 0.1, shape), random.normal(0, 0.1, hidden))
    whole = start.table(rows).astype(np.float32)
    sizes = np.array([len(decision.rows) for decision in decisions])
    firsts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    right = np.array([index in d.right for d in decisions for index in range(len(d.rows))])
    weight, may_decline, declined = np.array([(d.weight, d.may_decline, not d.right) for d in decisions]).T
    parts = [part.astype(np.float32) for part in (start.weights, start.hidden, start.outputs)]
    means, squares = ([np.zeros_like(part) for part in parts] for _ in range(2))
    # The last column is the constant. A plain weighted sum has too few weights to need it.
    dropped = np.array([_DROPPED * bool(hidden)] * len(names) + [0], np.float32)
    for step in range(1, _STEPS + 1):
        kept = (random.random((len(sizes), shape[0]), np.float32) >= dropped) / (1 - dropped)
        table = whole * kept[owner]
        layer = np.maximum(table @ parts[1], 0)
        odds = np.exp(np.clip(table @ parts[0] + layer @ parts[2], -40, 40))
        everything = np.add.reduceat(odds, firsts) + may_decline
        wanted = np.add.reduceat(odds * right, firsts) + declined
        error = (weight[owner] * odds * (1 / everything[owner] - right / wanted[owner])).astype(np.float32)
        slopes = [error @ table, table.T @ (np.outer(error, parts[2]) * (layer > 0)), error @ layer]
        for part, slope, mean, square in zip(parts, slopes, means, squares, strict=True):
            slope += caution * part
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            rate = _RATE * min(1, 2 * (1.01 - step / _STEPS))
            part -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return replace(start, weights=parts[0].astype(float), hidden=parts[1].astype(float), outputs=parts[2].astype(float))
