"""Drafts examples with a larger model, at an OpenAI-compatible address."""

import json
import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any

from ..catalog import Catalog, Function
from ..conversation import valid_text
from ..errors import CallError, InputError
from ..retrieval.text import summary
from .examples import read_examples
from .remote import Remote

_SECONDS = 300
_MOST_LISTED = 60
_ASKED_AHEAD = 8
_FOR_A_FUNCTION = """Write {count} different requests that a person might type or say for this function to be called:

{definition}

Vary the wording, the length and the values. Give every required parameter, and each optional one only sometimes. A \
parameter appears only if the request gives its value. Reply with nothing but a JSON list of \
{{"prompt": "…", "parameters": {{…}}}}."""
_FOR_FINDING = """Write {count} different requests that a person might type or say, and that this function would serve:

{definition}

The person has never seen its name or its documentation, so use their own words. Vary the wording and the length. \
Reply with nothing but a JSON list of strings."""
_FOR_DECLINING = """An assistant has only these functions:

{functions}

Write {count} different messages for which it must call none of them: other topics, near misses, thanks, and requests \
not to do something. Reply with nothing but a JSON list of {{"prompt": "…"}}."""
log = logging.getLogger("gramcall")


class Teacher:
    def __init__(self, url: str, model: str | None = None, key: str | None = None) -> None:
        self.url, self._remote = url, Remote(url, model, key, _SECONDS)

    def ask(self, question: str) -> list[Any]:
        return next(self.ask_each([question]))

    def ask_each(self, questions: Iterable[str]) -> Iterator[list[Any]]:
        """In order, with a few under way at once."""
        waiting = deque[Future[dict[str, Any]]]()
        try:
            for question in questions:
                waiting.append(self._remote.complete({"messages": [{"role": "user", "content": question}]}))
                if len(waiting) == _ASKED_AHEAD:
                    yield self._listed(waiting.popleft())
            while waiting:
                yield self._listed(waiting.popleft())
        finally:
            for reply in waiting:
                reply.cancel()

    def _listed(self, reply: Future[dict[str, Any]]) -> list[Any]:
        try:
            message = reply.result()
        except CallError as error:
            raise InputError(f"{self.url}: {error}") from error
        text = re.sub(r"(?s)^.*</think>", "", str(message.get("content") or ""))
        try:
            return list(json.loads(text[text.index("[") : text.rindex("]") + 1]))
        except ValueError:
            log.warning("The teacher's reply holds no list: %.80r", text)
            return []


def _definition(function: Function) -> str:
    return json.dumps(function.as_openai_tool()["function"])


def draft_requests(teacher: Teacher, functions: Sequence[Function], count: int) -> Iterator[tuple[Function, list[str]]]:
    """Requests alone, with no arguments."""
    questions = (_FOR_FINDING.format(count=count, definition=_definition(function)) for function in functions)
    for function, drafted in zip(functions, teacher.ask_each(questions), strict=True):
        texts = (valid_text(text).strip() for text in drafted if isinstance(text, str))
        yield function, list(dict.fromkeys(filter(None, texts)))[:count]


def _question(function: Function | None, catalog: Catalog, count: int) -> str:
    if function:
        return _FOR_A_FUNCTION.format(count=count, definition=_definition(function))
    listed = "\n".join(summary(function)[:200] for function in list(catalog)[:_MOST_LISTED])
    return _FOR_DECLINING.format(count=max(count * min(len(catalog), _MOST_LISTED) // 8, count), functions=listed)


def draft_examples(teacher: Teacher, catalog: Catalog, count: int) -> Iterator[dict[str, Any]]:
    """`count` are asked for each function. One that breaks its schema is reported and left out."""
    for function in (*catalog, None):
        for drafted in teacher.ask(_question(function, catalog, count)):
            fields = drafted if isinstance(drafted, dict) else {"prompt": drafted}
            row = {"prompt": fields.get("prompt"), "name": function and function.name}
            row["parameters"] = (fields.get("parameters") or {}) if function else {}
            try:
                checked = read_examples([row], catalog)
            except InputError as error:
                log.warning("Left out %.60r: %s", row["prompt"], str(error).partition(": ")[2])
                continue
            for example in checked:
                yield row | {"parameters": example.calls[0].parameters if function else {}, "drafted": True}
