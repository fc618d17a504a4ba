"""For SmolLM2's small models, which were not trained to call functions and write Python best."""

from .strategy import Staged

__all__ = ["Staged"]
