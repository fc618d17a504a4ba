"""A prompt that reads as a Python file: worked examples, then one function, the request, and the call to finish."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from ..catalog import Function
from ..engine.vocabulary import Vocabulary
from ..schema.shapes import Array, Node, Number, Object, Text
from .dialect import as_json
from .messages import Message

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


def opening(name: str, arguments: dict[str, Any], following: str | None = None) -> str:
    """A call as far as the name of the `following` parameter, or without its closing bracket."""
    pairs = [f"{identifier(key)}={literal(value)}" for key, value in arguments.items()]
    return f"{identifier(name)}({', '.join(pairs + ([] if following is None else [identifier(following)]))}"


def transcript(messages: Sequence[Message]) -> str:
    lines = []
    for message in messages:
        if message.role == "user":
            lines.append(f"# Request: {message.content}")
        elif message.role == "tool":  # quoted, so that it cannot pass for a request
            lines.append(f"# Result: {as_json(message.content)}")
        elif message.content:
            lines.append(f"# {'Context' if message.role == 'system' else 'Reply'}: {' '.join(message.content.split())}")
        lines += [f"{opening(call.name, call.parameters)})" for call in message.calls]
    return "\n".join(lines)


class Signatures:
    """Prompts are put together from parts that are tokenised apart, so that each start can be cached."""

    def __init__(self, vocabulary: Vocabulary, *files: str) -> None:
        self._vocabulary, self._files = vocabulary, files
        self.encode = lru_cache(maxsize=256)(vocabulary.encode_plain)

    @cached_property
    def examples(self) -> list[int]:
        folder = Path(__file__).parent / "templates"
        return self.encode("".join((folder / name).read_text(encoding="utf-8") + "\n" for name in self._files))

    @cached_property
    def without_examples(self) -> "Signatures":
        return Signatures(self._vocabulary)

    def head(self, function: Function | None) -> tuple[list[int], tuple[int, ...]]:
        """The tokens before any request, and the lengths at which they are worth keeping."""
        tokens = self.examples + (self.encode(definition(function)) if function else [])
        return tokens, (len(self.examples), len(tokens))

    def before_call(self, function: Function, messages: Sequence[Message]) -> list[int]:
        return self.head(function)[0] + self.encode(transcript(messages) + "\n")

    def around_request(self, function: Function, before: Sequence[Message], text: str) -> tuple[list[int], list[int]]:
        """The tokens before a request, and the request's own."""
        lead = self.encode(transcript([*before, Message("user")]).removesuffix(" "))
        return self.head(function)[0] + lead, self.encode(f" {text}\n")
