"""JSON Schema's regular expressions (ECMA-262) in Python's spelling, to be read with the ASCII flag."""

import re
import sys
import warnings
from types import ModuleType
from typing import Any

import regex

from ..memory import remembered
from .automaton import Ranges, complement

_TOKEN = re.compile(r"\\[pP]\{[^}]*\}|\\u\{[0-9a-fA-F]+\}|\\k<\w+>|\\c[A-Za-z]|\\.|\(\?<(?![=!])|\[\^?|.", re.DOTALL)
_SPACE: Ranges = (
    *((9, 13), (32, 32), (0xA0, 0xA0), (0x1680, 0x1680), (0x2000, 0x200A)),
    *((0x2028, 0x2029), (0x202F, 0x202F), (0x205F, 0x205F), (0x3000, 0x3000)),
)
_LARGE_PATTERN_BYTES = 2**14


def compiled_by(library: ModuleType, pattern: str) -> Any:
    """`re` and `regex` each keep their last 500 patterns, whatever their size, so a large one is not left there."""
    compiled = library.compile(pattern, library.ASCII)
    if len(pattern) + sys.getsizeof(compiled) > _LARGE_PATTERN_BYTES:
        library.purge()
    return compiled


@remembered
def _property_ranges(escape: str) -> Ranges:
    every_character = "".join(map(chr, range(0x110000)))
    return tuple((match.start(), match.end() - 1) for match in regex.finditer(f"{escape}+", every_character))


def _class_members(token: str) -> str | None:
    if token in (r"\s", r"\S"):
        ranges = _SPACE if token == r"\s" else complement(_SPACE)
    elif token[:3] in (r"\p{", r"\P{"):
        ranges = _property_ranges(token)
    else:
        return None
    return "".join(f"\\U{low:08x}-\\U{high:08x}" for low, high in ranges)


@remembered
def to_python(pattern: str) -> str:
    """Raises ValueError if the pattern is no regular expression."""
    parts: list[str] = []
    in_class = False
    try:
        for token in _TOKEN.findall(pattern):
            if (members := _class_members(token)) is not None:
                token = members if in_class else f"[{members}]"
            elif token.startswith(r"\u{"):
                token = f"\\U{int(token[3:-1], 16):08x}"
            elif token.startswith(r"\c") and len(token) == 3:
                token = f"\\x{ord(token[2]) % 32:02x}"
            elif in_class:
                in_class = token != "]"
                if not in_class and parts[-1] in ("[", "[^"):  # [] matches nothing and [^] anything
                    token = r"[\d\D]" if parts.pop() == "[^" else r"[^\d\D]"
                elif token[0] in "[&|~":
                    token = "\\" + token
            elif token.startswith(r"\k<"):
                token = f"(?P={token[3:-1]})"
            else:
                in_class = token[0] == "["
                token = {"$": r"\Z", r"\z": r"\Z", "(?<": "(?P<"}.get(token, token)
            parts.append(token)
        translated = "".join(parts)
        with warnings.catch_warnings(action="ignore"):
            compiled_by(re, translated)
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        raise ValueError(getattr(error, "msg", "it is too large")) from error
    return translated
