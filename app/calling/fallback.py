"""A request that we are unsure of goes up to a larger model. Whatever goes wrong there, our own result stands."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from ..catalog import Function
from ..conversation import Call, Message, Request, read_messages
from ..errors import CallError, InputError
from ..storage.cache import digest
from ..teaching.examples import encodable
from ..teaching.remote import Remote, check_address
from .result import Result
from .transcribing import openai_messages

KEY_VARIABLE = "APP_FALLBACK_KEY"
_MOST_TOOLS = 128
_INSTRUCTION = "Call a function only if it does what the user asks. Never make up a value that was not given."
_NO_RESULT = Message("tool", "No result yet.")


@dataclass(frozen=True)
class Fallback:
    url: str
    model: str | None = None
    # A result that is less sure than this goes up.
    below: float = 0.9
    seconds: float = 30.0

    def __post_init__(self) -> None:
        check_address(self.url)
        if not 0 <= self.below <= 1:
            raise InputError(f"fallback_below must be from 0 to 1, not {self.below!r}")

    @cached_property
    def remote(self) -> Remote:
        return Remote(self.url, self.model, os.environ.get(KEY_VARIABLE), self.seconds)

    def wants(self, result: Result) -> bool:
        return bool(result.draft) or result.confidence < self.below


def _sent_name(name: str) -> str:
    """The API takes only plain, short names."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if plain == name and len(name) <= 64 else f"{plain[:55]}_{digest(name)[:8]}"


def _as_the_api_wants(messages: Sequence[Message]) -> list[Message]:
    """Each call is followed by its result, and each result follows its call."""
    sent, owed = list[Message](), 0
    for message in messages:
        if message.role == "tool":
            sent.append(message if owed else replace(message, role="assistant"))
            owed = max(owed - 1, 0)
        else:
            calls = tuple(Call(_sent_name(call.name), call.parameters) for call in message.calls)
            sent += [*[_NO_RESULT] * owed, replace(message, calls=calls)]
            owed = len(calls)
    return [*sent, *[_NO_RESULT] * owed]


def question_for(request: Request, functions: Sequence[Function], multi: bool, require_call: bool) -> dict[str, Any]:
    """All that is sent, but for the model's name."""
    locale = f"The user's locale is {request.locale}." if request.locale else ""
    context = "\n".join(filter(None, [request.context, _INSTRUCTION, locale]))
    request = encodable(replace(request, context=context, now=request.now or datetime.now()))
    tools = [function.model_copy(update={"name": _sent_name(function.name)}) for function in functions[:_MOST_TOOLS]]
    return {
        "messages": openai_messages(_as_the_api_wants(request.messages)),
        "tools": [tool.as_openai_tool() for tool in tools],
        "tool_choice": "required" if require_call else "auto",
        "parallel_tool_calls": multi,
    }


def calls_in(message: dict[str, Any], offered: Sequence[Function], check: Callable[[Call], Call]) -> list[Call]:
    """No calls is an answer too. Raises CallError if the reply cannot be used."""
    names = {_sent_name(function.name): function.name for function in offered}
    try:
        (said,) = read_messages([message | {"role": "assistant"}], "reply")
        if not (said.calls or said.content.strip()):
            raise InputError("it is empty")
        if unknown := [call.name for call in said.calls if call.name not in names]:
            raise InputError(f"no function is called {unknown[0]!r:.80}")
        return [check(Call(names[call.name], call.parameters)) for call in said.calls]
    except (InputError, CallError) as error:
        raise CallError(f"gave an invalid reply: {error}") from error
