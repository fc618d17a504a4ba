"""Each protocol is a thin translation to and from `Completion` and `Reply`."""
