"""FunctionGemma, which writes bare keys in order, and text between two `<escape>` tokens."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..catalog import Function
from ..conversation import Message
from ..engine.model import Model
from ..grammar.call_form import CallForm
from ..grammar.notation import Brackets, Notation
from .trained import Trained

_QUOTE = "<escape>"
_BRACES = Brackets(after_key=":", between=",", bare_keys=True)
_GEMMA = Notation((_QUOTE,), False, (("true", "false", "None"), ("true", "false", "null")), True, _BRACES, _BRACES)
# Part of the format: without these words it does not call.
_TRIGGER = "You are a model that can do function calling with the following functions"


class FunctionGemma(Trained):
    name = "functiongemma"
    opening, closing = "<start_function_call>", "<end_function_call>"
    between = closing + opening
    form = CallForm("call:", "", "", bare_name=True, notation=_GEMMA)
    context_after_tools = False

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.vocabulary.writable = frozenset(self.vocabulary.tokenize(_QUOTE, special=True))

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return "<start_function_call>" in template

    @property
    def ending(self) -> str:
        return self.closing + "<start_function_response>"

    def turns(self, messages: Sequence[Message], functions: Sequence[Function]) -> Iterator[dict[str, Any]]:
        facts = [self.defused(message.content) for message in messages if message.role == "system"]
        if opening := "\n".join(facts + ([_TRIGGER] if functions else [])):
            yield {"role": "developer", "content": opening}
        yield from super().turns([message for message in messages if message.role != "system"], functions)
