"""How arguments are spelled while they are written one by one."""

import json
from typing import Any

from ..grammar import Grammar, argument_grammar
from ..schema.shapes import Node


class Spelling:
    """JSON, from just after `"arguments":`. Each part ends where tokens do."""

    lead, ends, close = " ", ",}", "}}\n"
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

    def grammar(self, node: Node, pattern: bool = False) -> Grammar:
        return argument_grammar(node, self.lead, self.ends)

    def read(self, text: str) -> Any:
        return json.JSONDecoder().raw_decode(text.removeprefix(self.lead))[0]
