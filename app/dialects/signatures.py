"""Functions in few tokens: a line each to choose by, and a line for each parameter to fill by."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ..catalog import Function
from ..schema.shapes import Array, Constant, Member, Node, Number, Object, Shape, Text
from .dialect import as_json

# In characters.
LONGEST_SUMMARY, _LONGEST_DESCRIPTION, _LONGEST_NOTE = 160, 800, 400
_PARAMETERS_NAMED = 5
# In a list of more functions, each has only the first sentence of its description.
_LONG_LIST = 24
_FIRST_SENTENCE = re.compile(r"(?<=\w\w[.!?])\s+(?=[^a-z])|(?<=。)")
# A schema may be recursive, or huge.
_DEPTH, _LINES = 3, 120


def _line(text: object, longest: int) -> str:
    return " ".join(str(text).split())[:longest]


def listed(function: Function, is_brief: bool = False) -> str:
    description = _FIRST_SENTENCE.split(function.description.strip())[0] if is_brief else function.description
    members = sorted(function.compiled.members, key=lambda member: not member.required)
    names = ", ".join(member.name for member in members[:_PARAMETERS_NAMED])
    return f"{function.name}({names}): {_line(description, LONGEST_SUMMARY)}".rstrip(": ")


def listing(functions: Sequence[Function]) -> list[str]:
    return [listed(function, is_brief=len(functions) > _LONG_LIST) for function in functions]


def _kind(shape: Shape, node: Node, depth: int) -> str:
    match shape:
        case Constant(value):
            return repr(value) if value is None or isinstance(value, bool) else as_json(value)
        case Text():
            return _line(node.notes.get("format", "str"), _LONGEST_NOTE)
        case Number():
            return "int" if shape.integer else "float"
        case Array(rest=Node() as rest) if depth < _DEPTH:
            return f"list[{_type(rest, depth + 1)}]"
    return "list" if isinstance(shape, Array) else "dict"


def _type(node: Node, depth: int) -> str:
    kinds = "|".join(dict.fromkeys(_kind(shape, node, depth) for shape in node.shapes))
    return "any" if node.unconstrained else kinds.replace("True|False", "bool").replace("False|True", "bool")


def _inner_members(node: Node) -> list[Member]:
    """Those of an object, or of a list's items."""
    items = [inner for shape in node.shapes if isinstance(shape, Array) and shape.rest for inner in shape.rest.shapes]
    objects = (shape for shape in [*node.shapes, *items] if isinstance(shape, Object))
    return list({member.name: member for shape in objects for member in shape.members}.values())


def _parameters(members: list[Member], depth: int) -> Iterator[str]:
    for member in members:
        node, notes = member.node, member.node.notes
        default = f" = {_line(as_json(notes['default']), _LONGEST_NOTE)}" if notes.get("default") is not None else ""
        note = f" # {_line(notes['description'], _LONGEST_NOTE)}" if notes.get("description") else ""
        yield f"{'  ' * depth}{member.name}{'' if member.required else '?'}: {_type(node, depth)}{default}{note}"
        if depth < _DEPTH:
            yield from _parameters(_inner_members(node), depth + 1)


def signature(function: Function) -> str:
    title = f"{function.name}: {_line(function.description, _LONGEST_DESCRIPTION)}".rstrip(": ")
    return "\n".join([title, *islice(_parameters(function.compiled.members, 0), _LINES)])
