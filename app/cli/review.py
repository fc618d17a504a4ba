"""Walks through the least sure results, and keeps each verdict as an example."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from . import flags
from .terminal import brief, harmless, say

if TYPE_CHECKING:
    from ..catalog import Catalog
    from ..conversation import Request

Calls = list[dict[str, Any]]


class _GoBack(Exception):
    """The user wants the row before this one again."""


@dataclass(frozen=True)
class _Result:
    request: "Request"
    # The prompt and its setting, as an example has them.
    asked: dict[str, Any]
    calls: Calls
    confidence: float
    # Its status, where that says that it has no answer to accept.
    unanswered: str | None
    # Its question and its runners-up, where it has them.
    doubts: dict[str, str]


def review(
    results: Annotated[Path, typer.Argument(help="The results of `app run`: CSV, or JSON with --details.")],
    examples: Annotated[Path, typer.Option(help="The .jsonl file that verdicts are added to.")],
    functions: flags.Functions = None,
    details: Annotated[Path | None, typer.Option(help="The run's details, which hold the confidences.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many.")] = None,
) -> None:
    """Accept, correct or decline the least sure results, and so collect examples."""
    from ..teaching.collecting import check_collection
    from ..teaching.replay import RequestKey

    catalog = flags.load_catalog(functions)
    check_collection(examples, [results, *(functions or ()), *filter(None, [details])])
    seen = flags.load_examples([examples], catalog).examples if examples.exists() and examples.stat().st_size else []
    done = {RequestKey.of(example.request) for example in seen}
    rows = {RequestKey.of(row.request): row for row in _read_results(results, details, catalog)}
    waiting = sorted((row for key, row in rows.items() if key not in done), key=lambda row: row.confidence)[:limit]
    added = _walk(waiting, catalog, examples)
    say(f"Added {added} to {examples}. Use them with --examples {examples}")


def _walk(waiting: list[_Result], catalog: "Catalog", examples: Path) -> int:
    """Each verdict is written at once, and going back takes it out again. Returns how many are left."""
    from ..teaching.collecting import add_example, remove_example

    given: list[dict[str, Any] | None] = []
    while len(given) < len(waiting):
        row = waiting[len(given)]
        say(f"\n[{len(given) + 1}/{len(waiting)}] {_shown(row)}")
        try:
            verdict = _verdict(row, catalog)
        except _GoBack:
            if given and (last := given.pop()):
                remove_example(examples, last)
            continue
        except (EOFError, KeyboardInterrupt):
            say("")
            break
        example = None
        if verdict is not None:
            single: dict[str, Any] = verdict[0] if verdict else {"name": None, "parameters": {}}
            add_example(examples, example := row.asked | ({"calls": verdict} if len(verdict) > 1 else single))
        given.append(example)
    return sum(map(bool, given))


def _read_results(results: Path, details: Path | None, catalog: "Catalog") -> list[_Result]:
    from ..storage.documents import read_document
    from ..storage.prompts import PromptFile
    from ..teaching.sheet_rows import sheet_entries

    file = PromptFile(results)
    about = read_document(details) if details else [{}] * len(file)
    if (file.kind != "table" and not details) or not isinstance(about, list) or len(about) != len(file):
        raise InputError(f"{results}: needs its confidences; name the same run's details with --details")
    entries = [entry for entry in file if not entry.error and entry.prompt.strip()]
    rows = []
    for entry in sheet_entries(entries, catalog) if file.kind == "table" else entries:
        try:
            # A sheet has its own statuses, and may have been sorted since.
            rows.append(_result(entry.fields, entry.fields if file.kind == "table" else about[entry.index]))
        except InputError as error:
            raise InputError(f"{entry.place}: {error}") from error
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{entry.place}: is not a result of `app run` ({error!r})") from error
    return rows


def _result(fields: dict[str, Any], details: dict[str, Any]) -> _Result:
    from ..batch.output import runners_up_text
    from ..conversation import Request
    from ..teaching.examples import UNANSWERED, stated_calls
    from ..teaching.sheet_rows import SETTING

    confidence, status = float(str(details["confidence"]).replace(",", ".")), str(details.get("status")).lower()
    setting = {key: fields[key] for key in SETTING if fields.get(key)} | (details.get("setting") or {})
    calls = [{"name": name, "parameters": values or {}} for name, values in stated_calls(fields)]
    unanswered = status if status in UNANSWERED and not calls else None
    request = Request.read(fields["prompt"], **setting)
    others = details.get("runners_up") or ""
    doubts = {
        "question": details.get("question") or "",
        "runners-up": others if isinstance(others, str) else runners_up_text(others),
    }
    return _Result(request, {"prompt": fields["prompt"]} | setting, calls, confidence, unanswered, doubts)


def _shown(row: _Result) -> str:
    calls = "; ".join(f"{call['name']} {json.dumps(call['parameters'], ensure_ascii=False)}" for call in row.calls)
    setting = "".join(f"\n  {key}: {brief(value, 200)}" for key, value in row.asked.items() if key != "prompt")
    doubts = "".join(f"\n  {key}: {brief(value, 200)}" for key, value in row.doubts.items() if value)
    answer = f"{calls or row.unanswered or 'no call'}  ({row.confidence:.2f})"
    return f"{brief(row.request.text, 600)}{setting}\n  → {answer}{doubts}"


def _ask(question: str) -> str:
    print(harmless(question), end="", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip()


def _verdict(row: _Result, catalog: "Catalog") -> Calls | None:
    """The right calls, or None to skip."""
    while True:
        key = _ask(f"  {'' if row.unanswered else '[a]ccept, '}[c]orrect, [d]ecline, [s]kip, [b]ack, [q]uit: ")[
            :1
        ].lower()
        try:
            match key:
                case "a" if row.unanswered:
                    say(f"  Its status is {row.unanswered}, so there is no answer to accept")
                case "a":
                    return [_checked(call["name"], call["parameters"], catalog) for call in row.calls]
                case "c":
                    return [_corrected(next(iter(row.calls), {}), catalog)]
                case "d":
                    return []
                case "s":
                    return None
                case "b":
                    raise _GoBack
                case "q":
                    raise EOFError
        except InputError as error:
            say(f"  {error}")


def _checked(name: str, parameters: dict[str, Any], catalog: "Catalog") -> dict[str, Any]:
    from ..teaching.examples import checked_call

    return {"name": name, "parameters": checked_call(name, parameters, catalog).parameters}


def _corrected(call: dict[str, Any], catalog: "Catalog") -> dict[str, Any]:
    from ..storage.sheets import value_of

    name = _ask(f"  function [{call.get('name', '')}]: ") or call.get("name", "")
    if name not in catalog:
        raise InputError(f"no function is called {name!r}; there are {brief(', '.join(f.name for f in catalog), 400)}")
    values = {
        m.name: call["parameters"][m.name]
        for m in catalog[name].compiled.members
        if m.name in call.get("parameters", ())
    }
    for member in catalog[name].compiled.members:
        shown = json.dumps(values[member.name], ensure_ascii=False) if member.name in values else ""
        typed = _ask(f"  {member.name} [{shown}] (- for none): ")
        if typed == "-":
            values.pop(member.name, None)
        elif typed:
            values[member.name] = value_of(typed, member.node.types, member.required)
    return _checked(name, values, catalog)
