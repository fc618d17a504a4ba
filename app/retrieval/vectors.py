"""Embeddings on disk by content, so that only new or changed texts are embedded."""

import hashlib
import logging

import numpy as np

from ..engine.context import Floats
from ..engine.embedder import Embedder
from ..storage.cache import INDEXES, digest

_SHARDS = 64
_ROWS_PER_SHARD = 16_384
# Fewer texts are embedded faster than they are looked up.
_WORTH_STORING = 8
log = logging.getLogger("gramcall")


def cached_vectors(embedder: Embedder, texts: list[str], most_new: int | None = None) -> Floats:
    """No rows at all, if more than `most_new` would have to be embedded."""
    if len(texts) < _WORTH_STORING:
        return embedder.embed(texts).astype(np.float16).astype(np.float32)
    row = np.dtype([("key", "<u8"), ("vector", "<f2", embedder.width)])
    keys = np.frombuffer(b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts), "<u8")
    vectors = np.empty((len(texts), embedder.width), np.float32)
    shards = []
    for shard in np.unique(keys % _SHARDS):
        name = digest("vectors", embedder.identity, str(shard))
        stored = np.frombuffer(INDEXES.get(name) or b"", row)
        places = dict(zip(stored["key"].tolist(), range(len(stored)), strict=True))
        wanted = np.flatnonzero(keys % _SHARDS == shard)
        found = np.array([places.get(key, -1) for key in keys[wanted].tolist()])
        vectors[wanted[found >= 0]] = stored["vector"][found[found >= 0]]
        if (found < 0).any():
            shards.append((name, stored, wanted[found < 0]))
    total, done = sum(len(missing) for _, _, missing in shards), 0
    if most_new is not None and total > most_new:
        return np.empty((0, embedder.width), np.float32)
    for number, (name, stored, missing) in enumerate(shards):
        if total > 1000 and number % 8 == 0:
            log.info("Indexing the catalogue, once: %s of %s texts", f"{done:,}", f"{total:,}")
        fresh = np.empty(len(missing), row)
        fresh["key"], fresh["vector"] = keys[missing], embedder.embed([texts[index] for index in missing])
        vectors[missing] = fresh["vector"]
        INDEXES.put(name, stored[-_ROWS_PER_SHARD:].tobytes() + fresh.tobytes())
        done += len(missing)
    return vectors
