"""Qwen3, and other models whose template writes tools and `<tool_call>` tags itself."""

from collections.abc import Sequence
from typing import Any

from ..catalog import Function
from ..engine.model import Model
from .dialect import Dialect, Profile
from .messages import Message


class Qwen3(Dialect):
    name = "qwen3"
    # Nothing here is tuned: the model chooses among all the functions, as it was trained to.
    profile = Profile(shortlist=None, declines=True)
    opening, closing, between = "<tool_call>\n", "\n</tool_call>", "\n</tool_call>\n<tool_call>\n"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        if "enable_thinking" in self.template:
            self.thinking = ("<think>\n", "\n</think>\n\n")

    def turn(self, message: Message) -> dict[str, Any]:
        calls = [{"type": "function", "function": {"name": c.name, "arguments": c.parameters}} for c in message.calls]
        return {"role": message.role, "content": self.defused(message.content), "tool_calls": self.defused(calls)}

    def prompt(self, messages: Sequence[Message], functions: Sequence[Function] = (), think: bool = False) -> str:
        tools = self.defused([function.as_openai_tool() for function in functions])
        return self.render([self.turn(message) for message in messages], tools=tools, enable_thinking=think)
