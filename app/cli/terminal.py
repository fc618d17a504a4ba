"""Messages and progress go to standard error, data to standard output, and users' text does nothing to either."""

import importlib.util
import io
import logging
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from ..errors import InputError

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def brief(value: object, width: int = 70) -> str:
    text = " ".join(str(value)[: width * 4].split())
    return text if len(text) <= width else text[: width - 1] + "…"


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr, flush=True)


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def start() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    log = logging.getLogger("gramcall")
    log.addHandler(_Say())
    log.setLevel(logging.INFO)
    log.propagate = False
    warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")


def require(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if not importlib.util.find_spec(module)]:
        raise InputError(
            f"this needs the {extra} extra ({missing[0]} is missing): pip install '.[{extra}]' in the checkout"
        )


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Markdown, which reads well in a terminal too."""
    cells = [[harmless(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


@contextmanager
def progress(total: int, done: int = 0) -> Iterator[Callable[[str], None]]:
    """Yields a function that counts one step and shows its line, if any: above a bar, or plainly."""
    if sys.stderr.isatty():
        from rich import progress as bars
        from rich.console import Console

        columns = (bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn(), bars.TextColumn("left"))
        with bars.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2) as bar:
            task = bar.add_task("", total=total, completed=done)

            def step_bar(line: str) -> None:
                if line:
                    bar.console.print(harmless(line), markup=False, highlight=False, emoji=False, soft_wrap=True)
                bar.advance(task)

            yield step_bar
        return
    started, count = time.monotonic(), done

    def step(line: str) -> None:
        nonlocal count
        count += 1
        left = timedelta(seconds=round((time.monotonic() - started) / (count - done) * (total - count)))
        if line or count % max(total // 10, 1) == 0:
            say(f"[{count}/{total}, {left} left] {line}")

    yield step
