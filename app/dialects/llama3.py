"""Llama 3.1 and 3.2, whose calls are bare JSON with `parameters`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ..catalog import Function
from ..conversation import Message
from ..engine.model import Model
from ..grammar.call_form import CallForm
from .trained import Trained


class Llama3(Trained):
    name = "llama3"
    between = "; "
    form = CallForm(after_name=', "parameters": ')
    context_after_tools = False

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return "<|start_header_id|>" in template and '"parameters"' in template

    def turns(self, messages: Sequence[Message], functions: Sequence[Function]) -> Iterator[dict[str, Any]]:
        """Its template takes one call a turn, so each is put before its own result."""
        waiting: Iterator[Message] = iter(())
        for message in messages:
            yield from map(self.turn, islice(waiting, 1) if message.role == "tool" else waiting)
            if message.calls:
                waiting = iter([Message("assistant", calls=(call,)) for call in message.calls])
            else:
                yield self.turn(message)
        yield from map(self.turn, waiting)
