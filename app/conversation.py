"""What is asked: a request, with the conversation around it, read from OpenAI's messages."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from . import limits
from .errors import InputError, PromptTooLongError

_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_ROLES |= {"tool": "tool", "function": "tool"}
_SURROGATES = re.compile("[\ud800-\udfff]")


def valid_text(text: str) -> str:
    return _SURROGATES.sub("\ufffd", text)


@dataclass(frozen=True)
class Call:
    """A function's name, and arguments that obey its schema."""

    name: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Message:
    role: str
    content: str = ""
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True)
class Request:
    text: str
    context: str = ""
    history: tuple[Message, ...] = ()
    now: datetime | None = None
    # Calls made for this request so far, and what they returned.
    progress: tuple[Message, ...] = ()

    @classmethod
    def read(cls, text: object, context: Any = None, history: Any = None, now: object = None) -> "Request":
        if not isinstance(text, str):
            raise InputError(f"the prompt must be text, not {text!r:.60}")
        if not isinstance(context, str | None):
            context = json.dumps(context, ensure_ascii=False, default=str)
        return cls(text, context or "", read_messages(history or ()), read_now(now))

    def check_size(self) -> None:
        size = len(self.text) + len(self.context) + sum(len(m.content) for m in (*self.history, *self.progress))
        if size > limits.PROMPT_CHARACTERS:
            raise PromptTooLongError(f"the prompt has {size:,} characters; the limit is {limits.PROMPT_CHARACTERS:,}")

    @cached_property
    def facts(self) -> str:
        """The system messages and the context."""
        return "\n".join(filter(None, [*(m.content for m in self.history if m.role == "system"), self.context]))

    @cached_property
    def turns(self) -> tuple[Message, ...]:
        """The history without its system messages."""
        return tuple(message for message in self.history if message.role != "system")

    @cached_property
    def messages(self) -> tuple[Message, ...]:
        today = f"Today is {self.now:%A, %Y-%m-%d}, {self.now:%H:%M}." if self.now else ""
        opening = "\n".join(filter(None, [self.facts, today]))
        return (*[Message("system", opening)] * bool(opening), *self.turns, Message("user", self.text), *self.progress)

    @cached_property
    def earlier_calls(self) -> list[Call]:
        return [call for message in self.history for call in message.calls]

    @cached_property
    def calls_made(self) -> list[Call]:
        return [call for message in self.progress for call in message.calls]


def read_now(now: object) -> datetime | None:
    if now is None or now == "" or isinstance(now, datetime):
        return now if isinstance(now, datetime) else None
    try:
        return datetime.fromisoformat(str(now).strip())
    except ValueError:
        raise InputError(f"now: {now!r:.60} is not an ISO 8601 time, such as 2026-03-10T09:30") from None


def read_messages(messages: Any, label: str = "history") -> tuple[Message, ...]:
    if not isinstance(messages, list | tuple):
        raise InputError(f"{label}: expected a list of messages")
    return tuple(_read_message(message, f"{label}[{index}]") for index, message in enumerate(messages))


def _read_message(message: Any, place: str) -> Message:
    if hasattr(message, "model_dump"):  # the OpenAI client's own objects
        message = message.model_dump()
    if not isinstance(message, dict) or str(message.get("role")) not in _ROLES:
        raise InputError(f"{place}: expected a message whose role is one of {', '.join(_ROLES)}")
    content = message.get("content") or ""
    if isinstance(content, list):
        parts = [part.get("text", part.get("refusal")) if isinstance(part, dict) else part for part in content]
        if not all(isinstance(part, str) for part in parts):
            raise InputError(f"{place}: only text parts are supported")
        content = "\n".join(map(str, parts))
    if not isinstance(content, str):
        raise InputError(f"{place}: content must be text, null or a list of parts")
    calls = message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])
    if not isinstance(calls, list):
        raise InputError(f"{place}: tool_calls must be a list")
    return Message(_ROLES[message["role"]], content, tuple(_read_call(call, place) for call in calls))


def _read_call(call: Any, place: str) -> Call:
    function = call.get("function", call) if isinstance(call, dict) else None
    if not isinstance(function, dict) or not isinstance(function.get("name"), str):
        raise InputError(f"{place}: a tool call needs a function with a name")
    arguments = function.get("arguments") or {}
    try:
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise InputError(f"{place}: the arguments of {function['name']!r} are not a JSON object")
    return Call(function["name"], arguments)
