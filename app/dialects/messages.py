"""A conversation, read from OpenAI's messages."""

import json
from dataclasses import dataclass
from typing import Any

from ..errors import InputError

_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_ROLES |= {"tool": "tool", "function": "tool"}


@dataclass(frozen=True)
class Call:
    name: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Message:
    role: str
    content: str = ""
    calls: tuple[Call, ...] = ()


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
