"""Scores answers against cases."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..batch.journal import Row
from ..catalog import Catalog
from .cases import Case, catalog_of
from .metrics import Figure, Point, calibration_error, coverage, mean, ndcg, separation, share

_CONFIDENCE_BANDS = ((0.0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01))


@dataclass
class Report:
    name: str
    cases: int
    figures: dict[str, Figure | None]
    misses: list[dict[str, Any]]
    # Of the calls made: the share that are right in each band of confidence, and how well confidence sorts them.
    right_by_confidence: dict[str, Figure | None] = field(default_factory=dict)
    confidence_auc: float | None = None
    calibration_error: float | None = None
    coverage: list[Point] = field(default_factory=list)
    # The same over every result, declines too: what would stay local in front of a fallback.
    local: list[Point] = field(default_factory=list)


def calls_of(result: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"name": c["name"], "parameters": c["parameters"]} for c in result.get("calls", [result]) if c["name"]]


def score_calls(name: str, cases: list[Case], rows: Iterable[Row], catalog: Catalog) -> Report:
    tallies: dict[str, list[bool]] = {
        key: [] for key in ("valid", "right function", "wholly right", "wrongly declined", "wrongly called")
    }
    confidences: list[tuple[float, bool]] = []
    staying: list[tuple[float, bool]] = []
    misses = []
    for case, row in zip(cases, sorted(rows, key=lambda row: row["details"]["index"]), strict=True):
        calls, details = calls_of(row["result"]), row["details"]
        answered = details["status"] != "failed"
        own = catalog_of(case.entry, catalog) if calls else catalog
        right = answered and case.is_right(calls, own)
        tallies["valid"].append(answered and not any(own[c["name"]].compiled.violation(c["parameters"]) for c in calls))
        tallies["right function"].append(answered and case.names_match(calls))
        tallies["wholly right"].append(right)
        tallies["wrongly declined" if case.calls else "wrongly called"].append(
            answered and bool(calls) != bool(case.calls)
        )
        confidences += [(details["confidence"], right)] if calls else []
        if not details.get("draft"):  # a call that was held back always goes up
            staying.append((details["confidence"], right))
        if not right:
            wanted = [{"name": function, "parameters": parameters} for function, parameters in case.calls]
            miss = {"place": case.entry.place, "prompt": case.entry.prompt, "got": calls, "wanted": wanted}
            misses.append(miss | {key: details[key] for key in ("status", "confidence", "reason")})
    bands = {
        f"{a:g} to {min(b, 1):g}": share([ok for c, ok in confidences if a <= c < b]) for a, b in _CONFIDENCE_BANDS
    }
    auc = separation([c for c, ok in confidences if ok], [c for c, ok in confidences if not ok])
    return Report(
        name,
        len(cases),
        {key: share(outcomes) for key, outcomes in tallies.items()},
        misses,
        bands,
        auc,
        calibration_error(confidences),
        coverage(confidences),
        coverage(staying, len(cases)),
    )


def score_searches(name: str, cases: list[Case], found: list[list[str]]) -> Report:
    pairs = list(zip(cases, found, strict=True))
    figures: dict[str, Figure | None] = {
        f"NDCG@{k}": mean([ndcg(names, c.tools, k) for c, names in pairs]) for k in (1, 3, 5)
    }
    misses = [
        {"place": case.entry.place, "prompt": case.entry.prompt, "got": names, "wanted": list(case.tools)}
        for case, names in pairs
        if not names or names[0] not in case.tools
    ]
    return Report(name, len(cases), figures, misses)
