"""OpenAPI 2 and 3: each operation is a function, with its path, query, header and body parameters side by side."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .. import limits
from ..errors import DefinitionError
from ..schema.combinators import resolve
from .spellings import KEYWORDS

_METHODS = ("get", "put", "post", "delete", "patch", "head", "options")
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_DELIMITERS = {"csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|", "spaceDelimited": " ", "pipeDelimited": "|"}
# The specification has clients ignore these as parameters.
_OWN_HEADERS = ("accept", "content-type", "authorization")
_DATA = ("example", "examples", "default", "enum", "const")


@dataclass(frozen=True)
class Slot:
    """Where an argument goes: the path, the query, a header, a cookie, a `field` of the body, or the whole `body`."""

    place: str
    name: str
    # What joins a list's items. With none, the name is repeated for each.
    delimiter: str | None = None


@dataclass
class Operation:
    method: str
    path: str
    slots: dict[str, Slot] = field(default_factory=dict)
    # Of the body, if it has one.
    media_type: str | None = None


def is_openapi(fields: dict[str, Any]) -> bool:
    return any(isinstance(fields.get(key), str | int | float) for key in ("openapi", "swagger"))


class _Reader:
    def __init__(self, document: dict[str, Any], method: str, path: str) -> None:
        self._document, self.operation = document, Operation(method.upper(), path)
        self._properties: dict[str, Any] = {}
        self._required: list[str] = []
        self._referred: dict[str, str] = {}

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

    def _local(self, schema: Any) -> Any:
        """With references into the function's own `$defs`, and without what only a response has."""
        if isinstance(schema, list):
            return [self._local(item) for item in schema]
        if not isinstance(schema, dict):
            return schema
        own = {
            key: value if key in _DATA else self._local(value)
            for key, value in schema.items()
            if key not in ("properties", "xml", "externalDocs", "discriminator") and not str(key).startswith("x-")
        }
        if isinstance(reference := own.get("$ref"), str):
            name = f"{re.sub(r'[^A-Za-z0-9]', '_', reference.rpartition('/')[2])}_{len(self._referred)}"
            own["$ref"] = f"#/$defs/{self._referred.setdefault(reference, name)}"
        if isinstance(listed := schema.get("properties"), dict):
            hidden = [key for key, part in listed.items() if isinstance(part, dict) and part.get("readOnly")]
            own["properties"] = {key: self._local(part) for key, part in listed.items() if key not in hidden}
            if isinstance(own.get("required"), list):
                own["required"] = [key for key in own["required"] if key not in hidden]
        return own | {"type": "string"} if own.get("type") == "file" else own

    def _add(self, slot: Slot, schema: Any, required: bool) -> None:
        name = slot.name
        while name in self._properties:
            name = f"{slot.place}_{name}"
        self._properties[name], self.operation.slots[name] = schema, slot
        self._required += [name] * required

    def parameter(self, given: dict[str, Any], media_types: list[str]) -> None:
        place, name = given["in"], given["name"]
        if place == "body":
            return self.body({"content": {"application/json": given}, "required": given.get("required")})
        if place == "header" and name.lower() in _OWN_HEADERS:
            return None
        if place == "formData":
            place, self.operation.media_type = "field", next((t for t in media_types if t in _FORMS), _FORMS[0])
        inline = {key: value for key, value in given.items() if key in KEYWORDS - {"required", "examples"}}
        holder: dict[str, Any] = next(iter(given.get("content", {}).values()), given)
        schema = self._local(holder.get("schema", inline))
        if "swagger" in self._document:
            delimiter = _DELIMITERS.get(given.get("collectionFormat", "csv"))
        else:
            exploded = given.get("explode", place == "query" and given.get("style", "form") == "form")
            delimiter = None if exploded else _DELIMITERS.get(given.get("style", ""), ",")
        wording = {"description": given["description"]} if given.get("description") else {}
        return self._add(Slot(place, name, delimiter), schema | wording, place == "path" or bool(given.get("required")))

    def body(self, given: dict[str, Any]) -> None:
        content = given["content"]
        self.operation.media_type = min(content, key=lambda kind: ("json" not in kind, kind not in _FORMS))
        schema = self._local(self.followed(content[self.operation.media_type].get("schema", {})))
        is_record = schema.get("properties") and not schema.keys() & {"allOf", "anyOf", "oneOf", "patternProperties"}
        if not is_record or isinstance(schema.get("additionalProperties"), dict):
            return self._add(Slot("body", "body"), schema, bool(given.get("required")))
        for name, part in schema["properties"].items():
            self._add(Slot("field", name), part, name in schema.get("required", ()))
        return None

    def parameters(self) -> dict[str, Any]:
        definitions: dict[str, Any] = {}
        while len(definitions) < len(self._referred):  # each may refer to more
            for reference, name in list(self._referred.items())[len(definitions) :]:
                definitions[name] = self._local(self._target(reference))
        schema = {"type": "object", "properties": self._properties, "required": self._required}
        return schema | ({"$defs": definitions} if definitions else {})


def _entry(
    document: dict[str, Any], path: str, item: dict[str, Any], method: str, ids: list[str]
) -> tuple[dict[str, Any], Operation]:
    reader, given = _Reader(document, method, path), item[method]
    listed = map(reader.followed, [*item.get("parameters", ()), *given.get("parameters", ())])
    for parameter in {(parameter["in"], parameter["name"]): parameter for parameter in listed}.values():
        reader.parameter(parameter, given.get("consumes", document.get("consumes", [])))
    if given.get("requestBody") and (body := reader.followed(given["requestBody"])).get("content"):
        reader.body(body)
    name = given.get("operationId") or re.sub(r"\W+", "_", f"{method} {path}").strip("_")
    # FastAPI ends each id with the path and the method, which say nothing of what it does.
    short = name.removesuffix(re.sub(r"\W", "_", f"{path}_{method}"))
    name = (
        short if short != name and sum(other.startswith(f"{short}_") or other == short for other in ids) == 1 else name
    )
    wording = [str(given[key]).strip() for key in ("summary", "description") if given.get(key)]
    description = " ".join(dict.fromkeys(text + "." * text[-1:].isalnum() for text in wording))
    return {"name": name, "description": description, "parameters": reader.parameters()}, reader.operation


def operations(document: dict[str, Any]) -> Iterator[tuple[dict[str, Any], Operation]]:
    where = "paths"
    try:
        items = [item for item in document.get("paths", {}).values() if isinstance(item, dict)]
        ids = [str(op.get("operationId")) for item in items for op in item.values() if isinstance(op, dict)]
        for path, item in document.get("paths", {}).items():
            where = path
            item = _Reader(document, "", path).followed(item) if path.startswith("/") else {}
            for method in (method for method in item if method in _METHODS):
                where = f"{method.upper()} {path}"
                yield _entry(document, path, item, method, ids)
    except DefinitionError as error:
        raise DefinitionError(f"{where}: {error}") from error
    except KeyError as error:
        raise DefinitionError(f"{where}: is not valid OpenAPI: {error} is missing") from error
    except (TypeError, AttributeError) as error:
        raise DefinitionError(f"{where}: is not valid OpenAPI: a part has the wrong type ({error})") from error
