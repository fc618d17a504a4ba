"""Prompt files in, results out, with a journal to resume from."""
