"""Tokens in, tokens out. The only importer of llama.cpp; it knows nothing of functions."""

import os

# By default a waiting thread spins for milliseconds, and beside another program it spins on the core that its
# partner needs. OpenMP reads this once, as llama.cpp is loaded.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
# Metal's device asserts at exit that it has no residency set left, and each loaded model or context holds some.
# Freeing those at exit would pull them from under a daemon thread, so we ask for none.
os.environ.setdefault("GGML_METAL_NO_RESIDENCY", "1")
