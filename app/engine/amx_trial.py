"""Evaluates one batch with llama.cpp's extra buffers on. `amx.py` runs it as a process of its own."""

import sys
from pathlib import Path

from .batching import Piece
from .context import Context
from .model import Model

# A single token does not reach AMX's tiles.
_TOKENS = 16

if __name__ == "__main__":
    model = Model(Path(sys.argv[1]), int(sys.argv[2]), extra_buffers=True)
    Context(model, _TOKENS, threads=1, sequences=1, batch=_TOKENS).decode([Piece(0, 0, [0] * _TOKENS, 1)])
