"""Walks through the least sure results, and keeps each verdict as an example."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from . import flags
from .terminal import brief, harmless, say

if TYPE_CHECKING:
    from ..catalog import Catalog


def review(
    results: Annotated[Path, typer.Argument(help="The results of `app run`: CSV, or JSON with --details.")],
    examples: Annotated[Path, typer.Option(help="The .jsonl file that verdicts are added to.")],
    functions: flags.Functions = None,
    details: Annotated[Path | None, typer.Option(help="The run's details, which hold the confidences.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many.")] = None,
) -> None:
    """Accept, correct or decline the least sure results, and so collect examples."""
    from ..storage.files import to_json
    from ..teaching.collecting import add_example, check_collection

    catalog = flags.load_catalog(functions)
    check_collection(examples, [results, *(functions or ()), *filter(None, [details])])
    seen = flags.load_lessons([examples], catalog).examples if examples.exists() and examples.stat().st_size else []
    done = {example.request.text for example in seen}
    rows = {row["prompt"]: row for row in _read_results(results, details, catalog) if row["prompt"] not in done}
    waiting, added = sorted(rows.values(), key=lambda row: row["confidence"])[:limit], 0
    try:
        for number, row in enumerate(waiting, 1):
            calls = "; ".join(f"{call['name']} {to_json(call['parameters'])}" for call in row["calls"]) or "no call"
            say(f"\n[{number}/{len(waiting)}] {brief(row['prompt'], 600)}\n  → {calls}  ({row['confidence']:.2f})")
            if (verdict := _verdict(row["calls"], catalog)) is not None:
                single: dict[str, Any] = verdict[0] if verdict else {"name": None, "parameters": {}}
                answer = {"calls": verdict} if len(verdict) > 1 else single
                add_example(examples, {"prompt": row["prompt"], **row["kept"], **answer})
                added += 1
    except (EOFError, KeyboardInterrupt):
        say("")
    say(f"Added {added} to {examples}. Use them with --examples {examples}")


def _read_results(results: Path, details: Path | None, catalog: "Catalog") -> list[dict[str, Any]]:
    from ..storage.documents import read_document
    from ..storage.prompts import PromptFile
    from ..teaching.examples import from_sheet

    file = PromptFile(results)
    about = read_document(details) if details else [{}] * len(file)
    if (file.kind != "table" and not details) or not isinstance(about, list) or len(about) != len(file):
        raise InputError(f"{results}: needs its confidences; name the same run's details with --details")
    rows: list[dict[str, Any]] = []
    for entry, extra in zip(file, about, strict=True):
        if entry.error or not entry.prompt.strip():
            continue
        try:
            fields = (from_sheet(entry, catalog) if file.kind == "table" else entry.fields) | extra
            calls = [
                {"name": c["name"], "parameters": c["parameters"]} for c in fields.get("calls", [fields]) if c["name"]
            ]
            confidence = float(str(fields["confidence"]).replace(",", "."))
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{entry.place}: is not a result of `app run` ({error!r})") from error
        if rows and fields.get("call", "1") not in ("", "1"):
            rows[-1]["calls"] += calls
        else:
            kept = {key: fields[key] for key in ("context", "history", "now") if fields.get(key)}
            rows.append({"prompt": fields["prompt"], "calls": calls, "confidence": confidence, "kept": kept})
    return rows


def _ask(question: str) -> str:
    print(harmless(question), end="", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip()


def _verdict(calls: list[dict[str, Any]], catalog: "Catalog") -> list[dict[str, Any]] | None:
    """The right calls, or None to skip."""
    while True:
        key = _ask("  [a]ccept, [c]orrect, [d]ecline, [s]kip, [q]uit: ")[:1].lower()
        if key == "q":
            raise EOFError
        if key and key in "ads":
            return {"a": calls, "d": [], "s": None}[key]
        try:
            if key == "c":
                return [_corrected(next(iter(calls), {}), catalog)]
        except InputError as error:
            say(f"  {error}")


def _corrected(call: dict[str, Any], catalog: "Catalog") -> dict[str, Any]:
    from ..storage.files import to_json
    from ..storage.sheets import value_of
    from ..teaching.examples import checked_call

    name = _ask(f"  function [{call.get('name', '')}]: ") or call.get("name", "")
    if name not in catalog:
        raise InputError(f"no function is called {name!r}; there are {brief(', '.join(f.name for f in catalog), 400)}")
    values = {
        m.name: call["parameters"][m.name]
        for m in catalog[name].compiled.members
        if m.name in call.get("parameters", ())
    }
    for member in catalog[name].compiled.members:
        typed = _ask(
            f"  {member.name} [{to_json(values[member.name]) if member.name in values else ''}] (- for none): "
        )
        if typed == "-":
            values.pop(member.name, None)
        elif typed:
            values[member.name] = typed if member.node.types - {"null"} == {"string"} else value_of(typed)
    return {"name": name, "parameters": checked_call(name, values, catalog).parameters}
