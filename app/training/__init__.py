"""ToolGen's training. The only importer of torch."""
