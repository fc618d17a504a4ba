"""What the dialects of models that were trained to call functions share: their template writes the tools."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..catalog import Function
from ..conversation import Call, Message
from ..engine.model import Model
from .dialect import Dialect


class Trained(Dialect):
    converses = True
    # The template would put a system message ahead of the tools, and each new one would throw their cache away.
    context_after_tools = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        if "enable_thinking" in self.template:
            self.thinking = ("<think>\n", "\n</think>\n\n")

    def turn(self, message: Message) -> dict[str, Any]:
        calls = [{"type": "function", "function": {"name": c.name, "arguments": c.parameters}} for c in message.calls]
        turn = {"role": message.role, "content": self.defused(message.content)}
        return turn | ({"tool_calls": self.defused(calls)} if calls else {})

    def turns(self, messages: Sequence[Message], functions: Sequence[Function]) -> Iterator[dict[str, Any]]:
        asked: list[Call] = []
        for message in messages:
            asked = list(message.calls) or asked
            name = self.defused(asked.pop(0).name if asked else "tool") if message.role == "tool" else None
            yield self.turn(message) | ({"name": name} if name else {})

    def stock_prompt(self, messages: Sequence[Message], functions: Sequence[Function]) -> str:
        return self.render(list(self.turns(messages, functions)), enable_thinking=False, **self.tools(functions))

    def prompt(self, messages: Sequence[Message], functions: Sequence[Function] = (), think: bool = False) -> str:
        # Several templates refuse a system message that is not the first.
        facts = "\n".join(message.content for message in messages if message.role == "system")
        rest = [message for message in messages if message.role != "system"]
        moved = bool(functions and rest and self.context_after_tools)
        turns = self.turns(([Message("system", facts)] if facts and not moved else []) + rest, functions)
        text = self.render(list(turns), enable_thinking=think, **self.tools(functions))
        end = self.end if self.end in text else "<|im_end|>"
        return text.replace(end, f"\n\n{self.defused(facts)}{end}", 1) if facts and moved else text
