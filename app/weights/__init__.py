"""Known models, their download, and conversion to GGUF."""
