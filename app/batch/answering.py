"""From entries to rows, on this machine."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..calling.caller import Caller
from ..calling.pinning import check_pins
from ..calling.pipeline import Trace
from ..calling.result import Result
from ..calling.transcribing import provenance, setting_of
from ..catalog import Catalog
from ..conversation import Request
from ..engine.engine import Pending
from ..engine.jobs import Task
from ..errors import GramcallError, InputError, ModelError
from ..storage.documents import parse_json
from ..storage.prompts import Entry
from ..teaching.sheet_rows import SETTING
from .journal import Row


@dataclass(frozen=True)
class Defaults:
    """What an entry gets unless it has its own."""

    context: str | None = None
    history: Any = None
    now: str | None = None


def result_row(result: Result, multi: bool) -> dict[str, Any]:
    if multi:
        return {"prompt": result.prompt, "calls": [{"name": c.name, "parameters": c.parameters} for c in result.calls]}
    return {"prompt": result.prompt, "name": result.name, "parameters": result.parameters}


def details_row(index: int, result: Result, seconds: float, tokens: int) -> dict[str, Any]:
    details: dict[str, Any] = {"index": index, "status": result.status, "seconds": round(seconds, 4), "tokens": tokens}
    details |= {"confidence": round(result.confidence, 4), "reason": result.reason, "function": result.function}
    details["runners_up"] = [{"name": name, "probability": round(share, 4)} for name, share in result.runners_up]
    if result.status == "incomplete":
        details |= {"found": result.found, "missing": list(result.missing), "question": result.question}
    if result.draft:
        details["draft"] = [asdict(call) for call in result.draft]
    details["edits"] = [asdict(edit) for edit in result.edits]
    details["cuts"] = list(result.cuts)
    return details | provenance(result)


def _own(entry: Entry, key: str) -> Any:
    """A sheet's cell holds a history or pins as JSON."""
    if key in entry.dropped and key == "pinned":
        raise InputError(entry.dropped[key])
    value = entry.get(key)
    if value in (None, ""):
        return None
    return parse_json(value, key) if entry.cells and key in ("history", "pinned") else value


@dataclass
class Answering:
    caller: Caller
    catalog: Catalog | None
    defaults: Defaults = Defaults()
    keep: tuple[str, ...] = ()
    # Whether a row's details hold, under "grammar", the texts of the grammars that were sampled.
    with_grammars: bool = False
    _grammars: dict[int, list[str]] = field(default_factory=dict)
    _requests: dict[int, Request] = field(default_factory=dict)

    def task(self, entry: Entry) -> Task[Result]:
        if entry.error:
            raise InputError(entry.error)
        try:
            given = {key: value for key in SETTING if (value := _own(entry, key)) is not None}
            own = replace(self.defaults, **given)
            request = Request.read(entry.prompt, own.context, own.history, own.now, entry.get("locale"))
            catalog = self.catalog if entry.get("functions") is None else Catalog(entry.get("functions"))
            pinned = check_pins(_own(entry, "pinned"), catalog or Catalog())
        except InputError as error:
            raise InputError(f"{entry.place}: {error}") from error

        def watch(trace: Trace) -> None:
            if self.with_grammars:
                self._grammars.setdefault(entry.index, []).append(trace.grammar.text)

        self._requests[entry.index] = request
        return (yield from self.caller.task(request, catalog or Catalog(), watch, pinned=pinned))

    def __call__(self, entries: Iterable[Entry]) -> Iterator[Row]:
        flying: dict[int, Entry] = {}

        def tasks() -> Iterator[Task[Result]]:
            for number, entry in enumerate(entries):
                flying[number] = entry
                yield self.task(entry)

        for number, pending in self.caller.engine.run_all(tasks()):
            if isinstance(pending.error, ModelError):  # every other entry would fail in the same way
                raise pending.error
            yield self.row(flying.pop(number), pending)

    def row(self, entry: Entry, pending: Pending[Result]) -> Row:
        error = pending.error
        reason = str(error) if isinstance(error, GramcallError) else f"internal error: {error!r}"
        result = Result(prompt=entry.prompt, status="failed", reason=reason) if error else pending.value
        kept = {name: entry.get(name) for name in self.keep}
        details = details_row(entry.index, result, pending.seconds, pending.evaluated)
        if (request := self._requests.pop(entry.index, None)) and (setting := setting_of(request, result)):
            details["setting"] = setting
        if self.with_grammars:
            details["grammar"] = self._grammars.pop(entry.index, [])
        return Row(result=result_row(result, self.caller.options.multi) | kept, details=details)
