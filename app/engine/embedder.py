"""A sentence embedder run as a GGUF."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .. import deadline
from ..conversation import valid_text
from ..errors import ModelError
from ..storage.cache import file_identity
from . import forking
from .batching import Piece
from .context import Context, Floats
from .model import Model, usable_cores

# Attention in a batch is computed over all its texts, so small batches are faster.
_BATCH = 256
_TEXTS_PER_BATCH = 32


class Embedder:
    def __init__(self, path: Path, threads: int | None = None, gpu_layers: int = -1) -> None:
        self._model = Model(path, gpu_layers)
        self._context = Context(
            self._model, _BATCH, threads or usable_cores(), _TEXTS_PER_BATCH, _BATCH, embeddings=True
        )
        if not self._context.pools:
            raise ModelError(f"{path}: not a sentence embedder")
        self._lock = threading.Lock()
        self.identity = file_identity(path)
        self.width = self._model.width
        self.work = self._context.work

    def _tokens(self, text: str) -> list[int]:
        # Past its position table the model aborts.
        most = min(_BATCH, self._model.trained_context)
        tokens = self._model.vocabulary.tokenize(valid_text(text[: most * 16]), framed=True) or [0]
        return tokens if len(tokens) <= most else tokens[: most - 1] + tokens[-1:]

    def knows(self, word: str) -> bool:
        """Whether the word is a token of its own."""
        return len(self._model.vocabulary.tokenize(valid_text(word))) == 1

    def embed(self, texts: Sequence[str]) -> Floats:
        """Vectors of unit length. A text counts by its first 256 tokens."""
        vectors = np.zeros((len(texts), self.width), np.float32)
        done = 0
        pieces: list[Piece] = []
        for tokens in [*map(self._tokens, texts), []]:
            full = len(pieces) == _TEXTS_PER_BATCH or sum(len(p.tokens) for p in pieces) + len(tokens) > _BATCH
            if pieces and (full or not tokens):
                vectors[done : done + len(pieces)] = self._evaluate(pieces)
                done, pieces = done + len(pieces), []
            pieces.append(Piece(len(pieces), 0, tokens, len(tokens)))
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return vectors

    def _evaluate(self, pieces: list[Piece]) -> list[Floats]:
        forking.check()
        deadline.check()
        with self._lock:
            if self._context.has_cache:
                self._context.forget_all()
            self._context.decode(pieces)
            return [self._context.embedding(piece.sequence) for piece in pieces]
