"""How one whole call is written."""

from dataclasses import dataclass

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


JSON_CALL = CallForm()
