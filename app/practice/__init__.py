"""The project's own training data: catalogues with labelled requests, all model-written and model-labelled.

A file's first line is {"functions": […]}. Each other line has "prompt", "kind" and "calls" (none, for a decline), and
may have "history", "context" and "now". A call with "missing" lacks those required values. Lines of the kind
"log" repeat each other as real traffic does, and serve as a user's examples.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..catalog import Catalog
from ..conversation import Call, Request
from ..storage.cache import digest

_FOLDER = Path(__file__).parent


def _named_in(listing: str) -> list[Path]:
    return [_FOLDER / f"{name}.jsonl" for name in (_FOLDER / listing).read_text("utf-8").split()]


# Each is in an order whose every start has catalogues of several kinds.
FILES = _named_in("order.txt")
# No adapter is trained on these, so that its profile can be fitted on them.
HELD_OUT = _named_in("held-out.txt")
TRAINED_ON = [path for path in FILES if path not in HELD_OUT]


@dataclass(frozen=True)
class Exercise:
    request: Request
    kind: str
    calls: tuple[Call, ...]
    missing: tuple[str, ...]


@dataclass(frozen=True)
class Practice:
    name: str
    catalog: Catalog
    exercises: list[Exercise]
    log: list[Exercise]


def read_practice(path: Path) -> Practice:
    first, *rows = map(json.loads, path.read_bytes().splitlines())
    exercises = [
        Exercise(
            Request.read(*map(row.get, ("prompt", "context", "history", "now"))),
            row["kind"],
            tuple(Call(call["name"], call["parameters"]) for call in row["calls"]),
            tuple(name for call in row["calls"] for name in call.get("missing", ())),
        )
        for row in rows
    ]
    own, log = ([one for one in exercises if (one.kind == "log") == is_log] for is_log in (False, True))
    return Practice(path.stem, Catalog(first["functions"]), own, log)


def fingerprint(files: Iterable[Path]) -> str:
    return digest(*(line for path in files for line in path.read_bytes().splitlines()))
