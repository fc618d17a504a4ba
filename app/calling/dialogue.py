"""Calls that remember the turns before them."""

from typing import Any, Protocol

from ..catalog import Catalog
from ..conversation import Call, Message, Request, outcome_text
from ..errors import InputError
from .pinning import Pins
from .result import Result
from .transcribing import openai_messages


class _Answering(Protocol):
    def answer(self, request: Request, functions: Catalog, timeout: float | None = None, **changes: Any) -> Result: ...

    def reply(self, request: Request, catalog: Catalog) -> str: ...


class Conversation:
    """One user's turns, from `Caller.conversation()`. It is for one thread at a time."""

    def __init__(self, caller: _Answering, catalog: Catalog, setting: Request, multi: bool, pinned: Pins) -> None:
        self._caller, self._catalog, self._setting, self._multi = caller, catalog, setting, multi
        self._pinned, self._messages = pinned, list(setting.history)
        self._waiting: list[Call] = []

    def _request(self, *more: Message) -> Request:
        request = Request.at_end_of([*self._messages, *more], self._setting.context, self._setting.now)
        return request.with_recent_history()

    def say(self, text: str, *, timeout: float | None = None) -> Result:
        """The result for the user's next words. After an "incomplete" one, they may be the answer to its `question`."""
        said = Message("user", Request.read(text).text)
        result = self._caller.answer(
            self._request(said), self._catalog, timeout, multi=self._multi, pinned=self._pinned
        )
        if result.status != "blank":
            self._messages.append(said)
            if result.status != "no_match":
                self._messages.append(Message("assistant", result.question or "", result.calls))
            self._waiting = list(result.calls)
        return result

    def report(self, outcome: Any) -> None:
        """Hand back what a call returned. With several calls, once for each, in their order."""
        if not self._waiting:
            raise InputError("no call is waiting for its result")
        self._messages.append(Message("tool", outcome_text(outcome)))
        self._waiting.pop(0)

    def reply(self) -> str:
        """The model's words about the last turn and its results."""
        if not self._messages:
            raise InputError("nothing has been said yet")
        if (last := self._messages[-1]).role == "assistant" and not last.calls:
            return last.content
        self._messages.append(Message("assistant", text := self._caller.reply(self._request(), self._catalog)))
        self._waiting = []
        return text

    @property
    def history(self) -> list[dict[str, Any]]:
        """The turns so far as OpenAI messages, to be stored and given to `Caller.conversation` again."""
        return openai_messages(self._messages)
