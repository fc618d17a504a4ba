"""Samples a few finished calls under a grammar. It knows nothing of what a function means."""
