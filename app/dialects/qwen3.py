"""Qwen3, and other models that write JSON between `<tool_call>` tags."""

from ..engine.model import Model
from .trained import Trained


class Qwen3(Trained):
    name = "qwen3"
    opening, closing, between = "<tool_call>\n", "\n</tool_call>", "\n</tool_call>\n<tool_call>\n"

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return "<tool_call>" in template and '"arguments"' in template
