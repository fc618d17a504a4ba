"""Cosine similarity between a request and each function, by a sentence embedder."""

import copy
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..catalog import Function
from ..engine.context import Floats
from ..engine.embedder import Embedder
from ..engine.jobs import Task
from ..memory import SHARED
from ..mentions.words import keywords, sentences, spaced
from .query import Query
from .text import parameter_text
from .vectors import cached_vectors

# From this many functions, a catalogue is ranked as a large one.
LARGE = 100
_FEW_SENTENCES, _MOST_SENTENCES = 4, 64
_CONTENDERS = 2000
# Half a point of NDCG, for twice the time to index.
_WORTH_A_SECOND_VIEW = 2000
# A definition counts for as much as this many examples.
_DEFINITION_WEIGHT = 3.0
# How much nearer to requests a function comes when examples take its definition's place.
_LIFT_OF_EXAMPLES = 0.3


class Dense:
    def __init__(self, functions: Sequence[Function], summaries: Sequence[str], embedder: Embedder) -> None:
        self._embedder = embedder
        self._embed: Callable[[Sequence[str]], Floats] = partial(_remembered, embedder)
        # For each function, the texts that stand for it and their weights.
        self._views: list[list[tuple[str, float]]] = []
        for function, summary in zip(functions, summaries, strict=True):
            views: list[tuple[str, float]] = []
            if function.compiled.members:
                views = [(f"{summary} {parameter_text(function)}", 1.0), (spaced(function.name), 0.6)]
            elif len(functions) <= _WORTH_A_SECOND_VIEW:
                views = [(keywords(summary), 1.0)]
            views += [(example, (1 + len(views)) / _DEFINITION_WEIGHT) for example in function.examples]
            self._views.append([(summary, 1.0), *views])
        counts = np.array([len(function.examples) for function in functions], np.float32)
        shares = counts / (counts + _DEFINITION_WEIGHT)
        # Owed to each function with fewer examples than the rest, which would otherwise crowd it out.
        self.handicap: Floats = _LIFT_OF_EXAMPLES * np.maximum(shares.mean() - shares, 0)
        self.vectors = np.zeros((len(functions), embedder.width), np.float32)
        self._known = np.zeros(len(functions), bool)

    @property
    def is_whole(self) -> bool:
        return bool(self._known.all())

    def asked_through(self, embed: Callable[[Sequence[str]], Floats]) -> "Dense":
        """The same vectors, for requests that `embed` reads."""
        other = copy.copy(self)
        other._embed = embed
        return other

    def embed_all(self, most_new: int | None = None) -> None:
        """Unless more than `most_new` texts are not in the cache."""
        self._take(np.flatnonzero(~self._known).tolist(), most_new)

    def embed_only(self, rows: Sequence[int]) -> None:
        self._take([row for row in rows if not self._known[row]])

    def _take(self, rows: Sequence[int], most_new: int | None = None) -> None:
        views = [view for row in rows for view in self._views[row]]
        if len(vectors := cached_vectors(self._embedder, [text for text, _ in views], most_new)):
            vectors *= np.array([weight for _, weight in views], np.float32)[:, None]
            sums = np.add.reduceat(vectors, np.cumsum([0, *(len(self._views[row]) for row in rows[:-1])]))
            sums /= np.maximum(np.sqrt(np.einsum("fd,fd->f", sums, sums)), 1e-9)[:, None]
            self.vectors[rows], self._known[rows] = sums, True

    def scores(self, query: Query) -> Task[Floats]:
        yield from ()
        return self.scores_of(query, slice(None))

    def scores_of(self, query: Query, rows: NDArray[np.intp] | slice) -> Floats:
        """The whole request counts, and so does its best sentence: the rest may be about something else."""
        parts, vectors = _sentences(query.masked or query.text), self.vectors[rows]
        short = len(parts) <= _FEW_SENTENCES
        wholes = [query.text, *filter(None, [query.masked])]
        if short and len(parts) > 1 and len(self.vectors) >= LARGE:  # as good there, from half the tokens
            wholes, parts = wholes[:1], [keywords(part) or part for part in parts]
        asked = self._embed((*wholes, *parts) if len(parts) > 1 else wholes)
        scores: Floats = _products(asked[: len(wholes)].mean(axis=0, keepdims=True), vectors)[0]
        if len(parts) > 1:
            # No sentence of a short request can lift a function that the whole of it is far from.
            narrow = short and len(vectors) > _CONTENDERS
            near = np.argpartition(scores, -_CONTENDERS)[-_CONTENDERS:] if narrow else slice(None)
            gain = _products(asked[len(wholes) :], vectors[near]).max(axis=0) - scores[near]
            scores[near] += (1 / 2 if short else 1 - 2 / len(parts)) * np.maximum(gain, 0)
        return scores


def _remembered(embedder: Embedder, texts: Sequence[str]) -> Floats:
    vectors: Floats = SHARED.get((embedder.identity, tuple(texts)), lambda: embedder.embed(texts))
    return vectors


def _sentences(text: str) -> list[str]:
    """Of a very long text, those at its start and its end."""
    parts, half = sentences(text), _MOST_SENTENCES // 2
    return parts if len(parts) <= _MOST_SENTENCES else parts[:half] + parts[-half:]


def _products(asked: Floats, vectors: Floats) -> Floats:
    # Not a matrix product: BLAS would start threads that spin against llama.cpp's.
    table: Floats = np.einsum("fd,td->tf", vectors, asked)
    return table
