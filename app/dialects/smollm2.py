"""SmolLM2. Only the 1.7B was trained on function calling."""

from collections.abc import Sequence
from typing import Any

from ..catalog import Function
from ..engine.model import Model
from .dialect import Dialect, as_json

_LARGE_WIDTH = 2048


def _signature(function: Function) -> str:
    tool: Any = function.as_openai_tool()["function"]
    parameters = [
        f"{name}: {' or '.join(map(as_json, schema['enum'])) if 'enum' in schema else schema.get('type', 'any')}"
        for name, schema in tool.get("parameters", {}).get("properties", {}).items()
        if isinstance(schema, dict)
    ]
    return f"{function.name}({', '.join(parameters)}): {tool['description']}"


class SmolLM2(Dialect):
    name = "smollm2"

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return (model.metadata("general.architecture"), model.metadata("tokenizer.ggml.pre")) == ("llama", "smollm")

    def instructions(self, functions: Sequence[Function]) -> str:
        """Shown JSON Schema, these models write a schema where a value belongs."""
        listed = "\n".join(map(_signature, functions))
        how = 'Reply with only a call: {"name": …, "arguments": {…}}. Take the values from the user\'s words.'
        return f"You can call these functions:\n{self.defused(listed)}\n\n{how}"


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
