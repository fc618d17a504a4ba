"""Follows text through a grammar's rules, to tell what must come next. llama.cpp stays the judge of each token."""

import threading
import weakref
from copy import copy
from typing import Any

from ..errors import CallError
from ..memory import MEGABYTE
from ..schema.automaton import contains
from .grammar import Grammar
from .rules import Characters, Choice, Expression, Literal, Reference, Repeat, Sequence

# A stack is (the expression to match next, how far into it, the stack below), or () once all is matched.
# Expressions go by id, so that hashing a stack does not hash the grammar.
Stack = tuple[Any, ...]
State = frozenset[Stack]
# llama.cpp keeps the same stacks, and would slow to a crawl.
_MOST_STACKS = 4096
_BYTES_A_STEP, _BYTES_A_STACK = 400, 200


class _StepBudget:
    """Steps pile up in a grammar after a cache has weighed it. Past this many bytes, all grammars forget theirs."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes, self._bytes = most_bytes, 0
        self._grammars, self._lock = weakref.WeakSet[Grammar](), threading.Lock()

    def spend(self, grammar: Grammar, state: State) -> None:
        with self._lock:
            self._bytes += _BYTES_A_STEP + _BYTES_A_STACK * len(state)
            if self._bytes > self.most_bytes:
                for each in self._grammars:
                    each.memo["steps"].clear()
                self._bytes = 0
            self._grammars.add(grammar)


_budget = _StepBudget(32 * MEGABYTE)


class Walker:
    def __init__(self, grammar: Grammar, start: str = "root") -> None:
        self._grammar, self._rules = grammar, grammar.rules
        self._steps: dict[tuple[State | None, str], State] = grammar.memo.setdefault("steps", {})
        self._parts: dict[int, Expression] = grammar.memo.setdefault("parts", {})
        self._shortest: dict[str, str] = grammar.memo.setdefault("shortest", {})
        self.state = self._steps.get((None, start)) or self._note(None, start, [self._push(self._rules[start], ())])

    def _note(self, state: State | None, character: str, moved: list[Stack]) -> State:
        _budget.spend(self._grammar, after := self._expand(moved))
        self._steps[state, character] = after
        return after

    def _push(self, expression: Expression, below: Stack) -> Stack:
        self._parts[id(expression)] = expression
        return (id(expression), 0, below)

    def _expand(self, pending: list[Stack]) -> State:
        """Open rules and groups until every stack waits for a character."""
        ready: set[Stack] = set()
        seen: set[Stack] = set()
        while pending:
            if (stack := pending.pop()) in seen:
                continue
            seen.add(stack)
            if not stack:
                ready.add(stack)
                continue
            key, done, below = stack
            match self._parts[key]:
                case Literal(text) if done == len(text):
                    pending.append(below)
                case Reference(name):
                    pending.append(self._push(self._rules[name], below))
                case Choice(options):
                    pending.extend(self._push(option, below) for option in options)
                case Sequence(items):
                    pending.append(self._push(items[done], (key, done + 1, below) if done + 1 < len(items) else below))
                case Repeat(item, least, most):
                    if done >= least:
                        pending.append(below)
                    if done != most:
                        pending.append(self._push(item, (key, done + 1 if most else min(done + 1, least), below)))
                case _:
                    ready.add(stack)
        if len(ready) > _MOST_STACKS:
            raise CallError("the schema's alternatives overlap too much to follow; give each a distinct first key")
        return frozenset(ready)

    def _after(self, state: State, character: str) -> State:
        if (known := self._steps.get((state, character))) is not None:
            return known
        moved = []
        for key, done, below in filter(None, state):
            part = self._parts[key]
            if isinstance(part, Literal) and part.text[done] == character:
                moved.append((key, done + 1, below))
            elif isinstance(part, Characters) and contains(part.ranges, ord(character)):
                moved.append(below)
        return self._note(state, character, moved)

    def feed(self, text: str) -> None:
        for character in text:
            self.state = self._after(self.state, character)

    def after(self, text: str) -> "Walker":
        """Another walker, which has gone on by `text`."""
        walker = copy(self)
        walker.feed(text)
        return walker

    @property
    def is_complete(self) -> bool:
        return () in self.state

    def allows(self, text: str) -> bool:
        return self.allowed_length(text) == len(text)

    def allowed_length(self, text: str) -> int:
        """How much of `text` may come next."""
        state = self.state
        for length, character in enumerate(text):
            if not (state := self._after(state, character)):
                return length
        return len(text)

    def forced(self) -> tuple[str, bool]:
        """The text that must come next, and whether the grammar ends with it."""
        text, state = "", self.state
        while () not in state:
            parts = [(self._parts[key], done) for key, done, _ in state]
            upcoming = {part.text[done] if isinstance(part, Literal) else "" for part, done in parts}
            if len(upcoming) != 1 or not (character := upcoming.pop()):
                break
            text, state = text + character, self._after(state, character)
        return text, state == {()}

    def shortest_ending(self) -> str:
        self._measure_rules()
        endings = []
        for stack in self.state:
            ending = ""
            while stack:
                key, done, stack = stack
                ending += self._shortest_text(self._parts[key], done) or ""
            endings.append(ending)
        return min(endings, key=lambda ending: (len(ending), ending))

    def _measure_rules(self) -> None:
        changed = not self._shortest
        while changed:
            changed = False
            for name, body in reversed(self._rules.items()):
                text = self._shortest_text(body)
                if text is not None and (name not in self._shortest or len(text) < len(self._shortest[name])):
                    self._shortest[name], changed = text, True

    def _shortest_text(self, part: Expression, done: int = 0) -> str | None:
        match part:
            case Literal(text):
                return text[done:]
            case Characters(ranges):
                return "a" if contains(ranges, ord("a")) else chr(ranges[0][0])
            case Reference(name):
                return self._shortest.get(name)
            case Repeat(item, least):
                unit = self._shortest_text(item) if done < least else ""
                return None if unit is None else unit * (least - done)
            case Sequence(items):
                texts = [self._shortest_text(item) for item in items[done:]]
                return None if None in texts else "".join(filter(None, texts))
            case Choice(options):
                return min((t for o in options if (t := self._shortest_text(o)) is not None), key=len, default=None)
        return None
