"""LFM2, which writes a list of Python calls."""

from typing import Any

from ..conversation import Message
from ..engine.model import Model
from ..grammar.call_form import CallForm
from ..grammar.notation import Brackets, Notation
from .trained import Trained

# Its templates print a list as Python does, and an object as JSON.
_PYTHON = Notation(
    quotes=('"', "'"),
    words=(("True", "False", "None"), ("true", "false", "null")),
    arguments=Brackets("(", after_key="=", closing=")", bare_keys=True),
)


class Lfm2(Trained):
    name = "lfm2"
    opening, closing, between = "<|tool_call_start|>[", "]<|tool_call_end|>", ", "
    form = CallForm("", "", "", bare_name=True, notation=_PYTHON)

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return any(mark in template for mark in ("<|tool_call_start|>", "<|tool_list_start|>", "List of tools: ["))

    def turn(self, message: Message) -> dict[str, Any]:
        """Most of its templates leave calls out, so they are written into the content."""
        calls = self.opening + self.between.join(map(self.written, message.calls)) + self.closing
        return {"role": message.role, "content": calls * bool(message.calls) + self.defused(message.content)}
