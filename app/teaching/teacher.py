"""Drafts examples with a larger model, at an OpenAI-compatible address."""

import json
import logging
import re
import urllib.error
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..catalog import Catalog, Function
from ..errors import InputError
from ..retrieval.text import summary
from .examples import read_examples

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


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The key is for the address that was named, and no other."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


@dataclass(frozen=True)
class Teacher:
    url: str
    model: str | None = None
    key: str | None = None

    def _request(self, route: str, body: Any = None) -> Any:
        if not self.url.startswith(("http://", "https://")):
            raise InputError(f"--teacher {self.url}: expected an address such as http://127.0.0.1:8080/v1")
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self.key}"} if self.key else {})
        request = urllib.request.Request(self.url.rstrip("/") + route, body and json.dumps(body).encode(), headers)
        try:
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=_SECONDS) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            raise InputError(
                f"{self.url}: answered {error.code}: {error.read(300).decode(errors='replace')}"
            ) from error
        except (OSError, ValueError) as error:
            raise InputError(f"{self.url}: no usable answer: {getattr(error, 'reason', error)}") from error

    def ask(self, question: str) -> list[Any]:
        try:
            model = self.model or self._request("/models")["data"][0]["id"]
            reply = self._request(
                "/chat/completions", {"model": model, "messages": [{"role": "user", "content": question}]}
            )
            text = re.sub(r"(?s)^.*</think>", "", reply["choices"][0]["message"]["content"] or "")
        except (LookupError, TypeError) as error:
            raise InputError(f"{self.url}: does not answer as OpenAI's API does ({error!r})") from error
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
