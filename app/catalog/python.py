"""Typed Python functions and pydantic models as definitions."""

import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any

import docstring_parser
from pydantic import BaseModel, Field, PydanticUserError, create_model
from pydantic.fields import FieldInfo

from ..errors import DefinitionError


def _unwrapped(function: Callable[..., Any]) -> Any:
    return function.func if isinstance(function, functools.partial) else function


def arguments_model(function: Callable[..., Any]) -> type[BaseModel]:
    """A model of the signature. Fields go by alias, since pydantic reserves names that parameters may have."""
    if isinstance(function, type) and issubclass(function, BaseModel):
        return function
    hints = typing.get_type_hints(_unwrapped(function), include_extras=True)
    fields: dict[str, Any] = {}
    for index, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            default = ... if parameter.default is parameter.empty else parameter.default
            annotation = typing.Annotated[hints.get(name, Any), Field(alias=name)]  # type: ignore[valid-type]
            fields[f"field{index}"] = (annotation, default if isinstance(default, FieldInfo) else Field(default))
    return create_model("Arguments", **fields)


def describe(function: Callable[..., Any]) -> dict[str, Any]:
    source = _unwrapped(function)
    name = getattr(source, "__name__", type(source).__name__)
    try:
        schema = arguments_model(function).model_json_schema()
    except (PydanticUserError, NameError, TypeError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise DefinitionError(f"function {name!r}: its signature has no JSON Schema: {reason}") from error
    documentation = docstring_parser.parse(inspect.cleandoc(source.__doc__ or ""))
    properties = schema.get("properties", {})
    for parameter in documentation.params:
        if parameter.arg_name in properties and parameter.description:
            properties[parameter.arg_name].setdefault("description", parameter.description)
    for part in (schema, *properties.values()):
        part.pop("title", None)
    schema.pop("description", None)
    description = " ".join(filter(None, (documentation.short_description, documentation.long_description)))
    return {"name": name, "description": description, "parameters": schema}
