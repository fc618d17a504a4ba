"""A prompts file that was dropped on the page: its rows as they are answered, and their download."""

import asyncio
import tempfile
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from ...batch.answering import Answering
from ...batch.journal import Row
from ...batch.output import write_rows, write_sheet
from ...calling.caller import Caller, finished
from ...catalog import Catalog
from ...deadline import Deadline
from ...errors import InputError
from ...evaluation.cases import Case, catalog_of
from ...evaluation.scoring import calls_of
from ...storage.prompts import Entry, PromptFile
from ...teaching.sheet_rows import SETTING
from ..service import Emit, Service
from .labels import Labels

_AT_ONCE = 8


def clock() -> str:
    """The time that a request with no `now` is read against."""
    return datetime.now().isoformat(timespec="minutes")


def _with_case(entry: Entry, labels: Labels) -> tuple[Entry, Case | None]:
    try:
        return entry, labels.case(entry)
    except InputError as error:
        return replace(entry, error=str(error)), None


def _marks(row: Row, case: Case | None, catalog: Catalog) -> dict[str, Any]:
    """`right` is about the calls even if they were held back, since the page moves the threshold."""
    details = row["details"]
    # No grammar was sampled where an example gave the answer.
    taught = not details.pop("grammar") and details["status"] in ("ok", "no_match")
    if not case:
        return {"taught": taught}
    calls = details.get("draft") or calls_of(row["result"])
    own = catalog_of(case.entry, catalog) if calls else catalog
    right = details["status"] != "failed" and case.is_right(calls, own)
    expected = [{"name": name, "parameters": parameters} for name, parameters in case.calls]
    return {"taught": taught, "right": right, "expected": expected}


async def answer_all(service: Service, file: PromptFile, catalog: Catalog, done: Collection[int], emit: Emit) -> None:
    """Emits what is known of the batch, and then each row whose index is not in `done`."""
    labels = await service.prepared(lambda: Labels(file, catalog))
    entries = await service.prepared(lambda: [_with_case(entry, labels) for entry in file])
    if not entries:
        raise InputError(f"{file.name}: holds no prompt")
    multi = any(case and len(case.calls) > 1 for _, case in entries)
    caller = Caller.on(service.caller.runtime, None, replace(service.caller.options, multi=multi))
    await service.prepared(lambda: caller.prepare(catalog, requests=len(file)))
    emit({"total": len(file), "multi": multi, "threshold": caller.options.floor})
    answering = Answering(caller, catalog, with_grammars=True)
    waiting = (pair for pair in entries if pair[0].index not in done)

    async def work() -> None:
        for entry, case in waiting:
            pending = caller.engine.submit(answering.task(entry), waiting)
            try:
                await finished(caller.engine, pending, Deadline(service.timeout))
            except Exception as error:  # it fails alone
                pending.error = error
            row = answering.row(entry, pending)
            asked = {"prompt": entry.prompt, "clock": clock()} | {k: entry.get(k) for k in SETTING if entry.get(k)}
            emit({"row": {**row, **_marks(row, case, catalog), "asked": asked, "own": labels.own(entry)}})

    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))


def exported(rows: list[Row], as_sheet: bool) -> bytes:
    """The very bytes that `app run` would write."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results")
        write_sheet(path, lambda: rows) if as_sheet else write_rows(path, (row["result"] for row in rows), lines=False)
        return path.read_bytes()
