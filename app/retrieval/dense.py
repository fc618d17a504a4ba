"""Cosine similarity between a request and each function, by a sentence embedder."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..catalog import Function
from ..engine.context import Floats
from ..engine.embedder import Embedder
from ..engine.jobs import Task
from ..mentions.words import keywords, sentences, spaced
from .retriever import Query
from .text import parameter_text
from .vectors import cached_vectors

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
        self._embed = lru_cache(maxsize=64)(embedder.embed)
        owners, weights, texts = [], [], []
        for index, (function, summary) in enumerate(zip(functions, summaries, strict=True)):
            views: list[tuple[str, float]] = []
            if function.compiled.members:
                views = [(f"{summary} {parameter_text(function)}", 1.0), (spaced(function.name), 0.6)]
            elif len(functions) <= _WORTH_A_SECOND_VIEW:
                views = [(keywords(summary), 1.0)]
            views += [(example, (1 + len(views)) / _DEFINITION_WEIGHT) for example in function.examples]
            for text, weight in views:
                owners.append(index)
                texts.append(text)
                weights.append(weight)
        counts = np.array([len(function.examples) for function in functions], np.float32)
        shares = counts / (counts + _DEFINITION_WEIGHT)
        # Owed to each function with fewer examples than the rest, which would otherwise crowd it out.
        self.handicap: Floats = _LIFT_OF_EXAMPLES * np.maximum(shares.mean() - shares, 0)
        vectors = cached_vectors(embedder, [*summaries, *texts])
        self.vectors = vectors[: len(functions)]
        if texts:
            np.add.at(self.vectors, owners, vectors[len(functions) :] * np.array(weights, np.float32)[:, None])
            self.vectors /= np.maximum(np.linalg.norm(self.vectors, axis=1, keepdims=True), 1e-9)

    def closest_sentence(self, text: str, place: int) -> str:
        """The sentence of `text` that is nearest to the function at `place`."""
        parts = _sentences(text)
        return parts[int(_products(self._embed(tuple(parts)), self.vectors[[place]]).argmax())]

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
