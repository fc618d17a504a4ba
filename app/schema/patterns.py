"""A regular expression as an automaton, by derivatives, so that lookahead and anchors are exact."""

import re
import warnings
from collections.abc import Iterator
from itertools import pairwise
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from ..memory import remembered
from .automaton import EVERYTHING, Automaton, Ranges, TooComplexError, complement, contains, explore, merged, overlap
from .ecma import to_python

_WORD: Ranges = ((48, 57), (65, 90), (95, 95), (97, 122))
_CATEGORIES = {"DIGIT": ((48, 57),), "WORD": _WORD}
_LINE_BREAKS: Ranges = ((10, 10), (13, 13), (0x2028, 0x2029))
_WORK_LIMIT = 1_500_000
_END = -1

# A thread is the terms still to match, and the lookaheads still open: (must it match?, its own threads).
Threads = frozenset[tuple[tuple[int, ...], frozenset[tuple[bool, "Threads"]]]]
_MATCHED: tuple[tuple[int, ...], frozenset[tuple[bool, Threads]]] = ((), frozenset())


def _class_ranges(operator: str, argument: Any) -> Ranges:
    match operator:
        case "LITERAL":
            return ((argument, argument),)
        case "RANGE":
            return (argument,)
        case "CATEGORY":
            ranges = _CATEGORIES[str(argument).rpartition("_")[2]]
            return complement(ranges) if "_NOT_" in str(argument) else ranges
    return ()


def _both_cases(ranges: Ranges) -> Ranges:
    lower = [(low + 32, high + 32) for low, high in overlap(ranges, ((65, 90),))]
    upper = [(low - 32, high - 32) for low, high in overlap(ranges, ((97, 122),))]
    return merged([*ranges, *lower, *upper])


class _Translator:
    def __init__(self, pattern: str) -> None:
        self.terms: list[tuple[Any, ...]] = []
        self.numbers: dict[tuple[Any, ...], int] = {}
        self.groups: dict[int, tuple[int, ...]] = {}
        self.exact = True
        self.work = 0
        with warnings.catch_warnings(action="ignore"):
            parsed = _parser.parse(to_python(pattern), re.ASCII)
        # A pattern matches anywhere in the text unless it is anchored.
        skip = self.term("repeat", (self.term("set", EVERYTHING),), 0, None)
        self.start = (skip, *self.sequence(parsed, parsed.state.flags, looking=False))

    def term(self, *term: Any) -> int:
        if term not in self.numbers:
            self.numbers[term] = len(self.terms)
            self.terms.append(term)
        return self.numbers[term]

    def sequence(self, parsed: Any, flags: int, looking: bool) -> tuple[int, ...]:
        return tuple(term for op, argument in parsed for term in self.item(str(op), argument, flags, looking))

    def item(self, operator: str, argument: Any, flags: int, looking: bool) -> tuple[int, ...]:
        match operator:
            case "LITERAL" | "NOT_LITERAL" | "IN":
                members = argument if operator == "IN" else [("LITERAL", argument)]
                ranges = merged(span for op, value in members for span in _class_ranges(str(op), value))
                ranges = _both_cases(ranges) if flags & re.IGNORECASE else ranges
                negated = operator == "NOT_LITERAL" or str(members[0][0]) == "NEGATE"
                return (self.term("set", complement(ranges) if negated else ranges),)
            case "ANY":
                return (self.term("set", EVERYTHING if flags & re.DOTALL else complement(_LINE_BREAKS)),)
            case "FAILURE":
                return (self.term("set", ()),)
            case "BRANCH":
                return (self.term("either", *(self.sequence(branch, flags, looking) for branch in argument[1])),)
            case "SUBPATTERN":
                self.groups[argument[0]] = self.sequence(argument[3], (flags | argument[1]) & ~argument[2], looking)
                return self.groups[argument[0]]
            case "MAX_REPEAT" | "MIN_REPEAT":
                most = None if argument[1] == _parser.MAXREPEAT else argument[1]
                return (self.term("repeat", self.sequence(argument[2], flags, looking), argument[0], most),)
            case "AT" if not flags & re.MULTILINE:
                return (self.term("at", str(argument).removesuffix("_STRING")),)
            case "ASSERT" | "ASSERT_NOT" if argument[0] > 0:
                return (self.term("look", operator == "ASSERT", self.sequence(argument[1], flags, looking=True)),)
            case "ASSERT" | "ASSERT_NOT" | "GROUPREF" if not looking:
                # Lookbehind is dropped and a back-reference repeats its group: both allow more, never less.
                self.exact = False
                return self.groups[argument] if operator == "GROUPREF" else ()
        raise TooComplexError

    def advance(self, threads: Threads, before: str, point: int) -> Threads:
        """The threads left after one more character, or after the end of the text."""
        result = set()
        pending = [(todo, self.settle({(w, self.advance(t, before, point)) for w, t in ls})) for todo, ls in threads]
        seen = set()
        while pending:
            self.work += 1
            if self.work > _WORK_LIMIT:
                raise TooComplexError
            todo, looks = thread = pending.pop()
            if looks is None or thread in seen:
                continue
            seen.add(thread)
            if not todo:
                result.add((todo, looks))
                continue
            rest = todo[1:]
            match self.terms[todo[0]]:
                case ("set", ranges) if contains(ranges, point):
                    result.add((rest, looks))
                case ("either", *branches):
                    pending.extend((branch + rest, looks) for branch in branches)
                case ("repeat", body, least, most):
                    if least == 0:
                        pending.append((rest, looks))
                    if most != 0:
                        again = self.term("repeat", body, max(least - 1, 0), most and most - 1)
                        pending.append(((*body, again, *rest), looks))
                case ("at", place) if self.is_at(place, before, point):
                    pending.append((rest, looks))
                case ("look", wanted, body):
                    opened = self.advance(frozenset({(body, _MATCHED[1])}), before, point)
                    pending.append((rest, self.settle({*looks, (wanted, opened)})))
        return frozenset({_MATCHED} if _MATCHED in result else result)

    @staticmethod
    def settle(looks: set[tuple[bool, Threads]]) -> frozenset[tuple[bool, Threads]] | None:
        """The lookaheads that are still undecided, or None if one has failed."""
        decided = {(wanted, threads) for wanted, threads in looks if not threads or _MATCHED in threads}
        return None if any(wanted != bool(threads) for wanted, threads in decided) else frozenset(looks - decided)

    @staticmethod
    def is_at(place: str, before: str, point: int) -> bool:
        boundary = (before == "word") != contains(_WORD, point)
        places = {"AT_BEGINNING": before == "start", "AT_END": point == _END, "AT_BOUNDARY": boundary}
        return places.get(place, not boundary)

    def automaton(self) -> Automaton:
        sees_words = any(term[0] == "at" and "BOUNDARY" in term[1] for term in self.terms)
        sets = [term[1] for term in self.terms if term[0] == "set"] + [_WORD] * sees_words
        cuts = sorted({cut for ranges in sets for low, high in ranges for cut in (low, high + 1)})
        alike: dict[tuple[bool, ...], list[tuple[int, int]]] = {}
        for low, end in pairwise(cuts):
            if contains(EVERYTHING, low):
                alike.setdefault(tuple(contains(ranges, low) for ranges in sets), []).append((low, end - 1))

        def step(state: tuple[Threads, str]) -> Iterator[tuple[Ranges, tuple[Threads, str]]]:
            for ranges in alike.values():
                point = ranges[0][0]
                before = "word" if sees_words and contains(_WORD, point) else "other"
                if threads := self.advance(*state, point):
                    yield tuple(ranges), (threads, before)

        start: Threads = frozenset({(self.start, _MATCHED[1])})
        return explore((start, "start"), step, lambda state: bool(self.advance(*state, _END)))


@remembered
def _translate(pattern: str) -> tuple[Automaton, bool] | None:
    try:
        translator = _Translator(pattern)
        return translator.automaton(), translator.exact
    except (TooComplexError, RecursionError):
        return None


def translate(pattern: str) -> tuple[Automaton, bool]:
    """The automaton, and whether it is exact; if not, it accepts more than the pattern does."""
    if (translated := _translate(pattern)) is None:
        raise TooComplexError
    return translated
