"""Cosine similarity between a request and each function, by a sentence embedder."""

from collections.abc import Callable, Sequence

import numpy as np

from ..catalog import Function
from ..engine.context import Floats
from ..engine.embedder import Embedder
from ..engine.jobs import Task
from ..memory import SHARED
from ..mentions.words import keywords, sentences, spaced
from .retriever import Query
from .text import parameter_text
from .vectors import cached_vectors

_FEW_SENTENCES, _MOST_SENTENCES = 4, 64
_CONTENDERS = 2000
# Half a point of NDCG, for twice the time to index.
_WORTH_A_SECOND_VIEW = 2000
# More new texts than this would keep the first answer waiting for minutes.
_WORTH_WAITING_FOR = 10_000
# A definition counts for as much as this many examples.
_DEFINITION_WEIGHT = 3.0
# How much nearer to requests a function comes when examples take its definition's place.
_LIFT_OF_EXAMPLES = 0.3


class Dense:
    def __init__(self, functions: Sequence[Function], summaries: Sequence[str], embedder: Embedder) -> None:
        self._embedder = embedder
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
        self.is_whole = False
        self.embed_all(_WORTH_WAITING_FOR)

    def _embed(self, texts: tuple[str, ...]) -> Floats:
        vectors: Floats = SHARED.get((self._embedder.identity, texts), lambda: self._embedder.embed(texts))
        return vectors

    def embed_all(self, most_new: int | None = None) -> None:
        """Unless more than `most_new` texts are not in the cache."""
        if not self.is_whole:
            self._take(range(len(self._views)), lambda texts: cached_vectors(self._embedder, texts, most_new))
            self.is_whole = bool(self._known.all())

    def embed_only(self, rows: Sequence[int]) -> None:
        self._take([row for row in rows if not self._known[row]], self._embedder.embed)

    def _take(self, rows: Sequence[int], embed: Callable[[list[str]], Floats]) -> None:
        views = [view for row in rows for view in self._views[row]]
        if len(vectors := embed([text for text, _ in views])):
            vectors *= np.array([weight for _, weight in views], np.float32)[:, None]
            sums = np.add.reduceat(vectors, np.cumsum([0, *(len(self._views[row]) for row in rows[:-1])]))
            sums /= np.maximum(np.sqrt(np.einsum("fd,fd->f", sums, sums)), 1e-9)[:, None]
            self.vectors[rows], self._known[rows] = sums, True

    def scores(self, query: Query) -> Task[Floats]:
        """The whole request counts, and so does its best sentence: the rest may be about something else."""
        yield from ()
        parts = _sentences(query.masked or query.text)
        short = len(parts) <= _FEW_SENTENCES
        # No sentence of a short request can lift a function that the whole of it is far from.
        narrow = short and len(self.vectors) > _CONTENDERS
        whole, each = self._by_keywords(parts) if narrow and len(parts) > 1 else self._in_full(query, parts)
        scores: Floats = _products(whole, self.vectors)[0]
        if len(each):
            rows = np.argpartition(scores, -_CONTENDERS)[-_CONTENDERS:] if narrow else slice(None)
            gain = _products(each, self.vectors[rows]).max(axis=0) - scores[rows]
            scores[rows] += (1 / 2 if short else 1 - 2 / len(parts)) * np.maximum(gain, 0)
        return scores

    def _in_full(self, query: Query, parts: list[str]) -> tuple[Floats, Floats]:
        """The request's vector, and one for each sentence if there are several."""
        wholes = [query.text, *filter(None, [query.masked])]
        asked = self._embed((*wholes, *parts) if len(parts) > 1 else tuple(wholes))
        return asked[: len(wholes)].mean(axis=0, keepdims=True), asked[len(wholes) :]

    def _by_keywords(self, parts: list[str]) -> tuple[Floats, Floats]:
        """The same from a quarter of the tokens. In a large catalogue it ranks about as well."""
        texts = tuple(keywords(part) or part for part in parts)
        each = self._embed(texts)
        whole = (each * np.array([[len(text)] for text in texts], np.float32)).sum(axis=0, keepdims=True)
        return whole / np.linalg.norm(whole), each


def _sentences(text: str) -> list[str]:
    """Of a very long text, those at its start and its end."""
    parts, half = sentences(text), _MOST_SENTENCES // 2
    return parts if len(parts) <= _MOST_SENTENCES else parts[:half] + parts[-half:]


def _products(asked: Floats, vectors: Floats) -> Floats:
    # Not a matrix product: BLAS would start threads that spin against llama.cpp's.
    table: Floats = np.einsum("fd,td->tf", vectors, asked)
    return table
