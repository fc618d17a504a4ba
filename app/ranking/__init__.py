"""Picks among a search's hypotheses, and says how likely its pick is to be right. It knows no model family."""
