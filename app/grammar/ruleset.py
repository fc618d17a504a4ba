"""Names and collects rules, within llama.cpp's limits on nesting and repetition."""

import os
import re
from collections import deque
from collections.abc import Callable, Hashable
from itertools import groupby

from ..schema.automaton import Automaton
from .notation import JSON, Notation
from .rules import EMPTY, Characters, Expression, Literal, Reference, Repeat, choice, sequence

# llama.cpp refuses a larger minimum, and silently drops a larger maximum.
_MOST_REPEATS = 2000
_BLOCK = 1000
_INLINE_LEAVES = 8


class RuleSet:
    def __init__(self, notation: Notation = JSON) -> None:
        self.notation = notation
        self.rules: dict[str, Expression] = {}
        self.comments: dict[str, str] = {}
        self._by_key: dict[Hashable, Reference] = {}
        self._automata: dict[Automaton, int] = {}
        self._uses: dict[str, int] = {}
        self._waiting: deque[tuple[str, Callable[[], Expression]]] = deque()

    def rule(self, key: Hashable, hint: str, body: Callable[[], Expression], comment: str = "") -> Reference:
        """The rule for `key`. Its body is built later, so that recursion and depth cost no Python stack."""
        if key not in self._by_key:
            stem = name = re.sub("[^A-Za-z0-9]+", "-", hint).strip("-")[-48:].strip("-") or "rule"
            while name in self.rules:
                self._uses[stem] = self._uses.get(stem, 1) + 1
                name = f"{stem}-{self._uses[stem]}"
            self.rules[name] = EMPTY
            if comment:
                self.comments[name] = comment
            self._by_key[key] = Reference(name)
            self._waiting.append((name, body))
        return self._by_key[key]

    def number_of(self, automaton: Automaton) -> int:
        """Equal automata share their rules."""
        return self._automata.setdefault(automaton, len(self._automata))

    def finish(self) -> None:
        while self._waiting:
            name, body = self._waiting.popleft()
            self.rules[name] = body()

    def named(self, expression: Expression, hint: str) -> Reference | Characters:
        if isinstance(expression, Reference | Characters):
            return expression
        return self.rule(expression, hint, lambda: expression)

    def repeat(self, item: Expression, least: int, most: int | None, hint: str) -> Expression:
        if most == 0:
            return EMPTY
        unit = self.named(item, hint)
        if max(least, most or 0) <= _MOST_REPEATS:
            return Repeat(unit, least, most)
        block = self.named(Repeat(unit, _BLOCK, _BLOCK), f"{hint}-block")
        if least:
            blocks, rest = divmod(least, _BLOCK)
            exact = sequence(self.repeat(block, blocks, blocks, hint), self.repeat(unit, rest, rest, hint))
            return sequence(exact, self.repeat(unit, 0, most and most - least, hint))
        blocks, rest = divmod(most or 0, _BLOCK)
        fewer = sequence(Repeat(block, 0, blocks - 1), Repeat(unit, 0, _BLOCK - 1))
        return choice([fewer, sequence(Repeat(block, blocks, blocks), self.repeat(unit, 0, rest, hint))])

    def trie(self, branches: dict[str, Expression], hint: str) -> Expression:
        """Any key followed by its value. Keys share their prefixes: flat alternatives load in quadratic time."""

        def fork(keys: list[str], start: int) -> Expression:
            groups = (list(group) for _, group in groupby(keys, lambda key: key[start : start + 1]))
            return choice(branch(group, start) for group in groups)

        def branch(keys: list[str], start: int) -> Expression:
            if len(keys) == 1:
                return sequence(keys[0][start:], branches[keys[0]])
            end = len(os.path.commonprefix([keys[0], keys[-1]]))
            shared = Literal(keys[0][start:end])
            if len(keys) <= _INLINE_LEAVES:
                return sequence(shared, fork(keys, end))
            return sequence(shared, self.rule(object(), hint, lambda: fork(keys, end)))

        return branch(sorted(branches), 0)
