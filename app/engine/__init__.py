"""Tokens in, tokens out. The only importer of llama.cpp; it knows nothing of functions."""
