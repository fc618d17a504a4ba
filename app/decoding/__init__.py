"""Has the model weigh given texts, or write one under a grammar. It knows nothing of what functions mean."""
