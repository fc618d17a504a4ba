"""Tokens in, tokens out. The only importer of llama.cpp; it knows nothing of functions."""

import os

# By default a waiting thread spins for milliseconds, and beside another program it spins on the core that its
# partner needs. OpenMP reads this once, as llama.cpp is loaded.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
