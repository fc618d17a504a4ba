"""How a model family writes values and a call's arguments: JSON, or something near it."""

import json
import re
from dataclasses import dataclass
from itertools import product
from typing import Any

from ..schema.shapes import Node

_WORDS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}
_WORD = re.compile("|".join(_WORDS))
_ESCAPE = re.compile(r"""\\.|\"""", re.DOTALL)


@dataclass(frozen=True)
class Brackets:
    """What stands around the members of an object."""

    opening: str = "{"
    before_key: str = ""
    after_key: str = ": "
    after_value: str = ""
    between: str = ", "
    closing: str = "}"
    bare_keys: bool = False
    # A member that is text has no quotation marks, and ends at `after_value`.
    bare_text: bool = False


@dataclass(frozen=True)
class Placed:
    """A member that was read, and where its value stands in the text."""

    name: str
    value: Any
    start: int
    end: int


@dataclass(frozen=True)
class Notation:
    """Where there are several ways to write something, each is accepted and the first is written."""

    quotes: tuple[str, ...] = ('"',)
    # Without them, a text cannot hold its own closing mark.
    escapes: bool = True
    words: tuple[tuple[str, str, str], ...] = (("true", "false", "null"),)
    sorted_keys: bool = False
    nested: Brackets = Brackets()
    arguments: Brackets = Brackets()

    def escaped(self, text: str, quote: str) -> str:
        inner = json.dumps(text, ensure_ascii=False)[1:-1] if self.escapes else text
        return inner.replace('\\"', '"').replace("'", "\\'") if quote == "'" else inner

    def spellings(self, value: Any) -> list[str]:
        """A list or an object is written all in one manner."""
        return list(dict.fromkeys(self._spelled(value, *manner) for manner in product(self.quotes, self.words)))

    def _spelled(self, value: Any, quote: str, words: tuple[str, str, str]) -> str:
        if isinstance(value, str):
            return quote + self.escaped(value, quote) + quote
        if value is None or isinstance(value, bool):
            return words[(True, False, None).index(value)]
        if isinstance(value, list):
            return f"[{self.nested.between.join(self._spelled(item, quote, words) for item in value)}]"
        if isinstance(value, dict):
            return self.members(value, self.nested) + self.nested.closing
        return json.dumps(value)

    def keys(self, name: str, brackets: Brackets) -> list[str]:
        spellings = [name] if brackets.bare_keys else self.spellings(name)
        return [brackets.before_key + spelling + brackets.after_key for spelling in spellings]

    def member_values(self, value: Any, brackets: Brackets) -> list[str]:
        if brackets.bare_text and isinstance(value, str):
            return [value]
        # Templates print a lone value as Python does, and the rest as JSON.
        return self.spellings(value)[:: -1 if brackets.bare_text and not isinstance(value, list | dict) else 1]

    def members(self, values: dict[str, Any], brackets: Brackets) -> str:
        """An object, short of its closing."""
        names = sorted(values, key=str.lower) if self.sorted_keys else values
        pairs = (self.keys(name, brackets)[0] + self.member_values(values[name], brackets)[0] for name in names)
        return brackets.opening + brackets.between.join(pair + brackets.after_value for pair in pairs)

    def read(self, text: str, start: int = 0) -> tuple[Any, int]:
        """The value at `start`, and its end. Raises ValueError."""
        if quote := next((quote for quote in self.quotes if text.startswith(quote, start)), None):
            return self._read_text(text, start + len(quote), quote)
        if word := _WORD.match(text, start):
            return _WORDS[word[0]], word.end()
        if text.startswith("{", start):
            return self.read_members(text, start, self.nested, {})
        if not text.startswith("[", start):
            return json.JSONDecoder().raw_decode(text, start)
        items, end = list[Any](), start + 1
        while not text.startswith("]", end):
            item, end = self.read(text, _past(text, end, self.nested.between * bool(items)))
            items.append(item)
        return items, end + 1

    def _read_text(self, text: str, start: int, quote: str) -> tuple[str, int]:
        if not self.escapes:
            return text[start : (end := text.index(quote, start))], end + len(quote)
        if not (inner := re.compile(rf"((?:[^\\{quote}]|\\.)*+){quote}").match(text, start)):
            raise ValueError("a text is not closed")
        as_json = _ESCAPE.sub(lambda match: {'"': '\\"', "\\'": "'"}.get(match[0], match[0]), inner[1])
        return json.loads(f'"{as_json}"'), inner.end()

    def read_member(self, text: str, start: int, brackets: Brackets, node: Node | None) -> tuple[Any, int]:
        """Only its schema tells a bare text from a number or a list."""
        if not brackets.bare_text:
            return self.read(text, start)
        bare = text[start:].partition(brackets.after_value.rstrip())[0]
        try:
            value, end = self.read(bare)
        except ValueError:
            value, end = bare, len(bare)
        is_text = isinstance(value, str) or end < len(bare) or (node is not None and not node.has_kind_of(value))
        return bare if is_text else value, start + len(bare)

    def read_members(
        self, text: str, start: int, brackets: Brackets, nodes: dict[str, Node]
    ) -> tuple[dict[str, Any], int]:
        members, end = self.read_placed(text, start, brackets, nodes)
        return {member.name: member.value for member in members}, end

    def read_placed(
        self, text: str, start: int, brackets: Brackets, nodes: dict[str, Node]
    ) -> tuple[list[Placed], int]:
        members, end = list[Placed](), _past(text, start, brackets.opening)
        while not text.startswith(brackets.closing, end):
            end = _past(text, end, (brackets.between if members else "") + brackets.before_key)
            if brackets.bare_keys:
                # A declared name may hold the very mark that ends a key.
                declared = [name for name in nodes if text.startswith(name + brackets.after_key, end)]
                name = max(declared, key=len, default=text[end : text.index(brackets.after_key, end)])
                end += len(name)
            else:
                name, end = self.read(text, end)
            first = _past(text, end, brackets.after_key)
            value, end = self.read_member(text, first, brackets, nodes.get(name))
            members.append(Placed(name, value, first, end))
            end = _past(text, end, brackets.after_value)
        return members, end + len(brackets.closing)


def _past(text: str, start: int, expected: str) -> int:
    if not text.startswith(expected, start):
        raise ValueError(f"expected {expected!r} at {start}")
    return start + len(expected)


JSON = Notation()
