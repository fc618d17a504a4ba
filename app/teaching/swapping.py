"""More examples from few: each again, with other values that the schema or the other examples supply."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..catalog import Catalog
from ..conversation import Call
from .examples import Example

_TRIES_EACH = 12


def _kind(name: str, value: Any) -> tuple[str, bool]:
    return name, isinstance(value, str)


def _spelled(value: Any) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _pattern(value: Any) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.]){re.escape(_spelled(value))}(?!\w|\.\d)", re.IGNORECASE)


def _is_said(value: Any, text: str) -> bool:
    return type(value) in (str, int, float) and bool(_spelled(value)) and len(_pattern(value).findall(text)) == 1


def _supply(examples: Sequence[Example], catalog: Catalog) -> dict[tuple[str, bool], list[Any]]:
    found = [
        (m.name, v)
        for f in catalog
        for m in f.compiled.members
        for v in (*m.node.choices, *m.node.notes.get("examples", ()))
    ]
    for example in examples:
        found += [
            item
            for call in example.calls
            for item in call.parameters.items()
            if _is_said(item[1], example.request.text)
        ]
    supply = defaultdict(list)
    for name, value in found:
        if type(value) in (str, int, float):
            supply[_kind(name, value)].append(value)
    return supply


def _swapped(example: Example, supply: dict[tuple[str, bool], list[Any]], chance: random.Random) -> Example:
    (call,), request = example.calls, example.request
    arguments = dict(call.parameters)
    for name, old in call.parameters.items():
        others = [value for value in supply[_kind(name, old)] if not _pattern(value).search(request.text)]
        if not isinstance(old, str) and _is_said(old, request.text):
            others.append(chance.randint(2, max(2 * abs(int(old)), 10)))
        inside_another = any(_pattern(old).search(str(other)) for key, other in arguments.items() if key != name)
        if others and _is_said(old, request.text) and not inside_another:
            arguments[name] = new = chance.choice(others)
            # A request in lower case stays so, where the context has the spelling.
            lowered = bool(_pattern(old).search(request.context)) and _spelled(old) not in request.text
            text = _pattern(old).sub(
                (_spelled(new).lower() if lowered else _spelled(new)).replace("\\", "\\\\"), request.text
            )
            request = replace(
                request, text=text, context=_pattern(old).sub(_spelled(new).replace("\\", "\\\\"), request.context)
            )
    return Example(request, (Call(call.name, arguments),))


def multiplied(examples: Sequence[Example], catalog: Catalog, wanted: int, seed: int = 0) -> list[Example]:
    """The examples, and new ones until there are `wanted` in all or no more can be made."""
    chance, supply = random.Random(seed), _supply(examples, catalog)
    made = {example.request.text: example for example in examples}
    added: list[Example] = []
    for example in [example for example in examples if len(example.calls) == 1] * _TRIES_EACH:
        if len(examples) + len(added) >= wanted:
            break
        new = _swapped(example, supply, chance)
        (call,), schema = new.calls, catalog[example.calls[0].name].compiled
        if new.request.text not in made and not schema.violation(call.parameters):
            made[new.request.text] = new
            added.append(replace(new, calls=(Call(call.name, schema.conform(call.parameters)),)))
    return [*examples, *added]
