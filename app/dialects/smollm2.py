"""SmolLM2. Only the 1.7B was trained on function calling."""

from collections.abc import Sequence

from ..catalog import Function
from ..engine.model import Model
from .dialect import Dialect, as_json

_LARGE_WIDTH = 2048


class SmolLM2(Dialect):
    name = "smollm2"

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return (model.metadata("general.architecture"), model.metadata("tokenizer.ggml.pre")) == ("llama", "smollm")


class SmolLM2Large(Dialect):
    name = "smollm2-tools"
    converses = True
    opening, closing, between = "<tool_call>[", "]</tool_call>", ", "

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return SmolLM2.recognises(template, model) and model.width >= _LARGE_WIDTH

    def instructions(self, functions: Sequence[Function]) -> str:
        tools = self.defused(as_json([function.as_openai_tool() for function in functions]))
        return (
            "You turn the user's question into one or more function calls.\n\n"
            f"These are your tools:\n<tools>{tools}</tools>\n\n"
            "Reply in exactly this format, with no other text. If no tool fits, leave the list empty: '[]'.\n"
            '<tool_call>[\n{"name": "function_name", "arguments": {"first": "value", "second": "value"}},\n'
            "... (further calls, if needed)\n]</tool_call>"
        )
