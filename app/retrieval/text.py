"""How functions are read as text."""

from ..catalog import Function
from ..mentions.words import spaced


def summary(function: Function) -> str:
    return f"{spaced(function.name)}: {function.description}".rstrip(": ")


def parameter_text(function: Function) -> str:
    parts = []
    for member in function.compiled.members:
        words = [value for value in member.node.choices[:20] if isinstance(value, str)]
        parts.append(" ".join([spaced(member.name), str(member.node.notes.get("description", "")), *words]).strip())
    return "; ".join(parts)
