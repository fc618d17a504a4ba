"""Labelled cases from a prompt file, a BFCL file or a file of retrieval queries, and what counts as right."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from ..catalog import Catalog
from ..errors import InputError
from ..storage.documents import holds_json_lines, json_lines, parse_json, read_document
from ..storage.files import read_text
from ..storage.prompts import Entry, PromptFile

_Item = TypeVar("_Item")

# It is given a call's arguments, their labels, and the function's defaults.
Matcher = Callable[[Any, Any, dict[str, Any]], bool]


def labelled_arguments(got: Any, want: Any, defaults: dict[str, Any]) -> bool:
    """Each parameter has its right value, or a list of right values. One with no label may state its default."""

    def same(a: Any, b: Any) -> bool:
        return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)

    def right(value: Any, label: Any) -> bool:
        return same(value, label) or (isinstance(label, list) and any(same(value, option) for option in label))

    got = {
        key: value for key, value in got.items() if key in want or not (key in defaults and same(value, defaults[key]))
    }
    return got.keys() == want.keys() and all(right(value, want[key]) for key, value in got.items())


def bfcl_arguments(got: Any, want: Any, _defaults: object = None) -> bool:
    """BFCL lists each parameter's right values, with "" where it may be left out."""
    options = {key: values if isinstance(values, list) else [values] for key, values in want.items()}
    if any(key not in got and "" not in values for key, values in options.items()):
        return False
    return all(any(_bfcl_value(value, option) for option in options.get(key, ())) for key, value in got.items())


def _bfcl_value(got: Any, want: Any) -> bool:
    match got, want:
        case dict(), dict():
            return bfcl_arguments(got, want)
        case list(), list():
            return len(got) == len(want) and all(map(_bfcl_value, got, want))
        case str(), str():  # without case, spaces and some punctuation
            return len({re.sub(r"[-_ ,./*^]", "", text).replace("'", '"').lower() for text in (got, want)}) == 1
    return bool(got == want) and isinstance(got, bool) == isinstance(want, bool)


@dataclass(frozen=True)
class Case:
    entry: Entry
    # The right calls as (name, parameters), in any order; or for a query, the relevant tools.
    calls: tuple[tuple[str, dict[str, Any]], ...] = ()
    tools: tuple[str, ...] = ()
    matcher: Matcher = labelled_arguments

    def names_match(self, calls: list[dict[str, Any]]) -> bool:
        return sorted(call["name"] for call in calls) == sorted(name for name, _ in self.calls)

    def is_right(self, calls: list[dict[str, Any]], catalog: Catalog) -> bool:
        """`catalog` is the one that the calls were made from."""

        def matches(call: dict[str, Any], name: str, want: dict[str, Any]) -> bool:
            if call["name"] != name:
                return False
            members = catalog[name].compiled.members if name in catalog else []
            defaults = {
                member.name: member.node.notes["default"] for member in members if "default" in member.node.notes
            }
            return self.matcher(call["parameters"], want, defaults)

        def pair_off(left: list[dict[str, Any]], wanted: tuple[tuple[str, dict[str, Any]], ...]) -> bool:
            return not wanted or any(
                matches(call, *wanted[0]) and pair_off(left[:index] + left[index + 1 :], wanted[1:])
                for index, call in enumerate(left)
            )

        return len(calls) == len(self.calls) and pair_off(calls, self.calls)


def catalog_of(entry: Entry, shared: Catalog) -> Catalog:
    return Catalog(own) if (own := entry.get("functions")) else shared


def is_bfcl(path: Path) -> bool:
    number, line = next(json_lines(text := read_text(path)), (1, ""))
    first = parse_json(line, path, number, tidy=True) if line and holds_json_lines(path, text) else None
    return isinstance(first, dict) and "question" in first and "function" in first


def read_cases(path: Path) -> list[Case]:
    """A folder stands for its expected.json."""
    path = path / "expected.json" if path.is_dir() else path
    cases = _bfcl_cases(path) if is_bfcl(path) else [labelled_case(e) for e in PromptFile(path) if not e.get("skip")]
    if not cases:
        raise InputError(f"{path}: holds no case")
    if len({bool(case.tools) for case in cases}) > 1:
        raise InputError(f"{path}: mixes retrieval queries with labelled calls")
    return [replace(case, entry=replace(case.entry, index=index)) for index, case in enumerate(cases)]


def even_sample(items: list[_Item], limit: int | None) -> list[_Item]:
    if not limit or limit >= len(items):
        return items
    return [items[number * len(items) // limit] for number in range(limit)]


def labelled_case(entry: Entry) -> Case:
    if entry.error:
        raise InputError(entry.error)
    if isinstance(tools := entry.get("tools"), list) and tools and all(isinstance(name, str) for name in tools):
        return Case(entry, tools=tuple(tools))
    calls = entry.get("calls") if "calls" in entry.fields else [entry.fields] if "name" in entry.fields else None
    if not isinstance(calls, list) or not all(
        isinstance(c, dict) and "name" in c and isinstance(c.get("parameters", {}), dict) for c in calls
    ):
        raise InputError(f'{entry.place}: needs a label: "name" and "parameters", "calls", or "tools"')
    return Case(entry, tuple((call["name"], call.get("parameters", {})) for call in calls if call.get("name")))


def _bfcl_cases(path: Path) -> list[Case]:
    answers = path.parent / "possible_answer" / path.name
    if not answers.exists() and "irrelevance" not in path.name:
        raise InputError(f"{path}: its answers are missing; they belong in {answers}")
    try:
        truth = {row["id"]: row["ground_truth"] for row in read_document(answers)} if answers.exists() else None
        cases = []
        for row in read_document(path):
            prompt = "\n".join(message["content"] for message in row["question"][0])
            entry = Entry(0, f"{path}, {row['id']}", prompt, {"functions": row["function"]})
            calls = tuple(pair for call in (truth[row["id"]] if truth else ()) for pair in call.items())
            cases.append(Case(entry, calls, matcher=bfcl_arguments))
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a single-turn BFCL file with its answers ({error!r})") from error
    return cases
