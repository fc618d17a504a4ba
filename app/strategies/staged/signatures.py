"""A prompt that reads as a Python file: worked examples, then one function, the request, and the call to finish."""

import re
from collections.abc import Sequence
from typing import Any

from ...catalog import Function
from ...conversation import Message
from ...decoding.spelling import Spelling
from ...dialects.dialect import as_json
from ...grammar import Grammar, argument_grammar
from ...schema.shapes import Array, Node, Number, Object, Text

_LISTED_CHOICES = 24
_DEEPEST_TYPE = 3


def literal(value: Any) -> str:
    """Python's words at the top, and JSON inside lists and objects, which is what the grammar holds them to."""
    return repr(value) if value is None or isinstance(value, bool) else as_json(value)


def _type_name(node: Node, depth: int = 0) -> str:
    if node.unconstrained or depth > _DEEPEST_TYPE:
        return "Any"
    names = []
    for shape in node.shapes:
        if isinstance(shape, Text):
            names.append("str")
        elif isinstance(shape, Number):
            names.append("int" if shape.integer else "float")
        elif isinstance(shape, Array):
            items = [_type_name(item, depth + 1) for item in [*shape.prefix, shape.rest] if item]
            names.append(f"list[{', '.join(items)}]".removesuffix("[Any]"))
        elif isinstance(shape, Object):
            members = ", ".join(f"{as_json(m.name)}: {_type_name(m.node, depth + 1)}" for m in shape.members)
            names.append(f"{{{members}}}" if members else "dict")
        else:
            names.append("bool" if isinstance(shape.value, bool) else literal(shape.value))
    names = list(dict.fromkeys(names))
    return " | ".join(names[:_LISTED_CHOICES] + ["..."] * (len(names) > _LISTED_CHOICES))


def _notes(node: Node, label: str, depth: int = 0) -> list[str]:
    hint = f" ({node.notes['format']})" if "format" in node.notes else ""
    wording = " ".join(f"{node.notes.get('description', '')}{hint}".split())
    lines = [f"    {label}: {wording}"] if wording else []
    for shape in node.shapes if depth < _DEEPEST_TYPE - 1 else ():
        if isinstance(shape, Object):
            lines += [line for m in shape.members for line in _notes(m.node, f"{label}.{m.name}", depth + 1)]
        elif isinstance(shape, Array) and shape.rest and any(isinstance(s, Object) for s in shape.rest.shapes):
            lines += _notes(shape.rest, label, depth + 1)
    return list(dict.fromkeys(lines))


def identifier(name: str) -> str:
    return re.sub(r"[^\w.]+", "_", name)


def definition(function: Function) -> str:
    members = function.compiled.members
    parameters = [f"{identifier(m.name)}: {_type_name(m.node)}{'' if m.required else ' = None'}" for m in members]
    notes = [line for member in members for line in _notes(member.node, identifier(member.name))]
    summary = " ".join(function.description.split())
    docstring = "\n".join([f'    """{summary}', *notes, '    """']) if notes else f'    """{summary}"""'
    return (
        f"def {identifier(function.name)}({', '.join(parameters)}):\n{docstring if summary or notes else '    ...'}\n"
    )


def _pairs(arguments: dict[str, Any]) -> str:
    return ", ".join(f"{identifier(key)}={literal(value)}" for key, value in arguments.items())


def transcript(messages: Sequence[Message]) -> str:
    lines = []
    for message in messages:
        if message.role == "user":
            lines.append(f"# Request: {message.content}")
        elif message.role == "tool":  # quoted, so that it cannot pass for a request
            lines.append(f"# Result: {as_json(message.content)}")
        elif message.content:
            lines.append(f"# {'Context' if message.role == 'system' else 'Reply'}: {' '.join(message.content.split())}")
        lines += [f"{identifier(call.name)}({_pairs(call.parameters)})" for call in message.calls]
    return "\n".join(lines)


class PythonSpelling(Spelling):
    """Keyword arguments, from just after the function's name."""

    lead, ends = "=", ",)"
    before_object, object_lead = "(**", ""

    def literal(self, value: Any) -> str:
        return literal(value)

    def before(self, arguments: dict[str, Any]) -> str:
        return f"({_pairs(arguments)}{',' * bool(arguments)}"

    def whole(self, arguments: dict[str, Any]) -> str:
        return f"({_pairs(arguments)})"

    def key(self, name: str, first: bool) -> str:
        return " " * (not first) + identifier(name)

    def grammar(self, node: Node, pattern: bool = False) -> Grammar:
        return argument_grammar(node, self.lead, "".join(self.ends), python=True, raw=pattern)

    def read(self, text: str, node: Node | None = None) -> Any:
        if word := re.match(r'=(?:r"([^"]*)"|(True|False|None))', text):
            return {"True": True, "False": False, "None": None}.get(word[2], word[1])
        return super().read(text)
