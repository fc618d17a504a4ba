"""What a JSON Schema allows: its normal form for the grammar, and the check of a finished value."""
