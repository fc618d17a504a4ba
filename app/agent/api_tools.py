"""The operations of an OpenAPI file, called at a base URL that the user names. Values stay data, wherever they go."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import httpx2

from ..catalog import Catalog
from ..catalog.openapi import Operation, endpoints, is_openapi, read_operation
from ..errors import DefinitionError, InputError
from ..storage.documents import read_document
from . import api_styles
from .tools import in_time

_MOST_BYTES = 16 * 2**20
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_WRITERS = {
    "path": api_styles.in_path,
    "query": api_styles.in_query,
    "header": api_styles.in_header,
    "cookie": api_styles.in_cookie,
}


def _path(template: str, values: dict[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        if not values.get(match[1]):
            raise ValueError(f"an empty {match[1]} cannot be part of a path")
        return values[match[1]]

    def segment(part: str) -> str:
        filled = _PLACEHOLDER.sub(value, part)
        if filled != part and filled in (".", ".."):  # escaped or not, servers read these as another path
            raise ValueError(f"{filled!r} cannot be part of a path")
        return filled

    return "/".join(map(segment, template.split("/")))


def _placed(operation: Operation, arguments: dict[str, Any]) -> dict[str, dict[str, str]]:
    """The parameters as they are written, by place and name."""
    placed: dict[str, dict[str, str]] = {place: {} for place in _WRITERS}
    for name, value in arguments.items():
        if not (slot := operation.slots.get(name)):
            raise ValueError(f"the operation has no parameter {name!r}")
        if slot.place not in _WRITERS or value is None:
            continue
        text = _WRITERS[slot.place](slot.name, value, slot.style)
        if text or value == "":
            placed[slot.place][slot.name] = text
        elif operation.method == "DELETE" and slot.place == "query":
            raise ValueError(f"{name} is empty, so the DELETE would go out without that filter")
    return placed


def _body(operation: Operation, arguments: dict[str, Any]) -> Any:
    for name, slot in operation.slots.items():
        if slot.place == "body":
            return arguments.get(name)
    fields = {name: slot.name for name, slot in operation.slots.items() if slot.place == "field"}
    return {fields[name]: value for name, value in arguments.items() if name in fields} if fields else None


def _content(operation: Operation, body: Any) -> dict[str, Any]:
    kind = operation.media_type or ""
    if "json" in kind or kind == "*/*":
        return {"json": body}
    if not isinstance(body, dict):
        return {"content": api_styles.as_text(body).encode()}
    if kind.startswith("multipart/"):
        return {"files": api_styles.in_parts(body, operation.encodings)}
    if kind.startswith("application/x-www-form-urlencoded"):
        return {"content": api_styles.in_form(body, operation.encodings).encode()}
    raise ValueError(f"an object cannot be sent as {kind}")


def checked_base_url(path: Path, base_url: str | None) -> str:
    # The file's own `servers` are not used: a file is not to decide where requests, and keys, are sent.
    if not base_url or not re.fullmatch(r"https?://[^/?#\s]+[^?#\s]*", base_url):
        raise InputError(f"{path}: needs the API's base URL, such as --base-url http://127.0.0.1:8080")
    return base_url.rstrip("/")


class ApiTools:
    def __init__(self, path: Path, base_url: str | None, headers: Mapping[str, str] | None = None) -> None:
        self._base = checked_base_url(path, base_url)
        self._file, self._document = path, read_document(path)
        if not (isinstance(self._document, dict) and is_openapi(self._document)):
            raise InputError(f"{path}: is not an OpenAPI file")
        try:
            self._endpoints = endpoints(self._document)
        except DefinitionError as error:
            raise DefinitionError(f"{path}: {error}") from error
        if not self._endpoints:
            raise DefinitionError(f"{path}: defines no function")
        self.names = [endpoint.name for endpoint in self._endpoints]
        self.read_only = frozenset(endpoint.name for endpoint in self._endpoints if endpoint.method == "get")
        self.destructive = frozenset(endpoint.name for endpoint in self._endpoints if endpoint.method == "delete")
        self._operations: dict[str, Operation] = {}
        self._headers = httpx2.Headers(headers, "utf-8")
        self._cookies = [pair.strip() for pair in self._headers.pop("Cookie", "").split(";") if pair.strip()]
        self._client = httpx2.Client()

    def load(self, names: Collection[str]) -> Catalog:
        supplied = {("header", name) for name in self._headers}
        supplied |= {("cookie", pair.partition("=")[0]) for pair in self._cookies}
        try:
            read = [read_operation(self._document, e, supplied) for e in self._endpoints if e.name in names]
            self._operations |= {entry["name"]: operation for entry, operation in read}
            return Catalog(entry for entry, _ in read)
        except DefinitionError as error:
            raise DefinitionError(f"{self._file}: {error}") from error

    def _request(self, operation: Operation, arguments: dict[str, Any], timeout: float) -> httpx2.Request:
        placed, body = _placed(operation, arguments), _body(operation, arguments)
        headers = httpx2.Headers(placed["header"], "utf-8")
        headers.update(self._headers)
        if cookies := [*self._cookies, *placed["cookie"].values()]:
            headers["Cookie"] = "; ".join(cookies)
        content = {} if body is None else _content(operation, body)
        if content.keys() & {"json", "content"} and "*" not in str(operation.media_type):
            headers["Content-Type"] = str(operation.media_type)
        url = self._base + _path(operation.path, placed["path"])
        if placed["query"]:
            url += "?" + "&".join(placed["query"].values())
        return self._client.build_request(operation.method, url, headers=headers, timeout=timeout + 1, **content)

    def _send(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        try:
            response = self._client.send(self._request(self._operations[name], arguments, timeout), stream=True)
            data = bytearray()
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > _MOST_BYTES:
                    break
            response.close()
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError) as error:
            return f"Error: {error or type(error).__name__}"
        text = data.decode(response.encoding or "utf-8", "replace")
        if len(data) > _MOST_BYTES:
            text += f"\n[cut: the reply is longer than {_MOST_BYTES // 2**20} MiB]"
        return text or "Done." if response.is_success else f"Error: HTTP {response.status_code}. {text}".strip()

    def run(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        return in_time(lambda: self._send(name, arguments, timeout), timeout)

    def close(self) -> None:
        self._client.close()
