"""OpenAPI 2 and 3: each operation is a function, with its path, query, header and body parameters side by side."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .. import limits
from ..errors import DefinitionError
from ..schema.combinators import resolve
from .spellings import KEYWORDS

_METHODS = ("get", "put", "post", "delete", "patch", "head", "options")
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
# OpenAPI 2's collection formats, as styles. `csv` and `multi` are the place's own style.
_COLLECTIONS = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_COMBINATORS = ("allOf", "anyOf", "oneOf")
# The specification has clients ignore these as parameters.
_OWN_HEADERS = ("accept", "content-type", "authorization")
_DATA = ("example", "examples", "default", "enum", "const")


@dataclass(frozen=True)
class Style:
    """How a value is written: in one of the specification's styles, or as a media type."""

    name: str = ""
    explode: bool = False
    media_type: str | None = None


@dataclass(frozen=True)
class Slot:
    """Where an argument goes: the path, the query, a header, a cookie, a `field` of the body, or the whole `body`."""

    place: str
    name: str
    style: Style = Style()


@dataclass
class Operation:
    method: str
    path: str
    slots: dict[str, Slot] = field(default_factory=dict)
    # Of the body, if it has one.
    media_type: str | None = None
    # Of a form's fields, by name.
    encodings: dict[str, Style] = field(default_factory=dict)


@dataclass(frozen=True)
class Endpoint:
    """An operation that is named, and not yet read."""

    name: str
    method: str
    path: str
    item: dict[str, Any]


def is_openapi(fields: dict[str, Any]) -> bool:
    return any(isinstance(fields.get(key), str | int | float) for key in ("openapi", "swagger"))


def _style(given: dict[str, Any], default: str) -> Style:
    name = str(given.get("style", default))
    return Style(name, bool(given.get("explode", name == "form")))


def _encoding(given: dict[str, Any]) -> Style:
    if given.keys() & {"style", "explode", "allowReserved"}:
        return _style(given, "form")
    return Style(media_type=given.get("contentType", "").partition(",")[0].strip() or None)


class _Reader:
    def __init__(self, document: dict[str, Any], method: str, path: str) -> None:
        self._document, self.operation = document, Operation(method.upper(), path)
        self._properties: dict[str, Any] = {}
        self._required: list[str] = []
        # Names in `$defs`, by reference and the properties that are hidden from it.
        self._referred: dict[tuple[str, frozenset[str]], str] = {}

    def _target(self, reference: str) -> Any:
        if not reference.startswith("#"):
            raise DefinitionError(f"$ref {reference!r} is outside the file, and nothing is fetched")
        return resolve(self._document, reference)

    def followed(self, part: Any) -> Any:
        for _ in range(limits.NESTING):
            if not (isinstance(part, dict) and isinstance(part.get("$ref"), str)):
                return part
            part = self._target(part["$ref"]) | {key: value for key, value in part.items() if key != "$ref"}
        raise DefinitionError(f"$ref {part.get('$ref')!r} leads back to itself")

    def _parts(self, schema: Any) -> Iterator[dict[str, Any]]:
        """The schema, and those that hold with it through `$ref` and `allOf`."""
        waiting, seen = [schema], set()
        while waiting:
            if isinstance(part := waiting.pop(), dict) and id(part) not in seen:
                seen.add(id(part))
                yield part
                if isinstance(part.get("$ref"), str):
                    waiting.append(self._target(part["$ref"]))
                if isinstance(part.get("allOf"), list):
                    waiting += part["allOf"]

    def _read_only(self, schema: Any) -> frozenset[str]:
        """The names of the properties that only a response has."""
        return frozenset(
            name
            for part in self._parts(schema)
            if isinstance(part.get("properties"), dict)
            for name, member in part["properties"].items()
            if any(own.get("readOnly") for own in self._parts(member))
        )

    def _local(self, schema: Any, hidden: frozenset[str] = frozenset()) -> Any:
        """With references into the function's own `$defs`, and without what only a response has.

        `hidden` is what another schema of the same object marks as read-only.
        """
        if isinstance(schema, list):
            return [self._local(item, hidden) for item in schema]
        if not isinstance(schema, dict):
            return schema
        hidden |= self._read_only(schema)
        own = {
            key: value if key in _DATA else self._local(value, hidden if key in _COMBINATORS else frozenset())
            for key, value in schema.items()
            if key not in ("properties", "xml", "externalDocs", "discriminator") and not str(key).startswith("x-")
        }
        if isinstance(reference := own.get("$ref"), str):
            name = f"{re.sub(r'[^A-Za-z0-9]', '_', reference.rpartition('/')[2])}_{len(self._referred)}"
            own["$ref"] = f"#/$defs/{self._referred.setdefault((reference, hidden), name)}"
        if isinstance(listed := schema.get("properties"), dict):
            own["properties"] = {key: self._local(part) for key, part in listed.items() if key not in hidden}
        if isinstance(own.get("required"), list):
            own["required"] = [key for key in own["required"] if key not in hidden]
        return own | {"type": "string"} if own.get("type") == "file" else own

    def _add(self, slot: Slot, schema: Any, required: bool) -> None:
        name = slot.name
        while name in self._properties:
            name = f"{slot.place}_{name}"
        self._properties[name], self.operation.slots[name] = schema, slot
        if required:
            self._required.append(name)

    def _parameter_style(self, given: dict[str, Any]) -> Style:
        default = "simple" if given["in"] in ("path", "header") else "form"
        if "swagger" in self._document:
            collection = given.get("collectionFormat", "csv")
            return Style(_COLLECTIONS.get(collection, default), explode=collection == "multi")
        if given.get("content"):
            return Style(default, media_type=str(next(iter(given["content"]))))
        return _style(given, default)

    def parameter(self, given: dict[str, Any], media_types: list[str]) -> None:
        place, name = given["in"], given["name"]
        if place == "body":
            return self.body({"content": {"application/json": given}, "required": given.get("required")})
        style = self._parameter_style(given)
        if place == "formData":
            place, self.operation.media_type = "field", next((t for t in media_types if t in _FORMS), _FORMS[0])
            self.operation.encodings[name] = style
        inline = {key: value for key, value in given.items() if key in KEYWORDS - {"required", "examples"}}
        holder: dict[str, Any] = next(iter(given.get("content", {}).values()), given)
        schema = self._local(holder.get("schema", inline))
        wording = {"description": given["description"]} if given.get("description") else {}
        return self._add(Slot(place, name, style), schema | wording, place == "path" or bool(given.get("required")))

    def body(self, given: dict[str, Any]) -> None:
        content = given["content"]
        self.operation.media_type = min(content, key=lambda kind: ("json" not in kind, kind not in _FORMS))
        media = content[self.operation.media_type]
        self.operation.encodings = {name: _encoding(own) for name, own in (media.get("encoding") or {}).items()}
        schema = self._local(self.followed(media.get("schema", {})))
        is_record = schema.get("properties") and not schema.keys() & {"allOf", "anyOf", "oneOf", "patternProperties"}
        if not is_record or isinstance(schema.get("additionalProperties"), dict):
            return self._add(Slot("body", "body"), schema, bool(given.get("required")))
        for name, part in schema["properties"].items():
            self._add(Slot("field", name), part, name in schema.get("required", ()))
        return None

    def parameters(self) -> dict[str, Any]:
        definitions: dict[str, Any] = {}
        while len(definitions) < len(self._referred):  # each may refer to more
            for (reference, hidden), name in list(self._referred.items())[len(definitions) :]:
                definitions[name] = self._local(self._target(reference), hidden)
        schema = {"type": "object", "properties": self._properties, "required": self._required}
        return schema | ({"$defs": definitions} if definitions else {})


@contextmanager
def _reading(where: str) -> Iterator[None]:
    try:
        yield
    except DefinitionError as error:
        raise DefinitionError(f"{where}: {error}") from error
    except KeyError as error:
        raise DefinitionError(f"{where}: is not valid OpenAPI: {error} is missing") from error
    except (TypeError, AttributeError) as error:
        raise DefinitionError(f"{where}: is not valid OpenAPI: a part has the wrong type ({error})") from error


def _name(given: dict[str, Any], method: str, path: str, ids: list[str]) -> str:
    name: str = given.get("operationId") or re.sub(r"\W+", "_", f"{method} {path}").strip("_")
    # FastAPI ends each id with the path and the method, which say nothing of what it does.
    short = name.removesuffix(re.sub(r"\W", "_", f"{path}_{method}"))
    if short != name and sum(other.startswith(f"{short}_") or other == short for other in ids) == 1:
        return short
    return name


def endpoints(document: dict[str, Any]) -> list[Endpoint]:
    with _reading("paths"):
        items = [item for item in document.get("paths", {}).values() if isinstance(item, dict)]
    ids = [str(op.get("operationId")) for item in items for op in item.values() if isinstance(op, dict)]
    found = []
    for path, given in document.get("paths", {}).items():
        with _reading(path):
            item = _Reader(document, "", path).followed(given) if path.startswith("/") else {}
            methods = [method for method in item if method in _METHODS]
        for method in methods:
            with _reading(f"{method.upper()} {path}"):
                found.append(Endpoint(_name(item[method], method, path, ids), method, path, item))
    return found


def read_operation(
    document: dict[str, Any], endpoint: Endpoint, supplied: Collection[tuple[str, str]] = ()
) -> tuple[dict[str, Any], Operation]:
    """The definition, and how to send it.

    `supplied` has the parameters that the client sends itself, as (place, name), with headers in lower case.
    """
    reader, given = _Reader(document, endpoint.method, endpoint.path), endpoint.item[endpoint.method]
    left_out = {*supplied, *(("header", name) for name in _OWN_HEADERS)}
    with _reading(f"{endpoint.method.upper()} {endpoint.path}"):
        listed = map(reader.followed, [*endpoint.item.get("parameters", ()), *given.get("parameters", ())])
        for identity, parameter in {_identity(parameter): parameter for parameter in listed}.items():
            if identity not in left_out:
                reader.parameter(parameter, given.get("consumes", document.get("consumes", [])))
        if given.get("requestBody") and (body := reader.followed(given["requestBody"])).get("content"):
            reader.body(body)
        wording = [str(given[key]).strip() for key in ("summary", "description") if given.get(key)]
        description = " ".join(dict.fromkeys(f"{text}." if text[-1:].isalnum() else text for text in wording))
        return {"name": endpoint.name, "description": description, "parameters": reader.parameters()}, reader.operation


def _identity(parameter: dict[str, Any]) -> tuple[str, str]:
    place, name = parameter["in"], parameter["name"]
    return place, name.lower() if place == "header" else name


def operations(document: dict[str, Any]) -> Iterator[tuple[dict[str, Any], Operation]]:
    return (read_operation(document, endpoint) for endpoint in endpoints(document))
