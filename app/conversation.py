"""What is asked: a request, with the conversation around it, read from OpenAI's messages."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any

from pydantic_core import to_jsonable_python

from . import limits
from .errors import InputError, PromptTooLongError

_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_ROLES |= {"tool": "tool", "function": "tool"}
# In characters. Tool results have the room that the turns leave, and never less than their own.
_REMEMBERED, _REMEMBERED_OF_RESULTS = 3000, 1200
# What is kept of an older result before a newer one gets the rest.
_START_OF_RESULT = 200
_ELLIPSIS = " [...]"
_NO_RESULT = "No result yet."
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

    @property
    def whole_text(self) -> str:
        return self.content + "".join(
            call.name + json.dumps(call.parameters, ensure_ascii=False) for call in self.calls
        )


@dataclass(frozen=True)
class Request:
    text: str
    context: str = ""
    history: tuple[Message, ...] = ()
    now: datetime | None = None
    # Calls made for this request so far, and what they returned.
    progress: tuple[Message, ...] = ()
    # What was shortened or left out on the way here, in plain sentences.
    cuts: tuple[str, ...] = ()
    # Such as de_DE. It decides what 1.250 and 03/04/2027 mean.
    locale: str | None = None

    @classmethod
    def read(
        cls, text: object, context: Any = None, history: Any = None, now: object = None, locale: object = None
    ) -> "Request":
        if not isinstance(text, str):
            raise InputError(f"the prompt must be text, not {text!r:.60}")
        if not isinstance(context, str | None):
            context = json.dumps(context, ensure_ascii=False, default=str)
        return cls(text, context or "", read_messages(history or ()), read_now(now), locale=read_locale(locale))

    @classmethod
    def at_end_of(cls, messages: Sequence[Message], context: str = "", now: datetime | None = None) -> "Request":
        """The last thing that the user said, with what came before it and what has been done about it since."""
        last = max((i for i, message in enumerate(messages) if message.role == "user"), default=len(messages) - 1)
        return cls(messages[last].content, context, tuple(messages[:last]), now, tuple(messages[last + 1 :]))

    def check_size(self) -> None:
        size = len(self.text) + len(self.context) + sum(len(m.whole_text) for m in (*self.history, *self.progress))
        if size > limits.PROMPT_CHARACTERS:
            raise PromptTooLongError(f"the prompt has {size:,} characters; the limit is {limits.PROMPT_CHARACTERS:,}")

    def with_recent_history(self) -> "Request":
        """With the latest exchanges only, so that a conversation never outgrows the model's context."""
        sizes = [0 if turn.role == "tool" else len(turn.whole_text) for turn in self.turns]
        before = list(accumulate(sizes, initial=0))
        start = next(start for start in self.exchange_starts if before[-1] - before[start] <= _REMEMBERED)
        kept, left = self.without_oldest(start), _REMEMBERED - sum(sizes[start:])
        history, cuts = shorten_results(kept.history, max(left, _REMEMBERED_OF_RESULTS))
        return replace(kept, history=history, cuts=kept.cuts + cuts)

    @property
    def exchange_starts(self) -> list[int]:
        """The numbers of turns that can be left out without parting a call or a reply from its request."""
        return sorted({0, *(i for i, turn in enumerate(self.turns) if turn.role == "user"), len(self.turns)})

    def without_oldest(self, count: int) -> "Request":
        """Without its first `count` turns. System messages stay."""
        if not count:
            return self
        dropped = set([i for i, message in enumerate(self.history) if message.role != "system"][:count])
        history = tuple(message for i, message in enumerate(self.history) if i not in dropped)
        cut = "the oldest turn was left out" if count == 1 else f"the {count:,} oldest turns were left out"
        return replace(self, history=history, cuts=(*self.cuts, cut))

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
        return (
            *([Message("system", opening)] if opening else []),
            *self.turns,
            Message("user", self.text),
            *self.progress,
        )

    @cached_property
    def earlier_calls(self) -> list[Call]:
        return [call for message in self.history for call in message.calls]

    @cached_property
    def calls_made(self) -> list[Call]:
        return [call for message in self.progress for call in message.calls]


def outcome_text(outcome: Any) -> str:
    """What a tool returned, as a model is told it."""
    if outcome is None or isinstance(outcome, str):
        return "Done." if outcome is None else outcome
    return json.dumps(to_jsonable_python(outcome, fallback=str), ensure_ascii=False)


def shorten_results(messages: Sequence[Message], room: int) -> tuple[tuple[Message, ...], tuple[str, ...]]:
    """The messages with their tool results in `room` characters, the newest served first, and what was cut."""
    sizes = {i: len(message.content) for i, message in enumerate(messages) if message.role == "tool"}
    least = min(_START_OF_RESULT, room // max(len(sizes), 1))
    spare = room - sum(min(size, least) for size in sizes.values())
    kept, cuts = list(messages), list[str]()
    for index, size in reversed(sizes.items()):
        text = shortened(messages[index].content, least + spare)
        spare -= max(min(size - least, spare), 0)
        if len(text) < size:
            kept[index] = replace(messages[index], content=text)
            cuts.insert(0, f"a tool result was shortened from {size:,} to {len(text):,} characters")
    return tuple(kept), tuple(cuts)


def shortened(text: str, size: int) -> str:
    """The start of the text, in at most `size` characters, with a mark where it was cut."""
    if len(text) <= max(size, len(_ELLIPSIS)):
        return text
    start = text[: max(size - len(_ELLIPSIS), 0)]
    # Half of a number or an id would read as another one.
    edge = max(map(start.rfind, " \n\t,"))
    return (start[:edge] if edge > len(start) // 2 else start) + _ELLIPSIS


def read_now(now: object) -> datetime | None:
    if now is None or now == "" or isinstance(now, datetime):
        return now if isinstance(now, datetime) else None
    try:
        return datetime.fromisoformat(str(now).strip())
    except ValueError:
        raise InputError(f"now: {now!r:.60} is not an ISO 8601 time, such as 2026-03-10T09:30") from None


def read_locale(locale: object) -> str | None:
    if locale is None or locale == "":
        return None
    from babel import Locale, UnknownLocaleError

    try:
        return str(Locale.parse(str(locale).strip().replace("-", "_")))
    except (ValueError, UnknownLocaleError):
        raise InputError(f"locale: {locale!r:.60} is not a known locale, such as de or en-GB") from None


def read_messages(messages: Any, label: str = "history") -> tuple[Message, ...]:
    if not isinstance(messages, list | tuple):
        raise InputError(f"{label}: expected a list of messages")
    given = [m.model_dump() if hasattr(m, "model_dump") else m for m in messages]  # the OpenAI client's own objects
    read = [_read_message(message, f"{label}[{index}]") for index, message in enumerate(given)]
    paired: list[Message] = []
    for is_result, run in groupby(range(len(read)), lambda index: read[index].role == "tool"):
        places = list(run)
        calls = given[places[0] - 1].get("tool_calls") or [] if is_result and places[0] else []
        order = _in_order_of(calls, [given[place] for place in places]) if calls else range(len(places))
        paired += [Message("tool", _NO_RESULT) if index is None else read[places[index]] for index in order]
    return tuple(paired)


def _in_order_of(calls: list[dict[str, Any]], results: list[dict[str, Any]]) -> list[int | None]:
    """Models pair results with calls by position. Clients go by id, or else by name, and send them in any order."""
    places: dict[object, deque[int]] = defaultdict(deque)
    for place, call in enumerate(calls):
        for key in (("id", str(call.get("id"))), ("name", call.get("function", call)["name"])):
            places[key].append(place)
    order: dict[int, int] = {}
    for index, result in enumerate(results):
        keys = [
            ("id", str(result.get("tool_call_id", ""))),
            ("name", str(result.get("tool_name") or result.get("name"))),
        ]
        for waiting in (places[key] for key in keys):
            while waiting and waiting[0] in order:
                waiting.popleft()
            if waiting:
                order[waiting[0]] = index
                break
    strays = deque(sorted(set(range(len(results))) - set(order.values())))
    listed = [
        order[p] if p in order else strays.popleft() if strays else None for p in range(max(order, default=-1) + 1)
    ]
    return [*listed, *strays]


def _read_message(message: Any, place: str) -> Message:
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
    try:
        json.dumps(arguments, allow_nan=False)
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"{place}: the arguments of {function['name']!r} hold a value that JSON cannot") from None
    return Call(function["name"], arguments)
