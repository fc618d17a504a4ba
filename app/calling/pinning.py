"""A pinned parameter is taken out of all that a model reads or writes, and its value is put into the result."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from ..catalog import Catalog, Function
from ..conversation import Call, Message, Request
from ..errors import CallError, InputError
from ..schema.combinators import resolve
from ..storage.documents import check_plain
from ..storage.files import to_json
from ..teaching.example_set import ExampleSet
from .result import Result, Source

Pins = Mapping[str, Any]
_PINS_LINE = re.compile(r"\n?Pinned: \{.*\}$")
# An index lasts as long as its catalogue, so each catalogue keeps its narrower ones.
_narrower = WeakKeyDictionary[Catalog, dict[frozenset[str], Catalog]]()


class Spelled(str):
    """A value from the command line. It is text where the parameter takes text, and otherwise JSON."""


def _pins_of(function: Function, pinned: Pins) -> dict[str, Any]:
    schema = function.compiled
    values = {member.name: pinned[member.name] for member in schema.members if member.name in pinned}
    for name, value in values.items():
        if isinstance(value, Spelled):
            values[name] = str(value)
            with suppress(ValueError):
                values[name] = json.loads(value) if schema.violation({name: str(value)}, under=name) else str(value)
        if violation := schema.violation({name: values[name]}, under=name):
            raise InputError(f"the pin of {name} breaks the schema of {function.name}: {violation}")
    return values


def check_pins(pinned: Any, catalog: Catalog) -> Pins:
    """A misspelt pin would protect nothing, so each must be some function's."""
    if pinned is None or pinned == {}:
        return {}
    if not isinstance(pinned, Mapping):
        raise InputError(f"pinned: expected an object of parameters and their values, not {pinned!r:.60}")
    check_plain(json.loads(json.dumps(dict(pinned), default=_refuse)), "pinned")
    used = {name for function in catalog for name in _pins_of(function, pinned)}
    if unused := [name for name in pinned if name not in used]:
        raise InputError(f"{unused[0]!r:.60} is pinned, and no function has that parameter")
    return dict(pinned)


def joined_pins(standing: Pins, added: Pins) -> Pins:
    """A request may add pins, but not change those that were set for all."""
    if changed := [name for name in added if name in standing and str(added[name]) != str(standing[name])]:
        raise InputError(f"{changed[0]} is pinned to another value already")
    return {**standing, **added}


def _refuse(value: object) -> None:
    raise InputError(f"pinned: {value!r:.60} is not a JSON value")


def _without(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}


def _schema_without(schema: Any, names: Collection[str], document: dict[str, Any]) -> Any:
    """In each alternative, but not in a nested object."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema and isinstance(target := resolve(document, schema["$ref"]), dict):
        return _schema_without(target | _without(schema, ["$ref"]), names, document)
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = _without(schema["properties"], names)
    if "required" in schema:
        schema["required"] = [name for name in schema["required"] if name not in names]
    for keyword in schema.keys() & {"allOf", "anyOf", "oneOf"}:
        schema[keyword] = [_schema_without(part, names, document) for part in schema[keyword]]
    return schema


def _function_without(function: Function, names: Collection[str]) -> Function:
    whole = function.parameters
    if not any(member.name in names for member in function.compiled.members):
        return function
    schema = _schema_without(whole, names, whole)
    for name in names:
        # Another parameter may be defined as "the same as this one".
        text, old, new = json.dumps(schema), f'"#/properties/{name}', f'"#/$defs/pinned_{name}'
        if (moved := re.sub(re.escape(old) + '(?=["/])', new, text)) != text:
            schema = json.loads(moved)
            schema["$defs"] = schema.get("$defs", {}) | {f"pinned_{name}": whole["properties"][name]}
    answers = tuple(answer | {"parameters": _without(answer["parameters"], names)} for answer in function.answers)
    return Function.model_validate(function.model_dump() | {"parameters": schema, "answers": answers})


def unpinned_catalog(catalog: Catalog, pinned: Pins) -> Catalog:
    if not (names := frozenset(pinned)):
        return catalog
    known = _narrower.setdefault(catalog, {})
    if names not in known:
        known[names] = Catalog(_function_without(function, names) for function in catalog)
    return known[names]


def unpinned_call(call: Call, names: Collection[str]) -> Call:
    return Call(call.name, _without(call.parameters, names))


def unpinned_request(request: Request, names: Collection[str]) -> Request:
    def hidden(messages: tuple[Message, ...]) -> tuple[Message, ...]:
        return tuple(replace(m, calls=tuple(unpinned_call(call, names) for call in m.calls)) for m in messages)

    return replace(request, history=hidden(request.history), progress=hidden(request.progress))


def noting_pins(context: str, pinned: Pins) -> str:
    """The context of an example with pinned values. It accounts for them, so that they are given to nobody else."""
    return "\n".join(filter(None, [context, f"Pinned: {to_json(pinned)}"])) if pinned else context


@lru_cache(maxsize=4)
def unpinned_examples(examples: ExampleSet, names: frozenset[str]) -> ExampleSet:
    def hidden(request: Request) -> Request:
        return replace(unpinned_request(request, names), context=_PINS_LINE.sub("", request.context))

    return ExampleSet(
        replace(one, request=hidden(one.request), calls=tuple(unpinned_call(call, names) for call in one.calls))
        for one in examples.examples
    )


def pinned_call(call: Call, catalog: Catalog, pinned: Pins) -> Call:
    schema, pins = catalog[call.name].compiled, _pins_of(catalog[call.name], pinned)
    if not pins:
        return call
    parameters = schema.conform(call.parameters | pins)
    if violation := schema.violation(parameters):
        raise CallError(f"with its pins, the call breaks the schema of {call.name}: {violation}")
    return Call(call.name, parameters)


def with_pins(result: Result, catalog: Catalog, pinned: Pins) -> Result:
    if not pinned:
        return result

    def sourced(name: str, sources: dict[str, Source]) -> dict[str, Source]:
        return sources | dict.fromkeys(_pins_of(catalog[name], pinned), Source("pinned", None, 1.0))

    names = [call.name for call in result.calls or result.draft]
    if result.status == "incomplete" and result.function:
        names = [result.function]
        result = replace(result, found=result.found | _pins_of(catalog[result.function], pinned))
    return replace(
        result,
        calls=tuple(pinned_call(call, catalog, pinned) for call in result.calls),
        draft=tuple(pinned_call(call, catalog, pinned) for call in result.draft),
        choices=tuple(replace(choice, call=pinned_call(choice.call, catalog, pinned)) for choice in result.choices),
        all_sources=tuple(map(sourced, names, result.all_sources or [{} for _ in names])),
    )
