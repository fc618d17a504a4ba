"""A prompts file that was dropped on the page: its rows as they are answered, its score, and its download."""

import asyncio
import tempfile
from pathlib import Path
from typing import Any

from ...batch.answering import Answering
from ...batch.journal import Row
from ...batch.output import write_rows, write_sheet
from ...calling.caller import finished
from ...catalog import Catalog
from ...deadline import Deadline
from ...evaluation.cases import Case, labelled_case
from ...evaluation.scoring import calls_of, score_calls
from ...storage.prompts import Entry, PromptFile
from ...teaching.sheet_rows import from_sheet
from ..service import Emit, Service

_AT_ONCE = 8
_KEPT = ("context", "history", "now")


def _cases(file: PromptFile, catalog: Catalog) -> dict[int, Case]:
    labelled = (e for e in file if not (e.error or e.get("skip")) and e.fields.keys() & {"name", "calls"})
    if file.kind == "table":
        labelled = (Entry(e.index, e.place, e.prompt, from_sheet(e, catalog)) for e in labelled)
    return {entry.index: labelled_case(entry) for entry in labelled}


async def answer_all(service: Service, file: PromptFile, catalog: Catalog, emit: Emit) -> dict[str, Any]:
    engine, entries, rows = service.caller.engine, iter(file), dict[int, Row]()
    cases = await service.prepared(lambda: _cases(file, catalog))
    await service.prepared(lambda: service.caller.prepare(catalog, requests=len(file)))
    emit({"total": len(file)})

    async def work() -> None:
        for entry in entries:
            answering = Answering(service.caller, catalog)
            pending = engine.submit(answering.task(entry), entries)
            try:
                await finished(engine, pending, Deadline(service.timeout))
            except Exception as error:  # it fails alone
                pending.error = error
            row = rows[entry.index] = answering.row(entry, pending)
            right = cases[entry.index].is_right(calls_of(row["result"])) if entry.index in cases else None
            emit({"row": {**row, "right": right, "setting": {key: entry.get(key) for key in _KEPT if entry.get(key)}}})

    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
    if not cases:
        return {"score": None}
    report = score_calls(file.name, list(cases.values()), [rows[index] for index in cases], catalog)
    right = report.figures["wholly right"]
    return {"score": {"right": right and vars(right), "coverage": [vars(point) for point in report.coverage]}}


def exported(rows: list[Row], as_sheet: bool) -> bytes:
    """The very bytes that `app run` would write."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results")
        write_sheet(path, lambda: rows) if as_sheet else write_rows(path, (row["result"] for row in rows), lines=False)
        return path.read_bytes()
