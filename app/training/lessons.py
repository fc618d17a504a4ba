"""The practice data as an adapted model meets it. A lesson is the samples that begin with the same definitions."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..calling.preparing import with_room
from ..calling.runtime import Runtime
from ..candidates import Candidates
from ..catalog import Catalog, Function
from ..conversation import Call, Request
from ..dialects.adapted import DECLINE, AdaptedPrompts
from ..engine.jobs import without_engine
from ..practice import Exercise, Practice
from ..retrieval.shortlist import shortlist
from .samples import Sample

Lesson = list[Sample]
_REQUESTS_A_LIST = 24
# The share of lists that take in other catalogues' functions, and the most that they take.
_LONG_LISTS, _MOST_ADDED = 0.2, 30
# The share of requests with a call that are also put to the nearest wrong function.
_WRONG_FUNCTION = 0.2


@dataclass(frozen=True)
class Lessons:
    runtime: Runtime
    chance: random.Random
    # Those that a list may be lengthened with.
    strangers: Sequence[Function]

    def of(self, practice: Practice) -> Iterator[Lesson]:
        exercises = self.chance.sample(practice.exercises, len(practice.exercises))
        lists = -(-len(exercises) // _REQUESTS_A_LIST)
        for number in range(lists):
            functions = self._listed(practice.catalog)
            yield [sample for exercise in exercises[number::lists] for sample in self._choosing(exercise, functions)]
        fills: dict[str, Lesson] = {}
        for exercise in exercises:
            for name, sample in self._filling(exercise, practice.catalog):
                fills.setdefault(name, []).append(sample)
        yield from fills.values()

    def _prompts(self, request: Request, earlier: Sequence[Call] = ()) -> AdaptedPrompts:
        return AdaptedPrompts(self.runtime.dialect, Candidates(with_room(request)), earlier=earlier)

    def _sample(self, prompt: list[int], answer: str) -> Sample:
        return Sample(tuple(prompt), tuple(self.runtime.dialect.vocabulary.encode_plain(answer)))

    def _listed(self, catalog: Catalog) -> list[Function]:
        """One is often taken away, and its requests are then to be declined."""
        chance = self.chance
        kept = chance.sample(list(catalog), max(len(catalog) - chance.randint(0, 1), 1))
        added = (
            chance.choices(self.strangers, k=chance.randint(1, _MOST_ADDED)) if chance.random() < _LONG_LISTS else []
        )
        return kept + list({function.name: function for function in added if function.name not in catalog}.values())

    def _choosing(self, exercise: Exercise, functions: Sequence[Function]) -> Iterator[Sample]:
        calls = [call for call in exercise.calls if any(call.name == function.name for function in functions)]
        for count in range(len(calls) + 1 if len(exercise.calls) > 1 else 1):
            prompt = self._prompts(exercise.request, calls[:count]).to_choose(functions)
            yield self._sample(prompt.tokens, f"{calls[count].name}(" if count < len(calls) else DECLINE)

    def _filling(self, exercise: Exercise, catalog: Catalog) -> Iterator[tuple[str, Sample]]:
        lacking = dict.fromkeys(exercise.missing)
        calls = [Call(c.name, catalog[c.name].compiled.conform(c.parameters | lacking)) for c in exercise.calls]
        for count, call in enumerate(calls):
            prompts = self._prompts(exercise.request, calls[:count])
            answer = prompts.written(call, goes_on=count + 1 < len(calls))
            yield call.name, Sample(tuple(prompts.to_fill(catalog[call.name]).tokens), tuple(answer))
        if not calls or self.chance.random() < _WRONG_FUNCTION:
            nearest = without_engine(shortlist(exercise.request, self.runtime.index(catalog, exercise.request.text), 5))
            for function in [one.function for one in nearest if all(one.function.name != c.name for c in calls)][:1]:
                earlier = calls if len(calls) > 1 else ()
                yield (
                    function.name,
                    self._sample(self._prompts(exercise.request, earlier).to_fill(function).tokens, DECLINE),
                )
