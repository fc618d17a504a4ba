"""How one whole call is written."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..catalog import Function
from ..conversation import Call
from .notation import JSON, Notation


@dataclass(frozen=True)
class CallForm:
    before_name: str = '{"name": '
    after_name: str = ', "arguments": '
    after_arguments: str = "}"
    bare_name: bool = False
    notation: Notation = JSON

    def name(self, name: str) -> str:
        return name if self.bare_name else JSON.spellings(name)[0]

    def head(self, name: str) -> str:
        return self.before_name + self.name(name) + self.after_name

    def write(self, call: Call) -> str:
        brackets = self.notation.arguments
        arguments = self.notation.members(call.parameters, brackets) + brackets.closing
        return self.head(call.name) + arguments + self.after_arguments

    def read(self, text: str, functions: Iterable[Function]) -> Call:
        """Raises ValueError."""
        for function in functions:
            if text.startswith((head := self.head(function.name)) + self.notation.arguments.opening):
                nodes = {member.name: member.node for member in function.compiled.members}
                return Call(
                    function.name, self.notation.read_members(text, len(head), self.notation.arguments, nodes)[0]
                )
        raise ValueError("it calls none of the functions")


JSON_CALL = CallForm()
