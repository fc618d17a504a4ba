"""Stretches of text that may be a value: what is marked off as one, and any run of words."""

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from . import english
from .words import UNSPACED, Span, sentences, terms

# Bounded, since an unclosed quotation mark would be tried from each of its like.
_QUOTED = re.compile(
    r"""(?<![\w"])"((?:[^"]|(?<=\w)"(?=\w))*+)"(?![\w"])|(?<![\w'])'((?:[^']|(?<=\w)'(?=\w))*+)'(?![\w'])"""
    r"""|“([^“”]*+)”|‘((?:[^‘’]|’(?=\w))*+)’|«([^«»]*+)»|`([^`]++)`"""
)
# One unbroken run that is clearly no ordinary word: a path, an address, a code.
_CODE = re.compile(r"[^\s\"'“”‘’,;()<>\[\]{}]+")
_CODE_MARK = re.compile(r"\w[@\\/_]|[\\/]\w|\w\.[A-Za-z]|[A-Za-z][-#]?\d|^[#@]\w|^0\d")
_TAIL = re.compile(r"(?<=[^\W\d]):\s++(?=\S)")
_LIST = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]|\{(?:[^{}]|\{[^{}]*+\})*+\}")
_PIECE = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+|\S")
_MOST_PIECES = 16
_MOST_CLAUSES = 24


@dataclass(frozen=True)
class Marked:
    kind: Literal["quoted", "tail", "code", "list", "symbol"]
    text: str
    span: Span


def find_marked(text: str, start: int, end: int) -> Iterator[Marked]:
    for match in _QUOTED.finditer(text, start, end):
        group = match.lastindex or 0
        if len(match[0]) == end - start:  # the whole request is in quotes
            yield from find_marked(text, *match.span(group))
            return
        inner = match[group].strip() if match[0][0] == "«" else match[group]  # French spaces its guillemets
        first = text.index(inner, match.start(group))
        yield Marked("quoted", inner, (first, first + len(inner)))
    if (tail := _TAIL.search(text, start, end)) and not _QUOTED.fullmatch(text[tail.end() : end].rstrip(".?! ")):
        yield Marked("tail", text[tail.end() : end].rstrip(), (tail.end(), end))
    for match in _CODE.finditer(text, start, end):
        if _CODE_MARK.search(code := match[0].rstrip(".:?!")):
            yield Marked("code", code, (match.start(), match.start() + len(code)))
    for match in english.SYMBOL.finditer(text, start, end):
        yield Marked("symbol", english.SYMBOLS[match[1].lower()], match.span())
    for match in _LIST.finditer(text, start, end):
        try:
            yield Marked("list", json.dumps(json.loads(match[0]), ensure_ascii=False, allow_nan=False), match.span())
        except (ValueError, RecursionError):
            continue


def find_phrases(text: str, start: int, end: int) -> Iterator[Span]:
    """Each short run of words within a line."""
    pieces = [match.span() for match in _PIECE.finditer(text, start, end)]
    for index, (first, _) in enumerate(pieces):
        if text[first] in ",;:!?)]}\"'" or (first and text[first - 1] == text[first] and not text[first].isalnum()):
            continue
        for _, last in pieces[index : index + _MOST_PIECES]:
            if text.find("\n", first, last) >= 0:
                break
            yield first, last


def narrowed(context: str, about: str, room: int) -> str:
    """Of a long context, the lines that share the most rare words with `about`, in their order."""
    if len(context) <= room:
        return context
    parts = [part for line in sentences(context) for part in textwrap.wrap(line, room // 6)]
    wanted, held = set(terms(about)), [set(terms(part)) for part in parts]
    counts = Counter(term for own in held for term in own)
    worth = [sum(1 / counts[term] for term in own & wanted) for own in held]
    # A line's neighbours are often about the same thing.
    worth = [own + sum(worth[max(index - 2, 0) : index + 3]) / 4 for index, own in enumerate(worth)]
    best = sorted(range(len(parts)), key=lambda index: -worth[index])
    sizes = accumulate(len(parts[index]) + 1 for index in best)
    return "\n".join(parts[i] for i in sorted(i for i, size in zip(best, sizes, strict=True) if size <= room))


def clauses(text: str) -> list[str]:
    """With what parted them, so that they join up again. Quoted text is never cut."""
    whole = [m.span for m in find_marked(text, 0, len(text)) if m.kind in ("quoted", "list")]
    ends = (m for m in english.CLAUSE_END.finditer(text) if not any(a <= m.start() < b for a, b in whole))
    cuts = [match.end() for match, _ in zip(ends, range(_MOST_CLAUSES - 1), strict=False)]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
