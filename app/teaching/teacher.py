"""Drafts examples with a larger model, at an OpenAI-compatible address."""

import json
import logging
import re
from collections.abc import Iterator
from typing import Any

from ..catalog import Catalog, Function
from ..errors import CallError, InputError
from ..retrieval.text import summary
from .examples import read_examples
from .remote import Remote

_SECONDS = 300
_MOST_LISTED = 60
_FOR_A_FUNCTION = """Write {count} different requests that a person might type or say for this function to be called:

{definition}

Vary the wording, the length and the values. Give every required parameter, and each optional one only sometimes. A \
parameter appears only if the request gives its value. Reply with nothing but a JSON list of \
{{"prompt": "…", "parameters": {{…}}}}."""
_FOR_DECLINING = """An assistant has only these functions:

{functions}

Write {count} different messages for which it must call none of them: other topics, near misses, thanks, and requests \
not to do something. Reply with nothing but a JSON list of {{"prompt": "…"}}."""
log = logging.getLogger("gramcall")


class Teacher:
    def __init__(self, url: str, model: str | None = None, key: str | None = None) -> None:
        self._url, self._remote = url, Remote(url, model, key, _SECONDS)

    def ask(self, question: str) -> list[Any]:
        try:
            message = self._remote.complete({"messages": [{"role": "user", "content": question}]}).result()
        except CallError as error:
            raise InputError(f"{self._url}: {error}") from error
        text = re.sub(r"(?s)^.*</think>", "", str(message.get("content") or ""))
        try:
            return list(json.loads(text[text.index("[") : text.rindex("]") + 1]))
        except ValueError:
            log.warning("The teacher's reply holds no list: %.80r", text)
            return []


def _question(function: Function | None, catalog: Catalog, count: int) -> str:
    if function:
        return _FOR_A_FUNCTION.format(count=count, definition=json.dumps(function.as_openai_tool()["function"]))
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
