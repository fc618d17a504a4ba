"""Choose the function, ground the values, validate."""
