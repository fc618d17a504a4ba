"""A user's examples, and which of them are near a request."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from ..catalog import Catalog
from ..conversation import Call, Request
from ..engine.context import Floats
from ..engine.embedder import Embedder
from ..memory import MEGABYTE, MemoryCache, size_of
from ..mentions.words import stem, words
from ..retrieval.vectors import cached_vectors
from .examples import Example, own_examples
from .replay import Replay
from .usage import Usage

# How sharply the nearest examples outvote the rest, in units of similarity.
_SPREAD = 0.05
_JOINED_BYTES, _BYTES_AN_EXAMPLE = 128 * MEGABYTE, 4096
# Each catalogue's own examples and their key, so that a request does not go through all of its functions.
_own = WeakKeyDictionary[Catalog, tuple[list[Example], str]]()


def _said(request: Request) -> str:
    return " ".join([*(turn.content for turn in request.turns if turn.role == "user"), request.text])


def _features(text: str) -> set[str]:
    stems = ["0" if word.isdigit() else stem(word) for word in words(text)]
    return {*stems, *map(" ".join, pairwise(["", *stems]))}


@dataclass(frozen=True)
class Neighbours:
    """The examples, as they bear on one request. Among the functions' names, None stands for declining."""

    # To each example, from 0 to 1.
    nearness: Floats
    # For each function, its share of the nearest examples' votes.
    votes: dict[str | None, float]
    usage: Usage


class ExampleSet:
    """It never changes, so calls in flight keep the one that they began with."""

    def __init__(self, examples: Iterable[Example] = ()) -> None:
        self._replay = Replay(examples)
        self.examples = self._replay.examples
        self._vectors: dict[str, Floats] = {}
        self._joined = MemoryCache[ExampleSet](_JOINED_BYTES)

    def __bool__(self) -> bool:
        return bool(self.examples)

    def __reduce__(self) -> tuple[type, tuple[list[Example]]]:
        return ExampleSet, (self.examples,)

    def with_own(self, catalog: Catalog) -> "ExampleSet":
        """With the examples that stand inside the catalogue's definitions."""
        if catalog not in _own:
            _own[catalog] = (found := own_examples(catalog)), repr(found)
        own, key = _own[catalog]
        if not own:
            return self

        def size(joined: ExampleSet) -> int:
            # Its vectors and counts are made later, and take several times the room of its texts.
            return _BYTES_AN_EXAMPLE * len(joined.examples) + 4 * size_of(joined.examples, most=_JOINED_BYTES)

        return self._joined.get(key, lambda: ExampleSet([*own, *self.examples]), size)

    def answer(self, request: Request, catalog: Catalog) -> tuple[Call, ...] | None:
        return self._replay.answer(request, catalog)

    @cached_property
    def _usage(self) -> Usage:
        return Usage(self.examples)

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

    def _nearness(self, request: Request, embedder: Embedder | None) -> Floats:
        """To each example, by words and by meaning."""
        (postings, lengths), features = self._postings, _features(_said(request))
        by_words = np.zeros(len(lengths), np.float32)
        for feature in features & postings.keys():
            by_words[postings[feature]] += self._rarity(len(postings[feature])) ** 2
        by_words /= lengths * math.hypot(*(self._rarity(len(postings.get(f, ()))) for f in features), 1e-6)
        if not embedder:
            return by_words
        by_meaning = np.einsum("ed,d->e", self.vectors(embedder), embedder.embed([_said(request)])[0])
        nearness: Floats = (by_words + by_meaning) / 2
        return nearness

    def neighbours(self, request: Request, embedder: Embedder | None) -> Neighbours | None:
        if not self.examples:
            return None
        nearness = self._nearness(request, embedder)
        votes, best = defaultdict[str | None, float](float), float(nearness.max())
        for example, near in zip(self.examples, nearness.tolist(), strict=True):
            name = example.calls[0].name if example.calls else None
            votes[name] += math.exp((near - best) / _SPREAD)
        total = sum(votes.values())
        return Neighbours(nearness, {name: best * weight / total for name, weight in votes.items()}, self._usage)


NO_EXAMPLES = ExampleSet()
