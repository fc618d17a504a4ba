"""Which examples a model may be tuned on. It would learn by heart a value that nothing in its prompt accounts for."""

from collections.abc import Iterator
from typing import Any

from ..catalog import Catalog
from ..mentions.mentions import leaves
from ..mentions.words import stem, words
from .examples import Example
from .replay import depends_on_clock, is_moment, numbers_in, stands_in


def _declared(schema: Any) -> Iterator[Any]:
    """The values that a schema itself names."""
    if isinstance(schema, list):
        for part in schema:
            yield from _declared(part)
    elif isinstance(schema, dict):
        for keyword, part in schema.items():
            yield from leaves(part) if keyword in ("enum", "const", "default", "examples") else _declared(part)


def _seen(example: Example) -> str:
    request = example.request
    return "\n".join([request.context, *(message.whole_text for message in request.history), request.text])


def _is_worked_out(value: Any, example: Example) -> bool:
    """From words of the example, as "2 hours" gives 7200, and "tomorrow" a date where `now` is known."""
    seen = _seen(example)
    if not isinstance(value, str):
        taken = " ".join(map(str, leaves([call.parameters for call in example.calls])))
        return bool(numbers_in(example.request.text) - numbers_in(taken))
    if is_moment(value) and not value.isdigit():
        shares_a_number = bool(numbers_in(value) & numbers_in(seen))
        return bool(example.request.now) or shares_a_number or not depends_on_clock(value, seen)
    return set(map(stem, words(value))) <= set(map(stem, words(seen)))


def unexplained(example: Example, catalog: Catalog) -> list[Any]:
    """Its values that come neither from its prompt, its context or its history, nor from the schema."""
    found = []
    for call in () if example.general else example.calls:
        declared = list(_declared(catalog[call.name].compiled.document))
        free = [value for value in leaves(call.parameters) if not isinstance(value, bool) and value not in declared]
        found += [value for value in free if not (stands_in(value, _seen(example)) or _is_worked_out(value, example))]
    return found


def without_private_values(examples: list[Example], catalog: Catalog) -> tuple[list[Example], str | None]:
    """The examples that are safe to learn, and what to tell the user of the rest."""
    judged = [(example, unexplained(example, catalog)) for example in examples]
    safe, unsafe = [example for example, values in judged if not values], [pair for pair in judged if pair[1]]
    if not unsafe:
        return safe, None
    first, values = unsafe[0]
    return safe, (
        f"Left out {len(unsafe)} of {len(examples)} examples, whose values the model would learn by heart, such as "
        f"{values[0]!r:.60} for {first.request.text!r:.60}. Give each the context, history or now that its value came "
        'from, or "general": true if the value holds for everyone.'
    )
