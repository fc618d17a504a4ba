"""Qwen3.5 and Qwen3-Coder, which write each argument between XML tags: text as it is, and the rest as JSON."""

from ..engine.model import Model
from ..grammar.call_form import CallForm
from ..grammar.notation import Brackets, Notation
from .qwen3 import Qwen3

_TAGS = Brackets(">\n", "<parameter=", ">\n", "\n</parameter>\n", "", "</function>", bare_keys=True, bare_text=True)
_XML = Notation(words=(("true", "false", "null"), ("True", "False", "None")), arguments=_TAGS)


class Qwen35(Qwen3):
    name = "qwen3.5"
    form = CallForm("<function=", "", "", bare_name=True, notation=_XML)
    context_after_tools = False

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return "<function=" in template and "<parameter=" in template
