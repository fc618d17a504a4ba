"""Shares with their intervals, NDCG, and how well confidence predicts being right."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

_Z = 1.96


@dataclass(frozen=True)
class Figure:
    """A percentage, with its 95% interval."""

    percent: float
    low: float
    high: float
    of: int

    def __str__(self) -> str:
        return f"{self.percent:.1f} ({self.low:.0f}–{self.high:.0f})"


def share(outcomes: Sequence[bool]) -> Figure | None:
    """With Wilson's interval, which holds for few cases and at the ends."""
    if not (count := len(outcomes)):
        return None
    rate = sum(outcomes) / count
    centre = (rate + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    reach = _Z * math.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return Figure(100 * rate, 100 * max(centre - reach, 0), 100 * min(centre + reach, 1), count)


def mean(scores: Sequence[float]) -> Figure:
    centre = statistics.fmean(scores)
    reach = _Z * statistics.stdev(scores) / math.sqrt(len(scores)) if len(scores) > 1 else 1.0
    return Figure(100 * centre, 100 * max(centre - reach, 0), 100 * min(centre + reach, 1), len(scores))


def ndcg(found: Sequence[str], relevant: Sequence[str], depth: int) -> float:
    """A relevant tool that was missed still counts in the ideal ranking."""
    gained = sum(1 / math.log2(rank) for rank, name in enumerate(found[:depth], 2) if name in relevant)
    return gained / sum(1 / math.log2(rank + 2) for rank in range(min(len(set(relevant)), depth)))


def mean_ndcg(found: Sequence[Sequence[str]], relevant: Sequence[Sequence[str]], depth: int) -> float:
    return statistics.fmean(ndcg(names, truth, depth) for names, truth in zip(found, relevant, strict=True))


def separation(right: Sequence[float], wrong: Sequence[float]) -> float | None:
    """The chance that a right call has a higher confidence than a wrong one (the area under the ROC curve)."""
    if not right or not wrong:
        return None
    return sum((a > b) + (a == b) / 2 for a in right for b in wrong) / (len(right) * len(wrong))


@dataclass(frozen=True)
class Point:
    """The percentage of calls whose confidence is `threshold` or more, and of those, the percentage that are right."""

    threshold: float
    covered: float
    right: float


def coverage(calls: Sequence[tuple[float, bool]], of: int | None = None) -> list[Point]:
    """`of` is how many there are, with those that no threshold keeps."""
    points, right = {}, 0
    for kept, (confidence, is_right) in enumerate(sorted(calls, reverse=True), 1):
        right += is_right
        # Rounded down, so that the call itself passes it.
        threshold = math.floor(confidence * 1000 - 0.05) / 1000 if confidence else 0.0
        points[threshold] = Point(threshold, 100 * kept / (of or len(calls)), 100 * right / kept)
    return list(points.values())


def threshold_for(points: Sequence[Point], precision: float) -> Point | None:
    """The one that keeps the most calls."""
    return next((point for point in reversed(points) if point.right >= 100 * precision), None)


def calibration_error(calls: Sequence[tuple[float, bool]]) -> float | None:
    """The mean gap between confidence and being right, in points, over five groups of equal size."""
    ordered = sorted(calls, key=lambda call: call[0])
    groups = [ordered[len(calls) * fifth // 5 : len(calls) * (fifth + 1) // 5] for fifth in range(5)]
    return 100 * sum(abs(sum(p - right for p, right in group)) for group in groups) / len(calls) if calls else None
