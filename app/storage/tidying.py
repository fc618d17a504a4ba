"""JSON as people save it: with comments, trailing commas, or the Markdown fence that it was copied in."""

import re

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_ASIDE = re.compile(rf"({_STRING})|(?://|#|```).*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = re.compile(rf"({_STRING}|[\[{{]\s*+,)|,(?=\s*+(?:[\]}}]|\Z))")


def _blank(match: re.Match[str]) -> str:
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def tidied(text: str) -> str:
    """With those blanked out, so that every line and column stays where it was."""
    return _LAST_COMMA.sub(_blank, _ASIDE.sub(_blank, text))


def is_aside(line: str) -> bool:
    return line.lstrip()[:1] in "/#`" and not tidied(line).strip()
