"""Reading users' documents, writing files whole, and the cache on disk."""
