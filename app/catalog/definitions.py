"""Finds the functions in a document, whichever tool it was written for."""

import difflib
import re
import warnings
from collections.abc import Iterator
from typing import Any

from ..errors import DefinitionError, DefinitionWarning
from ..schema.schema import Schema
from .function import Function
from .home_assistant import is_service, service_entry, services_in
from .openapi import is_openapi, operations
from .spellings import KEYWORDS, TYPES, compile_schema

# Upper case, so that no file can set it: their keys are lowered.
ORIGIN = "ORIGIN"
_WRAPPERS = ("functions", "tools", "function_declarations", "functiondeclarations", "result", "spec", "function")
_PARAMETER_KEYS = ("parameters", "input_schema", "inputschema", "params", "arguments", "args", "fields")
# Keys that may hold a schema which is not the parameters'.
_OTHER_SCHEMAS = re.compile(r"return|output|respons|result|error|meta|annotation|^function$|^x-|^\$|^ORIGIN$")
_NAME_KEYS = ("name", "fn_name", "function_name")
_SURROGATE = re.compile("[\ud800-\udfff]")


def _lowered(entry: dict[Any, Any]) -> dict[str, Any]:
    return {str(key).strip().lower(): value for key, value in entry.items()}


def entries(document: Any) -> Iterator[Any]:
    """Each definition in a list, a wrapper, an object keyed by name, or a lone definition."""
    if isinstance(document, list | tuple):
        for item in document:
            yield from entries(item)
        return
    if not isinstance(document, dict):
        yield document
        return
    fields = _lowered(document)
    if is_openapi(fields):
        yield from (entry | {ORIGIN: operation} for entry, operation in operations(document))
    elif isinstance(fields.get("api_list"), list):
        yield from (_toolbench_entry(api, fields) for api in fields["api_list"])
    elif any(isinstance(fields.get(key), str) for key in _NAME_KEYS) and not isinstance(fields.get("tools"), list):
        yield service_entry(fields["name"], fields) if "name" in fields and is_service(fields) else fields
    elif isinstance(fields.get("title"), str) and (fields.get("type") == "object" or "properties" in fields):
        schema = {key: value for key, value in document.items() if key not in ("title", "description")}
        yield {
            "name": fields["title"],
            "description": fields.get("description"),
            "parameters": {"type": "object"} | schema,
        }
    elif services := services_in(document):
        yield from (service_entry(name, entry or {}) for name, entry in services.items())
    elif wrapper := next((key for key in _WRAPPERS if _wraps(fields.get(key))), None):
        yield from entries(fields[wrapper])
    elif document and all(isinstance(v, dict) for v in document.values()) and not fields.keys() & _PARAMETER_KEYS[:-1]:
        yield from ({"name": name} | _lowered(entry) for name, entry in document.items())
    else:
        yield fields


def _wraps(value: Any) -> bool:
    """False for the definition of a function that happens to be called `tools` or `result`."""
    if isinstance(value, dict):
        return "name" in _lowered(value) or not _lowered(value).keys() & {"description", *_PARAMETER_KEYS}
    return isinstance(value, list)


def toolbench_name(api: object, tool: object) -> str:
    return "_for_".join(re.sub(r"[\W_]+", "_", str(name)).strip("_").lower() for name in (api, tool))


def _toolbench_entry(api: Any, tool: dict[str, Any]) -> Any:
    if not isinstance(api, dict) or "name" not in api:
        return api
    tool_name = tool.get("tool_name") or tool.get("name") or "tool"
    parameters = []
    for key in ("required_parameters", "optional_parameters"):
        for given in api[key] if isinstance(api.get(key), list) else ():
            if isinstance(given, dict):
                # ToolBench's other types (ENUM, DATE (YYYY-MM-DD), GEOPOINT) are all sent as text.
                kind = TYPES.get(str(given.get("type")).lower(), "string")
                example = {"examples": [given["default"]]} if given.get("default") not in (None, "") else {}
                given = {"name": given.get("name"), "type": kind, "description": given.get("description"), **example}
                given["required"] = key == "required_parameters"
            parameters.append(given)
    parts = (f"{tool_name}: {api['name']}.", str(api.get("description") or "").strip(), tool.get("tool_description"))
    description = " ".join(str(part) for part in parts if part)
    return {"name": toolbench_name(api["name"], tool_name), "description": description, "parameters": parameters}


def _is_json_schema(parameters: dict[str, Any]) -> bool:
    """As opposed to the flat format, whose parameters may well be called `type` or `properties`."""
    kind, properties = parameters.get("type"), parameters.get("properties")
    if isinstance(kind, list) or (isinstance(kind, str) and TYPES.get(kind.lower()) == "object"):
        return True
    if "$ref" in parameters or any(isinstance(parameters.get(key), list) for key in ("anyOf", "oneOf", "allOf")):
        return True
    listed = isinstance(properties, dict) and all(isinstance(part, dict | bool) for part in properties.values())
    return listed and not isinstance(kind, dict) and parameters.keys() <= KEYWORDS


def _looks_like_parameters(key: str, value: Any) -> bool:
    if not value or not isinstance(value, dict | list) or _OTHER_SCHEMAS.search(key):
        return False
    parts = list(value.values()) if isinstance(value, dict) else value
    typed = all(
        (isinstance(part, dict) and "type" in part) or (isinstance(value, dict) and str(part).lower() in TYPES)
        for part in parts
    )
    named = difflib.get_close_matches(key, [*_PARAMETER_KEYS, "inputs", "schema", "properties"], 1, 0.8)
    return typed or bool(named) or (isinstance(value, dict) and "properties" in value)


def _refuse_stray_parameters(fields: dict[str, Any]) -> None:
    """A function is not left without arguments because they stand under a key that is not read."""
    if not any(fields.get(key) for key in (*_PARAMETER_KEYS, "args_names", "args_types")):
        for key in (key for key in fields if key not in ("examples", "answers", "icons", "security")):
            if _looks_like_parameters(key, fields[key]):
                raise DefinitionError(f'the key {key!r} is unknown, and looks like parameters; call it "parameters"')


def _parameters(fields: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """The schema, and whether it was written in the flat format."""
    _refuse_stray_parameters(fields)
    given: Any = next((fields[key] for key in _PARAMETER_KEYS if fields.get(key) not in (None, {}, [])), {})
    if "args_names" in fields or "args_types" in fields:
        types = fields.get("args_types", {})
        names = fields.get("args_names", types)
        if not isinstance(types, dict) or not isinstance(names, list | dict):
            raise DefinitionError("args_names must be a list, and args_types an object")
        if untyped := [name for name in names if not isinstance(name, str) or name not in types]:
            raise DefinitionError(f"args_types: no type for {untyped[0]!r}")
        given = [{"name": name, "type": types[name]} for name in dict.fromkeys([*names, *types])]
    if isinstance(given, list):
        if not all(isinstance(item, dict) and isinstance(item.get("name"), str) for item in given):
            raise DefinitionError("parameters: each item of a list of parameters needs a name")
        properties = {item["name"]: {k: v for k, v in item.items() if k != "name"} for item in given}
    elif not isinstance(given, dict):
        raise DefinitionError(f"parameters: expected an object, not {given!r:.60}")
    elif _is_json_schema(given):
        # A function that lists no parameters takes none, though JSON Schema would allow any.
        listed = given.keys() & {"properties", "$ref", "anyOf", "oneOf", "allOf", "minProperties"}
        beside = {"required": fields["required"]} if isinstance(fields.get("required"), list) else {}
        return {"type": "object"} | beside | given | {"type": "object"} | ({} if listed else {"properties": {}}), False
    else:
        properties = dict(given)
        if isinstance(properties.get("required"), list):
            fields = fields | {"required": properties.pop("required")}
    required = {"required": fields["required"]} if isinstance(fields.get("required"), list) else {}
    return {"type": "object", "properties": properties} | required, True


def _without_stale_requirements(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    """An MCP server may require a name that it does not list. Its users cannot mend that, so it is no error."""
    required, listed = schema.get("required"), schema.get("properties")
    closed = schema.get("additionalProperties") is False and "patternProperties" not in schema
    if not (closed and isinstance(required, list) and isinstance(listed, dict)):
        return schema
    stale = [key for key in required if isinstance(key, str) and key not in listed]
    for key in stale:
        message = f"function {name!r}: requires {key!r}, which it also forbids, so that requirement is left out"
        warnings.warn(message, DefinitionWarning, stacklevel=2)
    return schema | {"required": [key for key in required if key not in stale]}


def define(fields: Any, position: int) -> Function:
    if not isinstance(fields, dict):
        raise DefinitionError(f"function {position}: expected an object with a name, not {fields!r:.60}")
    name = next((fields[key] for key in _NAME_KEYS if key in fields), None)
    if not isinstance(name, str) or not name.strip():
        raise DefinitionError(f'function {position}: needs a "name" that is text (its keys: {list(fields)!s:.100})')
    try:
        description, examples = fields.get("description") or "", fields.get("examples") or []
        if not isinstance(description, str):
            raise DefinitionError("description must be text")
        examples = examples if isinstance(examples, list | tuple) else [examples]
        answers = [*examples, *(fields["answers"] if isinstance(fields.get("answers"), list | tuple) else ())]
        examples = [example.get("prompt") if isinstance(example, dict) else example for example in examples]
        requests = tuple(example for example in examples if isinstance(example, str))
        if _SURROGATE.search("".join((name, description, *requests))):
            raise DefinitionError("holds half of a surrogate pair, which is not text")
        schema, flat = _parameters(fields)
        if "inputschema" in fields:
            schema = _without_stale_requirements(name, schema)
        compiled = compile_schema(schema, flat=flat)
    except DefinitionError as error:
        raise DefinitionError(f"function {name!r}: {error}") from error
    function = Function(
        name=name,
        description=description,
        parameters=compiled.document,
        examples=requests,
        answers=tuple(_answers(name, answers, compiled)),
        origin=fields.get(ORIGIN),
    )
    function.__dict__["compiled"] = compiled
    return function


def _answers(name: str, examples: list[Any], schema: Schema) -> Iterator[dict[str, Any]]:
    for example in examples:
        if isinstance(example, dict) and isinstance(example.get("prompt"), str) and "parameters" in example:
            if violation := schema.violation(example["parameters"]):
                message = f"function {name!r}: the example {example['prompt']!r:.80} is left out; {violation}"
                warnings.warn(message, DefinitionWarning, stacklevel=5)
            else:
                yield {"prompt": example["prompt"], "parameters": schema.conform(example["parameters"])}
