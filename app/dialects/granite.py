"""Granite 4, which writes calls as Qwen3 does, between role tags of its own."""

from collections.abc import Sequence
from functools import cached_property

from ..catalog import Function
from ..conversation import Message
from ..engine.model import Model
from .qwen3 import Qwen3


class Granite(Qwen3):
    name = "granite"

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return "<|start_of_role|>" in template and Qwen3.recognises(template, model)

    @cached_property
    def _around_tools(self) -> tuple[str, str]:
        """The template's first paragraph, and what it says after the tools."""
        text = super().prompt([Message("user", "Hi")], [Function(name="probe")]).partition(self.end)[0]
        return text.partition("\n\n")[0], text.rpartition("\n</tools>")[2] * ("\n</tools>" in text)

    def prompt(self, messages: Sequence[Message], functions: Sequence[Function] = (), think: bool = False) -> str:
        """How to call goes ahead of the tools, where its 75 tokens are evaluated once and not for each function."""
        text, (start, how) = super().prompt(messages, functions, think), self._around_tools
        if not (functions and how and text.startswith(start)):
            return text
        return start + how + text.removeprefix(start).replace(f"\n</tools>{how}", "\n</tools>", 1)
