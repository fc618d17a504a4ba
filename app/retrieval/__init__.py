"""Ranks a catalogue for a request: lexical, dense, fused, or generative."""
