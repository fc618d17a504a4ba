"""A catalogue ready to be searched, by one retriever or by their fusion."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..catalog import Catalog, Function
from ..engine.context import Floats
from ..engine.embedder import Embedder
from ..engine.jobs import Task
from ..errors import InputError
from .aligned import Aligned
from .dense import LARGE, Dense
from .generative import Generative, ToolGen
from .lexical import Lexical
from .query import Query
from .rescoring import RESCORED, adjustments
from .text import summary

METHODS = ("fused", "dense", "bm25", "toolgen")
_LEXICAL_WEIGHT = 0.16
# In a small catalogue nearly every word is rare, which says little.
_LEXICAL_WEIGHT_WHEN_SMALL = 0.08
# Brings log-probabilities to the scale of the other scores.
_GENERATIVE_ALONE = 0.05
_ASKS = 0.38
_EMBEDDED_A_REQUEST = 128
# More new texts than this would keep the first answer waiting for minutes. The second embedder loses nothing by less.
_WORTH_WAITING_FOR, _WORTH_WAITING_AGAIN = 10_000, 2000


@dataclass(frozen=True)
class Match:
    function: Function
    score: float
    # How near the request is to the function, on a scale that does not depend on the rest of the catalogue.
    closeness: float | None

    @property
    def is_close(self) -> bool:
        """Whether a clause asks for this function, or only adds to its neighbour."""
        return (self.closeness or self.score * 4) >= _ASKS


def _best(scores: Floats, count: int) -> NDArray[np.intp]:
    """The places of the highest, in order. Of equals the first wins."""
    count = min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")][:count]


class Index:
    def __init__(
        self,
        catalog: Catalog,
        method: str,
        embedder: Callable[[], Embedder],
        toolgen: ToolGen | None = None,
        second_embedder: Callable[[], Embedder | None] = lambda: None,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"no retrieval method is called {method!r}; use one of {', '.join(METHODS)}")
        if method == "toolgen" and not toolgen:
            raise InputError("the toolgen method needs --model to name a folder that `app train` wrote")
        # Sorted, so that the order in the file decides nothing, not even a tie.
        self.functions = sorted(catalog, key=lambda function: function.name)
        self._method = method
        self._generative_weight = toolgen.manifest.weight if toolgen and method == "fused" else _GENERATIVE_ALONE
        self._generative: Generative | None = None
        if toolgen and self._generative_weight and method in ("fused", "toolgen"):
            # A tool that was only memorised is found better by the other retrievers.
            self._generative = Generative(self.functions, toolgen, with_memorised=method == "toolgen")
        self._dense: Dense | None = None
        self._second: Dense | None = None
        self._lexical: Lexical | None = None
        self.embedder: Embedder | None = None
        if method == "toolgen" and self._generative and self._generative.known.all():
            return
        summaries = [summary(function) for function in self.functions]
        functions = toolgen.with_examples(self.functions) if toolgen and method == "fused" else self.functions
        if method != "bm25":
            self.embedder = embedder()
            self._dense = Dense(functions, summaries, self.embedder)
            self._dense.embed_all(_WORTH_WAITING_FOR)
            if len(functions) >= LARGE and (second := second_embedder()):
                self._second = Dense(functions, summaries, second)
                self._second.embed_all(_WORTH_WAITING_AGAIN)
        if method != "dense":
            self._lexical = Lexical(functions, summaries)
        if self._dense and not self._lexical:
            self._dense.embed_all()

    def read_through(self, multilingual: Embedder) -> "Index":
        """The same index, for requests in other languages."""
        other = copy.copy(self)
        if self._dense and self.embedder:
            self._dense.embed_all()  # words in common make no shortlist for these
            aligned = Aligned(multilingual, self.embedder, [summary(function) for function in self.functions])
            other._dense, other._second, other.embedder = self._dense.asked_through(aligned.embed), None, multilingual
        return other

    def expect(self, requests: int) -> None:
        """Embed every function, where so many requests would embed as much one shortlist at a time."""
        for dense, each in ((self._dense, _EMBEDDED_A_REQUEST), (self._second, RESCORED)):
            if dense and requests * each >= len(self.functions):
                dense.embed_all()

    @property
    def is_whole(self) -> bool:
        return not self._dense or self._dense.is_whole

    def rank(self, query: Query, count: int) -> Task[list[Match]]:
        plain: Floats = np.zeros(len(self.functions), np.float32)
        if self._lexical:
            weight = _LEXICAL_WEIGHT if len(plain) >= LARGE else _LEXICAL_WEIGHT_WHEN_SMALL
            plain += weight * (yield from self._lexical.scores(query))
        scores = plain
        if self._dense:
            if not self.is_whole:
                # Only the best by their words are embedded, and only those can win.
                rows = _best(plain, max(count, _EMBEDDED_A_REQUEST))
                self._dense.embed_only(rows.tolist())
                plain -= 2
                plain[rows] += 2
            cosines = yield from self._dense.scores(query)
            plain += cosines
            scores = plain + self._dense.handicap
            if self._second:
                rows = _best(scores, RESCORED)
                scores[rows] += adjustments(query, rows, cosines[rows], self._dense, self._second)
        if self._generative and self._generative.known.any():
            generated = self._generative_weight * (yield from self._generative.scores(query, count))
            scores = self._with_generated(scores, generated)
        best = _best(scores, count).tolist()
        return [Match(self.functions[i], float(scores[i]), float(plain[i]) if self._dense else None) for i in best]

    def _with_generated(self, plain: Floats, generated: Floats) -> Floats:
        """A function that the model was not trained on takes the place that the other retrievers give it."""
        assert self._generative
        known = self._generative.known
        scores = generated if self._method == "toolgen" else plain + generated
        if not known.all():
            ladder = np.sort(scores[known])[::-1]
            ahead = known.sum() - np.searchsorted(np.sort(plain[known]), plain[~known], side="right")
            last = ladder[-1] + plain[~known] - plain[known].min()
            placed = ladder[np.minimum(ahead, len(ladder) - 1)] + 0.01 * (2 + plain[~known])
            scores[~known] = np.where(ahead < len(ladder), placed, last)
        return scores
