"""A second look at the best few dozen of a large catalogue."""

import numpy as np
from numpy.typing import NDArray

from ..engine.context import Floats
from .dense import Dense
from .query import Query

RESCORED = 64
# The second embedder's cosines spread half as wide as the first's, so this gives each an equal say.
_FIRST, _SECOND = 0.5, 1.0
_COMMON_WEIGHT = 0.3


def adjustments(query: Query, rows: NDArray[np.intp], cosines: Floats, first: Dense, second: Dense) -> Floats:
    """What to add to the scores of `rows`, which have these `cosines` by the first embedder. The sum is zero.

    Two embedders err in different places. And what the contenders have in common cannot tell them apart, so the more
    typical of them a function is, the less its nearness to the request counts.
    """
    second.embed_only(rows.tolist())
    own = _FIRST * cosines + _SECOND * second.scores_of(query, rows)
    common = _FIRST * _typicality(first.vectors[rows]) + _SECOND * _typicality(second.vectors[rows])
    changes = own - _COMMON_WEIGHT * common - cosines
    return np.asarray(changes - changes.mean(), np.float32)


def _typicality(vectors: Floats) -> Floats:
    means: Floats = np.einsum("fd,d->f", vectors, vectors.mean(axis=0))
    return means
