"""Reads a user's GBNF file, and refuses whatever llama.cpp would refuse, misread, hang on or abort on."""

import re
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NoReturn

from ..errors import InputError
from ..schema.automaton import EVERYTHING, complement, merged
from ..storage.files import read_text
from .grammar import Grammar
from .rules import EMPTY, Characters, Choice, Expression, Literal, Reference, Repeat, Sequence

_ESCAPE = r'\\(?:x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|[trn\\"\[\]-])'
_TOKEN = re.compile(
    rf"""[ \t]*(?:\#[^\n\0]*+)?(?:(?P<name>[A-Za-z0-9-]+)|"(?P<literal>(?:{_ESCAPE}|[^"\\\0])*+)"|"""
    rf"""\[(?P<set>(?:{_ESCAPE}|[^\]\\\0])++)\]|"""
    rf"""(?P<count>\{{ *\d{{1,9}} *(?:, *\d{{0,9}} *)?\}}|[*+?])|(?P<mark>::=|[|().\n]))"""
)
_CHARACTER = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_RANGE = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_SHORT_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_MOST_REPEATS, _DEEPEST = 2000, 64
# llama.cpp follows each way in which a rule can begin, through a chain of at most so many rules.
_MOST_BEGINNINGS, _LONGEST_CHAIN = 10_000, 256


def _character(spelling: str) -> str:
    if len(spelling) > 2:
        return chr(int(spelling[2:], 16))
    return {"\\t": "\t", "\\r": "\r", "\\n": "\n"}.get(spelling, spelling[-1])


class _Reader:
    def __init__(self, text: str, path: Path) -> None:
        self._text, self._path, self._place, self._depth = text + "\n", path, 0, 0
        self.rules: dict[str, Expression] = {}
        # Where each rule is first used.
        self.uses: dict[str, int] = {}
        # The rules that llama.cpp makes for groups and repetitions.
        self._made = 0

    def refuse(self, cause: str, place: int | None = None) -> NoReturn:
        line = self._text.count("\n", 0, self._place if place is None else place) + 1
        raise InputError(f"{self._path}, line {line}: {cause}")

    def _next(self) -> re.Match[str]:
        if self._place == len(self._text):
            self.refuse("the file ends inside a rule", self._place - 2)
        if not (token := _TOKEN.match(self._text, self._place)):
            rest = self._text[self._place :].partition("\n")[0].strip()
            self.refuse(f"cannot read {rest!r:.40}; look for an unclosed quote, an unknown escape or a token")
        return token

    def _take(self, mark: str) -> bool:
        token = self._next()
        self._place = token.end() if token["mark"] == mark else self._place
        return token["mark"] == mark

    def _skip_lines(self) -> None:
        while self._place < len(self._text) and self._take("\n"):
            pass

    def read(self) -> None:
        self._skip_lines()
        while self._place < len(self._text):
            name, self._place = self._next()["name"], self._next().end()
            if not name or not self._take("::="):
                self.refuse("expected a rule, as in: name ::= …", self._place - 1)
            if name in self.rules:
                self.refuse(f"the rule {name} is defined twice")
            self._skip_lines()
            self.rules[name] = self._choice()
            if not self._take("\n"):
                self.refuse(f"unexpected {self._next()[0].strip()!r}")
            self._skip_lines()

    def _choice(self) -> Expression:
        options = [self._sequence()]
        while self._take("|"):
            self._skip_lines()
            options.append(self._sequence())
        return Choice(tuple(options)) if len(options) > 1 else options[0]

    def _sequence(self) -> Expression:
        items: list[Expression] = []
        size = 1  # of the last item, in llama.cpp's rules
        while True:
            if self._depth:
                self._skip_lines()
            if (token := self._next())["mark"] not in (None, "(", "."):
                return Sequence(tuple(items)) if len(items) > 1 else items[0] if items else EMPTY
            self._place = token.end()
            if not token["count"]:
                before = self._made + len(self.uses)
                items.append(self._item(token))
                size = max(self._made + len(self.uses) - before, 1)
            elif not items or items[-1] == EMPTY:
                self.refuse(f"{token['count']} repeats nothing")
            else:
                items[-1], size = self._repeated(items[-1], size, token["count"])

    def _item(self, token: re.Match[str]) -> Expression:
        if token["name"]:
            self.uses.setdefault(token["name"], self._place)
            return Reference(token["name"])
        if token["literal"] is not None:
            return Literal("".join(map(_character, _CHARACTER.findall(token["literal"]))))
        if token["set"]:
            pairs = _RANGE.findall(token["set"].removeprefix("^"))
            ranges = merged((ord(_character(low)), ord(_character(high or low))) for low, high in pairs)
            return Characters(complement(ranges) if token["set"].startswith("^") else ranges)
        if token["mark"] == ".":
            return Characters(EVERYTHING)
        if (depth := self._depth) == _DEEPEST:
            self.refuse(f"brackets are nested more than {_DEEPEST} deep")
        self._depth, self._made = depth + 1, self._made + 1
        group = self._choice()
        if not self._take(")"):
            self.refuse("a bracket is not closed")
        self._depth = depth
        return group

    def _repeated(self, item: Expression, size: int, count: str) -> tuple[Expression, int]:
        numbers = [int(digits) if digits.strip() else None for digits in count.strip("{}*+?").split(",")]
        least, most = _SHORT_COUNTS.get(count) or (numbers[0] or 0, numbers[-1])
        if max(least, most or 0) > _MOST_REPEATS or (most is not None and most < least):
            self.refuse(f"{count} must count upwards, and to at most {_MOST_REPEATS}")
        if (size := size * (most or least or 1)) > _MOST_REPEATS:
            self.refuse(f"nested repetitions multiply, here past {_MOST_REPEATS}; give the inner one a rule of its own")
        self._made += 1 if most is None else most - least
        name = f"the repetition at character {self._place}"
        # Without end, a repetition is a rule that comes back to itself, which matters if its item may be empty.
        self.rules[name] = item
        self.rules[f"{name}, again"] = (
            Sequence((Reference(name), Reference(f"{name}, again"))) if most is None else EMPTY
        )
        return Repeat(Reference(name), least, most), size


def _leading(part: Expression, empty: set[str]) -> tuple[Counter[str], bool]:
    """In how many ways it may begin with each rule, and whether it may be empty, given the rules that may."""
    names = Counter[str]()
    match part:
        case Reference(name):
            return Counter([name]), name in empty
        case Repeat(item, least, most):
            own, may_be_empty = _leading(item, empty)
            times = (most or least + 1) if may_be_empty else 1
            return Counter({name: ways * times for name, ways in own.items()}), may_be_empty or not least
        case Choice(options):
            found = [_leading(option, empty) for option in options]
            for own, _ in found:
                names.update(own)
            return names, any(may for _, may in found)
        case Sequence(items):
            for own, may_be_empty in (_leading(item, empty) for item in items):
                names.update(own)
                if not may_be_empty:
                    return names, False
            return names, True
    return names, part == EMPTY


def _bad_beginning(rules: dict[str, Expression]) -> str | None:
    """Why llama.cpp would not get to some rule's first character."""
    empty: set[str] = set()
    while found := {name for name, body in rules.items() if name not in empty and _leading(body, empty)[1]}:
        empty |= found
    leading = {name: _leading(body, empty)[0] for name, body in rules.items()}
    try:
        order = list(TopologicalSorter(leading).static_order())
    except CycleError as error:
        name = min(error.args[1], key=len).removesuffix(", again")
        return f"{name} can come back to itself without reading a character"
    ways, chain = dict[str, int](), dict[str, int]()
    for name in order:
        ways[name] = 1 + sum(count * ways[first] for first, count in leading[name].items())
        chain[name] = 1 + max((chain[first] for first in leading[name]), default=0)
        if ways[name] > _MOST_BEGINNINGS:
            return f"{name} can begin in more than {_MOST_BEGINNINGS:,} ways"
        if chain[name] > _LONGEST_CHAIN:
            return f"{name} begins with a chain of more than {_LONGEST_CHAIN} rules"
    return None


def read_grammar(path: Path) -> Grammar:
    # For llama.cpp, a lone carriage return ends a line too.
    reader = _Reader(text := re.sub(r"\r\n?", "\n", read_text(path)), path)
    try:
        reader.read()
    except (ValueError, OverflowError):
        reader.refuse("an escape names no character")
    for name, place in reader.uses.items():
        if name not in reader.rules:
            reader.refuse(f"the rule {name} is not defined", place)
    if "root" not in reader.rules:
        raise InputError(f"{path}: has no rule called root")
    if cause := _bad_beginning(reader.rules):
        raise InputError(f"{path}: {cause}")
    return Grammar(reader.rules, {}, str(path), written=text + "\n")
