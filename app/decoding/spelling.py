"""How arguments are spelled while they are written one by one."""

import json
from collections.abc import Sequence
from typing import Any

from ..grammar import Grammar, argument_grammar, noted_grammar
from ..grammar.notation import Notation
from ..schema.schema import Schema
from ..schema.shapes import Node


class Spelling:
    """JSON, from just after `"arguments":`. Each part ends where tokens do."""

    lead, close = " ", "}}\n"
    ends: Sequence[str] = ",}"
    # What comes before all the arguments as one JSON object: in the prompt, and in its first token.
    before_object, object_lead = "", " "

    def literal(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    def before(self, arguments: dict[str, Any]) -> str:
        """Up to where another key would begin."""
        return f' {self.literal(arguments)[:-1]}{", " * bool(arguments)}"'

    def whole(self, arguments: dict[str, Any]) -> str:
        return f" {self.literal(arguments)[:-1]}{self.close}"

    def key(self, name: str, first: bool) -> str:
        return f"{self.literal(name)[1:]}:"

    def of(self, value: Any) -> list[str]:
        """The ways to write a value after its key. None of them is the start of another value's."""
        if isinstance(value, bool) or not isinstance(value, int | float):
            return [self.lead + self.literal(value)]
        whole = [str(int(value)), f"{int(value)}.0"] if abs(value) < 1e16 and value == int(value) else []
        return [self.lead + digits + end for digits in dict.fromkeys([*whole, repr(value)]) for end in self.ends]

    @property
    def text_opening(self) -> str:
        return self.lead + '"'

    @property
    def number_opening(self) -> str:
        """Where that is a token of its own."""
        return self.lead * self.lead.isspace()

    def grammar(self, node: Node, pattern: bool = False) -> Grammar:
        return argument_grammar(node, self.lead, "".join(self.ends))

    def read(self, text: str, node: Node | None = None) -> Any:
        return json.JSONDecoder().raw_decode(text.removeprefix(self.lead))[0]

    def grammar_of_all(self, schema: Schema) -> Grammar:
        return argument_grammar(schema.root, self.object_lead, self.ends[-1])

    def read_all(self, text: str, schema: Schema) -> Any:
        return json.JSONDecoder().raw_decode(text.lstrip())[0]


class NotedSpelling(Spelling):
    """Any other notation, from just after the function's name. A key is cut where its last mark begins."""

    def __init__(self, notation: Notation, close: str) -> None:
        self._notation, self._brackets, self.close = notation, notation.arguments, notation.arguments.closing + close
        self.lead, after = self._brackets.after_key, self._brackets.after_value.rstrip()
        self.ends = (after,) if after else (self._brackets.between.rstrip(), self._brackets.closing)

    def literal(self, value: Any) -> str:
        return self._notation.member_values(value, self._brackets)[0]

    def before(self, arguments: dict[str, Any]) -> str:
        comma = self._brackets.between.rstrip() * bool(arguments)
        return self._notation.members(arguments, self._brackets) + comma + self._brackets.before_key.rstrip("=")

    def whole(self, arguments: dict[str, Any]) -> str:
        return self._notation.members(arguments, self._brackets) + self.close

    def key(self, name: str, first: bool) -> str:
        return (
            "=" * self._brackets.before_key.endswith("=") + " " * (self._brackets.between == ", " and not first) + name
        )

    def of(self, value: Any) -> list[str]:
        if isinstance(value, int | float) and not isinstance(value, bool):
            return super().of(value)
        return [self.lead + self.literal(value) + self._brackets.after_value.rstrip()]

    @property
    def text_opening(self) -> str:
        return self.lead + self._notation.quotes[0] * (not self._brackets.bare_text)

    def grammar(self, node: Node, pattern: bool = False) -> Grammar:
        return noted_grammar(node, self._notation, self.lead, tuple(self.ends))

    def read(self, text: str, node: Node | None = None) -> Any:
        return self._notation.read_member(text, len(self.lead), self._brackets, node)[0]

    def grammar_of_all(self, schema: Schema) -> Grammar:
        return noted_grammar(schema.root, self._notation, "", ("",), whole=True)

    def read_all(self, text: str, schema: Schema) -> Any:
        return self._notation.read_members(text, 0, self._brackets, {m.name: m.node for m in schema.members})[0]
