"""Lets a request in another language search the English embedder's vectors, so that no catalogue is embedded twice."""

from collections.abc import Sequence

import numpy as np

from ..engine.context import Floats
from ..engine.embedder import Embedder
from .vectors import cached_vectors

_SAMPLE = 1000
_LONGEST_SAMPLE = 160


class Aligned:
    """`source`, turned by the rotation that best lays it over `target` on a sample of `texts` (Procrustes)."""

    def __init__(self, source: Embedder, target: Embedder, texts: Sequence[str]) -> None:
        places = np.unique(np.linspace(0, len(texts) - 1, _SAMPLE, dtype=int))
        sample = [texts[place][:_LONGEST_SAMPLE] for place in places]
        left, _, right = np.linalg.svd(
            cached_vectors(source, sample).T @ cached_vectors(target, sample), full_matrices=False
        )
        self._source, self._rotation = source, left @ right

    def embed(self, texts: Sequence[str]) -> Floats:
        vectors: Floats = np.einsum("ts,sd->td", self._source.embed(texts), self._rotation)
        return vectors
