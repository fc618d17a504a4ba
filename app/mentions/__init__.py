"""Where a request has a number, a text or a date. It knows nothing of models."""
