"""What examples say of a request: its answer, if one is the same; else signals for the function and the values."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..catalog import Catalog
from ..conversation import Call, Request
from ..engine.context import Floats
from ..engine.embedder import Embedder
from ..fits.fit import squashed
from ..mentions.words import stem, words
from ..retrieval.index import Index
from ..retrieval.vectors import cached_vectors
from .examples import Example
from .habits import Habits
from .replay import Replay

# How sharply the nearest examples outvote the rest, in units of similarity.
_SPREAD = 0.05


def _said(request: Request) -> str:
    return " ".join([*(turn.content for turn in request.turns if turn.role == "user"), request.text])


def _features(text: str) -> set[str]:
    stems = ["0" if word.isdigit() else stem(word) for word in words(text)]
    return {*stems, *map(" ".join, pairwise(["", *stems]))}


class Lessons:
    """It never changes, so calls in flight keep the one that they began with."""

    def __init__(self, examples: Iterable[Example] = ()) -> None:
        self._replay = Replay(examples)
        self.examples = self._replay.examples
        self._vectors: dict[str, Floats] = {}

    def __bool__(self) -> bool:
        return bool(self.examples)

    def answer(self, request: Request, catalog: Catalog) -> tuple[Call, ...] | None:
        return self._replay.answer(request, catalog)

    @cached_property
    def habits(self) -> Habits:
        return Habits(self.examples)

    @cached_property
    def names(self) -> list[str | None]:
        return [example.calls[0].name if example.calls else None for example in self.examples]

    @cached_property
    def _postings(self) -> tuple[dict[str, list[int]], Floats]:
        """The examples that have each word or pair of words, and the length of each example's vector of them."""
        postings, held = defaultdict(list), [_features(_said(example.request)) for example in self.examples]
        for number, features in enumerate(held):
            for feature in features:
                postings[feature].append(number)
        lengths = [math.hypot(*(self._rarity(len(postings[f])) for f in features), 1e-6) for features in held]
        return dict(postings), np.array(lengths, np.float32)

    def _rarity(self, count: int) -> float:
        return math.log((len(self.examples) + 2) / (count + 1))

    def vectors(self, embedder: Embedder) -> Floats:
        if embedder.identity not in self._vectors:
            self._vectors[embedder.identity] = cached_vectors(embedder, [_said(e.request) for e in self.examples])
        return self._vectors[embedder.identity]

    def nearness(self, request: Request, index: Index) -> Floats:
        """To each example, by words and by meaning."""
        (postings, lengths), features = self._postings, _features(_said(request))
        by_words = np.zeros(len(lengths), np.float32)
        for feature in features & postings.keys():
            by_words[postings[feature]] += self._rarity(len(postings[feature])) ** 2
        by_words /= lengths * math.hypot(*(self._rarity(len(postings.get(f, ()))) for f in features), 1e-6)
        if not (embedder := index.embedder):
            return by_words
        by_meaning = np.einsum("ed,d->e", self.vectors(embedder), embedder.embed([_said(request)])[0])
        nearness: Floats = (by_words + by_meaning) / 2
        return nearness

    def about_functions(self, nearness: Floats) -> dict[str | None, dict[str, float]]:
        """For each function that has examples, and under None for declining."""
        votes: dict[str | None, float] = defaultdict(float)
        nearest: dict[str | None, float] = {}
        best = float(nearness.max())
        for name, near in zip(self.names, nearness.tolist(), strict=True):
            votes[name] += math.exp((near - best) / _SPREAD)
            nearest[name] = max(near, nearest.get(name, 0.0))
        total, counts = sum(votes.values()), Counter(self.names)
        return {
            name: {
                "taught": 1.0,
                "taught_count": math.log(counts[name]) / 2,
                "taught_near": 3 * nearest[name],
                "taught_very_near": 5 * max(nearest[name] - 0.5, 0),
                "taught_votes": best * votes[name] / total,
                "taught_behind": best * squashed(math.log(votes[name] / total + 1e-9)),
            }
            for name in votes
        }


NO_LESSONS = Lessons()
