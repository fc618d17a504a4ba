"""References and combinators, multiplied out: a schema becomes alternatives, each a list of plain schemas."""

from typing import Any
from urllib.parse import unquote

from .. import limits
from ..errors import DefinitionError

Plain = dict[str, Any]


def resolve(document: Plain, reference: str) -> Any:
    target: Any = document
    try:
        for step in unquote(reference).split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            target = target[int(step)] if isinstance(target, list) else target[step]
    except (KeyError, IndexError, ValueError, TypeError):
        target = None
    if not isinstance(target, dict | bool):
        raise DefinitionError(f"$ref {reference!r} points at no schema in this definition")
    return target


def absent(name: str) -> Plain:
    return {"properties": {name: False}}


def opposite(schema: Any) -> Plain | bool | None:
    """A schema for exactly what `schema` refuses, where that is simple to say; else None."""
    if isinstance(schema, bool):
        return not schema
    ways: list[Plain] = []
    for keyword, value in schema.items():
        if keyword == "required":
            ways += [absent(name) for name in value]
        elif keyword == "properties":
            ways += [{"required": [name], "properties": {name: {"not": part}}} for name, part in value.items()]
        elif keyword not in ("description", "title") and (keyword, value) != ("type", "object"):
            return None
    return {"anyOf": ways} if ways else None if schema else False


def _choices(schema: Plain) -> list[list[Any]]:
    """Lists of schemas: at least one of each list must hold."""
    choices: list[list[Any]] = [[part] for part in schema.get("allOf", ())]
    if "anyOf" in schema:
        choices.append(schema["anyOf"])
    if "oneOf" in schema:
        options = schema["oneOf"]
        if all(isinstance(option, dict) and set(option) == {"required"} for option in options):
            options = [{"allOf": [one, *({"not": two} for two in options if two is not one)]} for one in options]
        choices.append(options)
    if "not" in schema and (negated := opposite(schema["not"])) is not None:
        choices.append([negated])
    if "if" in schema:
        otherwise = {"allOf": [{"not": schema["if"]}, schema.get("else", True)]}
        choices.append([{"allOf": [schema["if"], schema.get("then", True)]}, otherwise])
    for name, others in schema.get("dependentRequired", {}).items():
        choices.append([absent(name), {"required": [name, *others]}])
    for name, part in schema.get("dependentSchemas", {}).items():
        choices.append([absent(name), {"required": [name], "allOf": [part]}])
    return choices


def alternatives(document: Plain, schemas: list[Any], followed: tuple[str, ...] = ()) -> list[list[Plain]]:
    """Every way in which all of `schemas` can hold at once."""
    ways: list[list[Plain]] = [[]]

    def multiply(options: list[list[Plain]]) -> None:
        if len(ways) * len(options) > limits.SCHEMA_ALTERNATIVES or sum(map(len, options)) > limits.SCHEMA_PARTS:
            raise DefinitionError(f"combines into more than the limit of {limits.SCHEMA_ALTERNATIVES:,} alternatives")
        ways[:] = [way + option for way in ways for option in options]

    for schema in schemas:
        if schema is False:
            return []
        if schema is True:
            continue
        multiply([[schema]])
        if reference := schema.get("$ref"):
            if reference in followed or len(followed) > limits.NESTING:
                raise DefinitionError(f"$ref {reference!r} leads back to itself without describing a value")
            multiply(alternatives(document, [resolve(document, reference)], (*followed, reference)))
        for choice in _choices(schema):
            multiply([way for option in choice for way in alternatives(document, [option], followed)])
    return ways
