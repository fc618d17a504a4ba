"""A long enum would fill the prompt, so the model is shown only the choices that the conversation comes near."""

from typing import Any

from ..catalog import Function
from ..mentions.mentions import Mentions
from ..mentions.words import terms

_LONG, _SHOWN = 100, 24


def _abridged(schema: Any, said: set[str]) -> Any:
    if isinstance(schema, list):
        return [_abridged(item, said) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if isinstance(choices := schema.get("enum"), list) and len(choices) > _LONG:

        def unsaid(choice: Any) -> float:
            own = terms(str(choice))
            return -sum(term in said for term in own) / max(len(own), 1)

        return schema | {"enum": sorted(choices, key=unsaid)[:_SHOWN]}
    return {key: _abridged(value, said) for key, value in schema.items()}


def abridged(function: Function, mentions: Mentions) -> Function:
    """For the prompt alone: the grammar keeps every choice."""
    parameters = _abridged(function.parameters, set(terms(mentions.text)))
    if parameters == function.parameters:
        return function
    return Function(name=function.name, description=function.description, parameters=parameters)
