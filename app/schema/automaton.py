"""Finite automata over code points. Patterns, formats and numeric bounds all become one."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

Ranges = tuple[tuple[int, int], ...]
State = TypeVar("State", bound=Hashable)

# Surrogates are not text.
EVERYTHING: Ranges = ((0, 0xD7FF), (0xE000, 0x10FFFF))
MAX_STATES = 6_000


class TooComplexError(Exception):
    """No automaton of a useful size says this, so it is checked after decoding."""


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    result: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if result and low <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(high, result[-1][1]))
        else:
            result.append((low, high))
    return tuple(result)


def overlap(first: Ranges, second: Ranges) -> Ranges:
    return tuple((max(a, c), min(b, d)) for a, b in first for c, d in second if a <= d and c <= b)


def complement(ranges: Ranges) -> Ranges:
    ends = [(-1, -1), *merged(ranges), (0x110000, 0x110000)]
    gaps = tuple((ends[i][1] + 1, ends[i + 1][0] - 1) for i in range(len(ends) - 1))
    return overlap(tuple(gap for gap in gaps if gap[0] <= gap[1]), EVERYTHING)


def contains(ranges: Ranges, point: int) -> bool:
    return any(low <= point <= high for low, high in ranges)


@dataclass(frozen=True)
class Automaton:
    """Deterministic, starting in state 0, with no dead ends. With no states it accepts nothing."""

    edges: tuple[tuple[tuple[Ranges, int], ...], ...]
    accepting: frozenset[int]

    def accepts(self, text: str) -> bool:
        state = 0 if self.edges else None
        for point in map(ord, text):
            if state is None:
                break
            state = next((target for ranges, target in self.edges[state] if contains(ranges, point)), None)
        return state in self.accepting

    def __and__(self, other: "Automaton") -> "Automaton":
        def step(state: tuple[int, int]) -> Iterator[tuple[Ranges, tuple[int, int]]]:
            for ours, left in self.edges[state[0]]:
                for theirs, right in other.edges[state[1]]:
                    if shared := overlap(ours, theirs):
                        yield shared, (left, right)

        if not self.edges or not other.edges:
            return Automaton((), frozenset())
        return explore((0, 0), step, lambda state: state[0] in self.accepting and state[1] in other.accepting)

    def __invert__(self) -> "Automaton":
        def step(state: int) -> list[tuple[Ranges, int]]:
            edges = self.edges[state] if state >= 0 else ()
            return [*edges, (complement(tuple(span for ranges, _ in edges for span in ranges)), -1)]

        return explore(0 if self.edges else -1, step, lambda state: state not in self.accepting)


def explore(
    start: State, step: Callable[[State], Iterable[tuple[Ranges, State]]], accepts: Callable[[State], bool]
) -> Automaton:
    """Build the automaton of every state that `step` reaches and that can still be accepted."""
    states, numbers = [start], {start: 0}
    table: list[dict[int, list[tuple[int, int]]]] = []
    sources: dict[int, list[int]] = {}
    for number, state in enumerate(states):
        table.append({})
        for ranges, target in step(state):
            if not ranges:
                continue
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
            table[number].setdefault(numbers[target], []).extend(ranges)
            sources.setdefault(numbers[target], []).append(number)
        if len(states) > MAX_STATES:
            raise TooComplexError
    accepting = [number for number, state in enumerate(states) if accepts(state)]
    live, frontier = set(accepting), list(accepting)
    while frontier:
        fresh = set(sources.get(frontier.pop(), ())) - live
        live |= fresh
        frontier.extend(fresh)
    renumbered = {old: new for new, old in enumerate(sorted(live))}
    edges = tuple(
        tuple((merged(ranges), renumbered[target]) for target, ranges in table[old].items() if target in live)
        for old in renumbered
    )
    return Automaton(edges, frozenset(renumbered[old] for old in accepting))


def of_length(shortest: int, longest: int | None) -> Automaton:
    def step(count: int) -> list[tuple[Ranges, int]]:
        if longest is None:
            return [(EVERYTHING, min(count + 1, shortest))]
        return [(EVERYTHING, count + 1)] if count < longest else []

    return explore(0, step, lambda count: count >= shortest)


def of_words(words: Iterable[str]) -> Automaton:
    def step(rests: frozenset[str]) -> Iterator[tuple[Ranges, frozenset[str]]]:
        for first in sorted({rest[0] for rest in rests if rest}):
            yield ((ord(first), ord(first)),), frozenset(rest[1:] for rest in rests if rest[:1] == first)

    return explore(frozenset(words), step, lambda rests: "" in rests)
