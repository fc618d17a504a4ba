"""Qwen3, and other models whose template writes tools and `<tool_call>` tags itself."""

from collections.abc import Sequence
from typing import Any

from ..catalog import Function
from ..conversation import Message
from ..engine.model import Model
from .dialect import Dialect


class Qwen3(Dialect):
    name = "qwen3"
    converses = True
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
        turns = [self.turn(message) for message in messages]
        # The template would put a system message ahead of the tools, and each new one would throw their cache away.
        facts = turns.pop(0)["content"] if tools and len(turns) > 1 and turns[0]["role"] == "system" else ""
        text = self.render(turns, tools=tools, enable_thinking=think)
        return text.replace(self.end, f"\n\n{facts}{self.end}", 1) if facts else text
