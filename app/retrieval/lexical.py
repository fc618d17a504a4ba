"""BM25 over each function's name, description, parameters and examples."""

import io
import logging
import math
from collections.abc import Sequence

import numpy as np

from .. import deadline
from ..catalog import Function
from ..engine.context import Floats
from ..engine.jobs import Task
from ..mentions.words import terms
from ..storage.cache import INDEXES, digest
from .query import Query
from .text import parameter_text

# Smaller catalogues are indexed faster than they are loaded.
_WORTH_STORING = 100


def _build(documents: list[str]) -> dict[str, np.ndarray]:
    import bm25s

    logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets itself to DEBUG on import
    index = bm25s.BM25(k1=1.2, b=0.75)
    corpus = []
    for document in documents:
        deadline.check()
        corpus.append(terms(document) or ["_"])
    index.index(corpus, show_progress=False, create_empty_token=False)
    words = " ".join(sorted(index.vocab_dict, key=index.vocab_dict.get)).encode()
    return {
        "words": np.frombuffer(words, np.uint8),
        **{key: index.scores[key] for key in ("data", "indices", "indptr")},
    }


class Lexical:
    def __init__(self, functions: Sequence[Function], summaries: Sequence[str]) -> None:
        documents = [" ".join([s, parameter_text(f), *f.examples]) for f, s in zip(functions, summaries, strict=True)]
        key = digest("bm25", "\0".join(documents)) if len(documents) >= _WORTH_STORING else None
        if key and (stored := INDEXES.get(key)):
            arrays = dict(np.load(io.BytesIO(stored)))
        else:
            arrays = _build(documents)
            if key:
                np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
                INDEXES.put(key, buffer.getvalue())
        self._columns = {word: i for i, word in enumerate(arrays["words"].tobytes().decode().split(" "))}
        self._rows, self._starts, self._count = arrays["indices"], arrays["indptr"], len(documents)
        # In units of one word that a single function has, so that scores compare across catalogues.
        self._weights = arrays["data"] / math.log(1 + (len(documents) - 0.5) / 1.5)

    def scores(self, query: Query) -> Task[Floats]:
        yield from ()
        scores = np.zeros(self._count, np.float32)
        for column in sorted({self._columns[w] for w in terms(query.masked or query.text) if w in self._columns}):
            span = slice(self._starts[column], self._starts[column + 1])
            scores[self._rows[span]] += self._weights[span]
        return scores
