"""The think, act, observe loop, and the tools that it runs."""
