"""A catalogue ready to be searched, by one retriever or by their fusion."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..catalog import Catalog, Function
from ..engine.context import Floats
from ..engine.embedder import Embedder
from ..engine.jobs import Task
from ..errors import InputError
from .dense import Dense
from .generative import Generative, ToolGen
from .lexical import Lexical
from .retriever import Query, Retriever
from .text import summary

METHODS = ("fused", "dense", "bm25", "toolgen")
_LEXICAL_WEIGHT = 0.16
# In a small catalogue nearly every word is rare, which says little.
_LEXICAL_WEIGHT_WHEN_SMALL = 0.08
_SMALL = 100
_GENERATIVE_WEIGHT = 0.05
_ASKS = 0.38
_EMBEDDED_A_REQUEST = 128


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


class Index:
    def __init__(
        self, catalog: Catalog, method: str, embedder: Callable[[], Embedder], toolgen: ToolGen | None = None
    ) -> None:
        if method not in METHODS:
            raise InputError(f"no retrieval method is called {method!r}; use one of {', '.join(METHODS)}")
        if method == "toolgen" and not toolgen:
            raise InputError("the toolgen method needs --model to name a folder that `app train` wrote")
        # Sorted, so that the order in the file decides nothing, not even a tie.
        self.functions = sorted(catalog, key=lambda function: function.name)
        self._method = method
        self._generative: Generative | None = None
        if toolgen and method in ("fused", "toolgen"):
            # A tool that was only memorised is found better by the other retrievers.
            self._generative = Generative(self.functions, toolgen, with_memorised=method == "toolgen")
        self._dense: Dense | None = None
        self.embedder: Embedder | None = None
        self._weighted: list[tuple[Retriever, float]] = []
        if method == "toolgen" and self._generative and self._generative.known.all():
            return
        summaries = [summary(function) for function in self.functions]
        functions = toolgen.with_examples(self.functions) if toolgen and method == "fused" else self.functions
        if method != "bm25":
            self.embedder = embedder()
            self._dense = Dense(functions, summaries, self.embedder)
            self._weighted.append((self._dense, 1.0))
        if method != "dense":
            weight = _LEXICAL_WEIGHT if len(summaries) >= _SMALL else _LEXICAL_WEIGHT_WHEN_SMALL
            self._weighted.insert(0, (Lexical(functions, summaries), weight))
        self.expect(1 if method == "fused" else len(summaries))

    def expect(self, requests: int) -> None:
        """Embed every function, where so many requests would embed as much one shortlist at a time."""
        if self._dense and requests * _EMBEDDED_A_REQUEST >= len(self.functions):
            self._dense.embed_all()

    @property
    def is_whole(self) -> bool:
        return not self._dense or self._dense.is_whole

    def rank(self, query: Query, count: int) -> Task[list[Match]]:
        plain: Floats = np.zeros(len(self.functions), np.float32)
        for retriever, weight in self._weighted:
            if self._dense and retriever is self._dense and not self.is_whole:
                # Only the best by their words are embedded, and only those can win.
                rows = np.argsort(-plain, kind="stable")[: max(count, _EMBEDDED_A_REQUEST)]
                self._dense.embed_only(rows.tolist())
                plain -= 2
                plain[rows] += 2
            plain += weight * (yield from retriever.scores(query))
        scores = plain + self._dense.handicap if self._dense else plain
        if self._generative and self._generative.known.any():
            generated = _GENERATIVE_WEIGHT * (yield from self._generative.scores(query, count))
            scores = self._with_generated(scores, generated)
        contenders = np.flatnonzero(scores >= np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))])
        best = contenders[np.argsort(-scores[contenders], kind="stable")][:count].tolist()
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
