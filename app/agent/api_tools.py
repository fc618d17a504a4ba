"""The operations of an OpenAPI file, called at a base URL that the user names. Values stay data, wherever they go."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import httpx2

from ..catalog import Catalog
from ..catalog.openapi import Operation
from ..errors import InputError
from .tools import in_time

_MOST_BYTES = 2**20
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _texts(value: Any, delimiter: str | None) -> list[str]:
    items = [_text(item) for item in (value if isinstance(value, list) else [value])]
    return [delimiter.join(items)] if delimiter else items


def _path(template: str, values: dict[str, str]) -> str:
    def segment(part: str) -> str:
        filled = _PLACEHOLDER.sub(lambda match: quote(values.get(match[1], ""), safe=""), part)
        if filled != part and filled in ("", ".", ".."):  # escaped or not, servers read these as another path
            raise ValueError(f"{filled!r} cannot be part of a path")
        return filled

    return "/".join(map(segment, template.split("/")))


def _body(operation: Operation, body: Any) -> dict[str, Any]:
    kind = operation.media_type or ""
    if "json" in kind or kind == "*/*":
        return {"json": body}
    if not isinstance(body, dict):
        return {"content": _text(body).encode()}
    fields = {name: _texts(value, None) for name, value in body.items()}
    parts = [(name, (None, text)) for name, texts in fields.items() for text in texts]
    return {"files": parts} if kind.startswith("multipart/") else {"data": fields}


class ApiTools:
    def __init__(self, path: Path, base_url: str | None, headers: Mapping[str, str] | None = None) -> None:
        # The file's own `servers` are not used: a file is not to decide where requests, and keys, are sent.
        if not base_url or not re.fullmatch(r"https?://[^/?#\s]+[^?#\s]*", base_url):
            raise InputError(f"{path}: needs the API's base URL, such as --base-url http://127.0.0.1:8080")
        self.catalog = Catalog.load(path)
        if not all(isinstance(function.origin, Operation) for function in self.catalog):
            raise InputError(f"{path}: is not an OpenAPI file")
        self.destructive = frozenset(f.name for f in self.catalog if f.origin.method == "DELETE")
        self._base, self._headers, self._client = base_url.rstrip("/"), dict(headers or {}), httpx2.Client()

    def _request(self, operation: Operation, arguments: dict[str, Any], timeout: float) -> httpx2.Request:
        placed: dict[str, list[tuple[str, str]]] = {place: [] for place in ("path", "query", "header", "cookie")}
        body: Any = {} if any(slot.place == "field" for slot in operation.slots.values()) else None
        for name, value in arguments.items():
            if (slot := operation.slots[name]).place == "body":
                body = value
            elif slot.place == "field":
                body[slot.name] = value
            elif value is not None:
                spread = value if isinstance(value, dict) and slot.place == "query" else {slot.name: value}
                placed[slot.place] += [(key, text) for key, v in spread.items() for text in _texts(v, slot.delimiter)]
        if any(not text.isprintable() for _, text in placed["header"]):
            raise ValueError("a header cannot hold a line break or a control character")
        cookies = "; ".join(f"{name}={quote(text, safe='')}" for name, text in placed["cookie"])
        headers = httpx2.Headers(placed["header"] + [("Cookie", cookies)] * bool(cookies), "utf-8")
        headers.update(self._headers)
        content = {} if body is None else _body(operation, body)
        if content.keys() & {"json", "content"} and "*" not in str(operation.media_type):
            headers["Content-Type"] = str(operation.media_type)
        query = "?" * bool(placed["query"]) + urlencode(placed["query"], quote_via=quote)
        url = self._base + _path(operation.path, dict(placed["path"])) + query
        return self._client.build_request(operation.method, url, headers=headers, timeout=timeout + 1, **content)

    def _send(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        try:
            response = self._client.send(self._request(self.catalog[name].origin, arguments, timeout), stream=True)
            data = bytearray()
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > _MOST_BYTES:
                    break
            response.close()
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError) as error:
            return f"Error: {error or type(error).__name__}"
        text = data.decode(response.encoding or "utf-8", "replace")
        return text or "Done." if response.is_success else f"Error: HTTP {response.status_code}. {text}".strip()

    def run(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        return in_time(lambda: self._send(name, arguments, timeout), timeout)

    def close(self) -> None:
        self._client.close()
