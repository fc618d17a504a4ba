"""Older and looser spellings of a schema, rewritten as JSON Schema 2020-12 and checked on the way."""

import json
import re
from typing import Any
from urllib.parse import quote

from ..errors import DefinitionError
from ..memory import remembered
from ..schema.combinators import resolve
from ..schema.ecma import to_python
from ..schema.formats import FORMATS
from ..schema.schema import Schema

_TYPE_NAMES = {
    "string": "string str text char",
    "number": "number float double decimal",
    "integer": "integer int long",
    "boolean": "boolean bool",
    "array": "array list tuple set sequence arraylist",
    "object": "object dict map mapping hashmap",
    "null": "null none nonetype",
}
TYPES = {alias: kind for kind, aliases in _TYPE_NAMES.items() for alias in aliases.split()}
_GENERIC = re.compile(r"(\w+)\[(.*)\]|(.+)\[\]")

_ONE_SCHEMA = {"items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"}
_ONE_SCHEMA |= {"unevaluatedItems", "unevaluatedProperties"}
_SCHEMA_LISTS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_SCHEMA_MAPS = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_COUNTS = {f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")}
_NUMBERS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_KINDS: dict[str, tuple[type, str]] = {
    **dict.fromkeys(_SCHEMA_LISTS | {"enum", "required"}, (list, "a list")),
    **dict.fromkeys(_SCHEMA_MAPS | {"dependentRequired"}, (dict, "an object")),
    **dict.fromkeys(("pattern", "format", "$ref"), (str, "a string")),
    "uniqueItems": (bool, "true or false"),
}
KEYWORDS = {*_ONE_SCHEMA, *_COUNTS, *_NUMBERS, *_KINDS, "type", "const", "description", "title", "default", "examples"}
KEYWORDS |= {"$schema", "$id", "$anchor", "$comment", "deprecated", "readOnly", "writeOnly"}
_OLD_DRAFT = re.compile(r"draft-0[3-7]")
_BESIDE_A_REF = {"$ref", "$id", "$defs", "definitions", "description", "title", "default", "examples"}


def _type_schema(name: Any, path: str) -> dict[str, Any]:
    """`"int"`, `"list[str]"`, `"str | None"` or a list of type names, as a schema."""
    names = name if isinstance(name, list) else [name]
    if len(names) == 1 and isinstance(names[0], str):
        text = names[0].strip().lower()
        if generic := _GENERIC.fullmatch(text):
            outer, inner = (generic[1], generic[2]) if generic[1] else ("list", generic[3])
            if outer == "optional":
                return {"anyOf": [_type_schema(inner, path), {"type": "null"}]}
            if TYPES.get(outer) == "object":
                return {"type": "object", "additionalProperties": _type_schema(inner.partition(",")[2], path)}
            if TYPES.get(outer) == "array" and "," in inner and "[" not in inner and "..." not in inner:
                items = [_type_schema(part, path) for part in inner.split(",")]
                return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}
            if TYPES.get(outer) == "array":
                return {"type": "array", "items": _type_schema(inner.removesuffix("...").rstrip(", "), path)}
        names = text.split("|")
    words = [str(word).strip().lower() for word in names]
    if "any" in words:
        return {}
    if not words or any(word not in TYPES for word in words):
        raise DefinitionError(f"{path}: unknown type {name!r}; use one of {', '.join(_TYPE_NAMES)}")
    kinds = list(dict.fromkeys(TYPES[word] for word in words))
    return {"type": kinds[0] if len(kinds) == 1 else kinds}


def _modernised(schema: dict[str, Any], path: str) -> dict[str, Any]:
    """Drafts 3 to 7 and OpenAPI say some things in other words."""
    schema = {key: value for key, value in schema.items() if value is not None or key in ("const", "default")}
    # PHP writes an empty object as an empty list.
    schema |= {key: {} for key in _SCHEMA_MAPS if schema.get(key) == []}
    if isinstance(schema.get("id"), str):
        schema.setdefault("$id", schema.pop("id"))
    if "type" in schema:
        typed = _type_schema(schema["type"], path)
        schema = {**typed, **{key: value for key, value in schema.items() if key != "type"}}
    if schema.pop("nullable", False) is True and "type" in schema:
        kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        schema["type"] = list(dict.fromkeys([*kinds, "null"]))
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
        if "additionalItems" in schema:
            schema["items"] = schema.pop("additionalItems")
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if isinstance(schema.get("dependencies"), dict):
        needs = schema.pop("dependencies")
        schema["dependentSchemas"] = {k: {"required": v} if isinstance(v, list) else v for k, v in needs.items()}
    for dynamic in ("$dynamicRef", "$recursiveRef"):
        if dynamic in schema:
            schema["$ref"] = schema.pop(dynamic)
    for flag in ("required", "optional"):
        if isinstance(schema.get(flag), bool):  # the parent has read it
            del schema[flag]
    return schema


def _check_keyword(keyword: str, value: Any, path: str) -> None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    wanted = None
    if keyword in _KINDS and not isinstance(value, _KINDS[keyword][0]):
        wanted = _KINDS[keyword][1]
    elif keyword in _COUNTS and not (is_number and value >= 0 and value == int(value)):
        wanted = "a whole number, 0 or more"
    elif keyword in _NUMBERS and not (is_number and (keyword != "multipleOf" or value > 0)):
        wanted = "a number above 0" if keyword == "multipleOf" else "a number"
    elif keyword in ("required", "dependentRequired"):
        lists = [value] if keyword == "required" else value.values()
        if not all(isinstance(names, list) and all(isinstance(name, str) for name in names) for names in lists):
            wanted = "a list of names"
    if wanted:
        raise DefinitionError(f"{path}: {keyword} must be {wanted}, not {json.dumps(value):.60}")
    for pattern in [value] if keyword == "pattern" else value if keyword == "patternProperties" else ():
        try:
            to_python(pattern)
        except ValueError as error:
            raise DefinitionError(f"{path}: the pattern {pattern!r:.80} is not valid: {error}") from error


class _Rewriter:
    def __init__(self, flat: bool) -> None:
        self.flat = flat
        self.anchors: dict[str, str] = {}
        self.referrers: list[tuple[dict[str, Any], str]] = []
        self.done: set[int] = set()
        # Up to draft 7, whatever stands beside a `$ref` is ignored.
        self.refs_stand_alone = False

    def schema(self, given: Any, path: str, pointer: str) -> Any:
        if isinstance(given, bool):
            return given
        if isinstance(given, str):
            given = {"type": given}
        if not isinstance(given, dict):
            raise DefinitionError(f"{path}: expected a schema or a type's name, not {json.dumps(given):.60}")
        schema = _modernised(given, path)
        self.refs_stand_alone |= bool(_OLD_DRAFT.search(str(schema.pop("$schema", ""))))
        if self.refs_stand_alone and "$ref" in schema:
            schema = {key: value for key, value in schema.items() if key in _BESIDE_A_REF or key not in KEYWORDS}
        for keyword, mark in (("$id", ""), ("$anchor", "#"), ("$dynamicAnchor", "#")):
            if keyword in schema:
                self.anchors[f"{mark}{schema.pop(keyword)}".rstrip("#")] = pointer
        for keyword, value in schema.items():
            _check_keyword(keyword, value, path)
        self._mark_required(schema)
        for keyword, value in schema.items():
            here, there = f"{path}.{keyword}", f"{pointer}/{keyword}"
            if keyword in _ONE_SCHEMA:
                schema[keyword] = self.schema(value, here, there)
            elif keyword in _SCHEMA_LISTS:
                schema[keyword] = [self.schema(part, f"{here}[{i}]", f"{there}/{i}") for i, part in enumerate(value)]
            elif keyword in _SCHEMA_MAPS:
                here = path if keyword == "properties" else here
                schema[keyword] = {
                    name: self.schema(part, f"{here}.{name}", f"{there}/{_escaped(name)}")
                    for name, part in value.items()
                }
            elif keyword in _COUNTS:
                schema[keyword] = int(value)
        if "$ref" in schema:
            self.referrers.append((schema, path))
        self.done.add(id(schema))
        return schema

    def _mark_required(self, schema: dict[str, Any]) -> None:
        implied = self.flat and "required" not in schema
        marked = []
        for name, part in schema.get("properties", {}).items():
            flags = part if isinstance(part, dict) else {}
            waived = flags.get("required") is False or flags.get("optional") is True
            if flags.get("required") is True or (implied and not waived):
                marked.append(name)
        if marked:
            schema["required"] = list(dict.fromkeys([*schema.get("required", ()), *marked]))

    def document(self, given: Any) -> dict[str, Any]:
        document: dict[str, Any] = self.schema(given, "parameters", "#")
        for schema, path in self.referrers:
            reference = schema["$ref"]
            base, _, fragment = reference.partition("#")
            if reference in self.anchors:
                schema["$ref"] = self.anchors[reference]
            elif base and base not in self.anchors:
                raise DefinitionError(f"{path}: $ref {reference!r} is outside the definition, and nothing is fetched")
            elif fragment[:1] in ("", "/"):
                schema["$ref"] = self.anchors.get(base, "#") + fragment
            else:
                raise DefinitionError(f"{path}: $ref {reference!r} names no anchor in this definition")
            try:
                target = resolve(document, schema["$ref"])
            except DefinitionError as error:
                raise DefinitionError(f"{path}: {error}") from error
            if isinstance(target, dict) and id(target) not in self.done:  # kept under a key that is no keyword
                rewritten = self.schema(target, reference, schema["$ref"])
                self.referrers[:] = [(target if s is rewritten else s, p) for s, p in self.referrers]
                target.clear()
                target.update(rewritten)
                self.done.add(id(target))
        return document


def _escaped(name: str) -> str:
    return quote(name.replace("~", "~0").replace("/", "~1"), errors="replace")


@remembered
def _compile(text: str, flat: bool) -> Schema:
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise DefinitionError("parameters: holds half of a surrogate pair, which is not text")
    return Schema(_Rewriter(flat).document(json.loads(text)))


def compile_schema(schema: dict[str, Any], *, flat: bool = False) -> Schema:
    """In the flat format, an object without `required` needs all its keys."""
    try:
        return _compile(json.dumps(schema, ensure_ascii=False), flat)
    except RecursionError:
        raise DefinitionError("parameters: nested too deeply") from None


def ignored_keywords(schema: Any, path: str = "parameters") -> list[str]:
    """Unknown keywords and formats. JSON Schema gives them no meaning, but they may be slips."""
    found = []
    for keyword, value in schema.items() if isinstance(schema, dict) else ():
        if keyword not in KEYWORDS or (keyword == "format" and value not in FORMATS):
            found.append(f"{path}: format {value}" if keyword == "format" else f"{path}: {keyword}")
        elif keyword in _ONE_SCHEMA or keyword in _SCHEMA_LISTS:
            for part in value if keyword in _SCHEMA_LISTS else [value]:
                found += ignored_keywords(part, f"{path}.{keyword}")
        elif keyword in _SCHEMA_MAPS:
            for name, part in value.items():
                found += ignored_keywords(part, f"{path}.{name}")
    return found
