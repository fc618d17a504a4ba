"""A page for trying requests, seeing why, and correcting. It decides nothing about calls itself."""
