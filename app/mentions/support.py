"""How much of a value a conversation has."""

from collections.abc import Collection
from typing import Any

from .mentions import Mentions, leaves
from .words import terms


def share_among(part: Collection[str], whole: set[str]) -> float:
    """Of the terms in `part`. One that only begins as another does counts half."""
    starts = {term[:4] for term in whole if len(term) > 3}
    return sum(1.0 if term in whole else 0.5 * (term[:4] in starts) for term in part) / len(part) if part else 0.0


def support(value: Any, mentions: Mentions) -> float:
    """From 0 to 1."""
    known = set(terms(mentions.text))
    shares = [
        1.0 if mentions.places(leaf) else share_among(terms(leaf), known) if isinstance(leaf, str) else 0.0
        for leaf in leaves(value)
        if not isinstance(leaf, bool | None)
    ]
    return sum(shares) / len(shares) if shares else 0.0
