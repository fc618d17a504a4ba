"""A value as text in an HTTP request, in the style that its OpenAPI parameter declares."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

import uritemplate

from ..catalog.openapi import Style

# RFC 6570's operators. It has none for the delimited styles, or for deepObject.
_OPERATORS = {"label": ".", "matrix": ";"}
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def as_text(value: Any, media_type: str | None = None) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, str) and "json" not in (media_type or ""):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _flat(value: Any, style: Style) -> Any:
    """Text, a list of texts, or an object's pairs. A null is undefined, and so is left out."""
    if style.media_type or not isinstance(value, dict | list):
        return as_text(value, style.media_type)
    if isinstance(value, dict):
        parts: list[Any] = [(key, as_text(part)) for key, part in value.items() if part is not None]
        texts = [text for pair in parts for text in pair]
    else:
        parts = texts = [as_text(part) for part in value if part is not None]
    if parts and not style.explode and (delimiter := _DELIMITERS.get(style.name)):
        if ambiguous := [text for text in texts if delimiter in text]:
            raise ValueError(f"{ambiguous[0]!r} cannot be an item of a list that {delimiter!r} separates")
        return delimiter.join(texts)
    return parts or None


def _expand(operator: str, name: str, value: Any, style: Style) -> str:
    variable, modifier = quote(name, safe=""), "*" if style.explode else ""
    return uritemplate.expand(f"{{{operator}{variable}{modifier}}}", {variable: _flat(value, style)})


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _bracketed(f"{name}[{key}]", part)
    elif value is not None:
        yield name, as_text(value)


def in_path(name: str, value: Any, style: Style) -> str:
    operator = _OPERATORS.get(style.name, "")
    return _expand(operator, name if operator else "unnamed", value, style)


def in_header(name: str, value: Any, style: Style) -> str:
    text = unquote(in_path(name, value, style))
    if not text.replace("\t", " ").isprintable():
        raise ValueError("a header cannot hold a line break or a control character")
    return text


def in_query(name: str, value: Any, style: Style) -> str:
    """Escaped `name=value` pairs, joined by `&`."""
    if style.name == "deepObject" and not style.media_type:
        return urlencode(list(_bracketed(name, value)), quote_via=quote)
    return _expand("?", name, value, style).removeprefix("?")


def in_cookie(name: str, value: Any, style: Style) -> str:
    return in_query(name, value, style).replace("&", "; ")


def _field_items(value: Any, style: Style) -> list[tuple[Any, Style]]:
    """A form's field with no style goes by its media type, item by item. An object's is JSON."""
    if style.name:
        return [] if value is None else [(value, style)]
    return [
        (item, Style(media_type=style.media_type or ("application/json" if isinstance(item, dict | list) else None)))
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]


def in_form(fields: dict[str, Any], styles: dict[str, Style]) -> str:
    written = [
        in_query(name, item, style)
        for name, value in fields.items()
        for item, style in _field_items(value, styles.get(name, Style()))
    ]
    return "&".join(filter(None, written))


def in_parts(fields: dict[str, Any], styles: dict[str, Style]) -> list[tuple[str, tuple[None, str, str | None]]]:
    """The parts of a multipart body, each with no file name, its text and its media type."""
    return [
        (key, (None, text, style.media_type))
        for name, value in fields.items()
        for item, style in _field_items(value, styles.get(name, Style()))
        for key, text in parse_qsl(in_query(name, item, style), keep_blank_values=True)
    ]
