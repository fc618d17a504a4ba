"""Four chat protocols and the playground, over the same engine."""
