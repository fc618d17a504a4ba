"""Guides a generation: appends what the grammar forces, and drafts what the model seems to be copying."""

import json
import re
from collections.abc import Collection

from ..engine.jobs import Proposal
from ..grammar import Grammar, Walker

_LITERAL = re.compile(rb'"((?:[^"\\]|\\.)*+)"|([-\d][\d.eE+-]*+)(?=.)', re.DOTALL)
_REPETITION = re.compile(r"(.{1,60}?)\1{5,}$", re.DOTALL)
_SHORTEST_LOOP = 60
_SHORTEST_COPY, _LONGEST_DRAFT = 6, 48
_REFUSED = -30.0


def escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def is_looping(output: str, source: str) -> bool:
    match = _REPETITION.search(output[-400:]) if len(output) >= _SHORTEST_LOOP else None
    return bool(match and len(match[0]) >= _SHORTEST_LOOP and match[0] not in source + escaped(source))


class Copying:
    """`rejected` literals may not be written again; with `distinct`, none may be written twice. It dictates `start`."""

    def __init__(
        self,
        grammar: Grammar,
        source: str = "",
        rejected: Collection[bytes] = (),
        distinct: bool = False,
        start: str = "",
    ) -> None:
        self.walker, self._start = Walker(grammar), start
        self._source, self._rejected, self._distinct = escaped(source), rejected, distinct
        self._fed = 0

    def propose(self, output: str) -> Proposal:
        self.walker.feed(output[self._fed :])
        self._fed = len(output)
        given = self._start[len(output) :]
        forced, final = self.walker.after(given).forced()
        forced = given + forced
        if not final and (guess := self._guess(output + forced)):
            return Proposal(forced, (forced + guess)[len(forced) : self.walker.allowed_length(forced + guess)])
        return Proposal(forced, final=final)

    def _guess(self, text: str) -> str:
        """What follows in the source, where the text ends as a part of it does. The longer the part, the more."""
        for size in (24, 12, _SHORTEST_COPY):
            if len(text) >= size and (start := self._source.find(text[-size:])) >= 0:
                return self._source[start + size : start + size + min(2 * size, _LONGEST_DRAFT)]
        return ""

    def favour(self, output: bytes) -> float:
        if not (self._rejected or self._distinct):
            return 0.0
        literals = [match[1] or match[2] or b"" for match in _LITERAL.finditer(output)]
        repeats = (len(literals) - len(set(literals))) * self._distinct
        return _REFUSED * (repeats + sum(literal in self._rejected for literal in literals))


class Dictating:
    """Forces one whole text, so that llama.cpp still judges it."""

    def __init__(self, text: str) -> None:
        self._text = text

    def propose(self, output: str) -> Proposal:
        return Proposal(self._text[len(output) :], final=True)

    def favour(self, output: bytes) -> float:
        return 0.0
