"""Figures as pictures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .bench import Standing
from .metrics import Point

_OURS, _OTHERS = "#1f6feb", "#9aa4af"


def draw(standings: Sequence[Standing], title: str, path: Path) -> None:
    figure = Figure(figsize=(9, 2.4), layout="constrained")
    figure.suptitle(title, fontsize=10)
    shown = [standing for standing in standings if standing.median_ms is not None][::-1]
    colours = [_OURS if standing.name.startswith("gramcall") else _OTHERS for standing in shown]
    panels: list[tuple[str, list[float | None], str]] = [
        ("Calls a second, whole process", [s.calls_a_second for s in shown], "%.2f"),
        ("One call, median ms", [s.median_ms for s in shown], "%.0f"),
        ("Wholly right, %", [s.right_percent for s in shown], "%.0f"),
    ]
    panels = [panel for panel in panels if None not in panel[1]]
    for axes, (label, values, style) in zip(figure.subplots(1, len(panels), sharey=True), panels, strict=True):
        axes.bar_label(axes.barh([standing.name for standing in shown], values, color=colours), fmt=style, padding=3)
        axes.set_title(label, fontsize=9, loc="left")
        axes.set_xticks([])
        axes.margins(x=0.2)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    _save(figure, path)


def draw_lines(lines: Mapping[str, Sequence[tuple[object, float]]], across: str, up: str, path: Path) -> None:
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    for name, points in lines.items():
        axes.plot(*zip(*points, strict=True), marker=("o" if len(points) < 10 else ""), label=name.replace("$", r"\$"))
    axes.set(xlabel=across, ylabel=up)
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    _save(figure, path)


def draw_coverage(sets: Mapping[str, Sequence[Point]], path: Path) -> None:
    lines = {name: [(point.covered, point.right) for point in points] for name, points in sets.items()}
    draw_lines(lines, "Calls kept, surest first, %", "Of those, wholly right, %", path)


def _save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gramcall"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
