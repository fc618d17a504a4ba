"""Requests made from a tool's documentation, for a tool that has no examples."""

import random

from ..catalog import Function
from ..mentions.words import keywords, sentences, spaced

_MOST_WORDS = 14
# The model must learn that how a person asks says nothing of the tool.
_FRAMES = (
    "Can you help me with {}?",
    "I need {}, please.",
    "I'm looking for {}. Could you get it for me?",
    "What can you tell me about {}?",
    "Please {} for me.",
    "How do I {}?",
    "My friend asked me about {}. Any ideas?",
    "I'd like to {}. Thanks!",
    "Show me {}",
    "{}",
)


def requests_from(function: Function, count: int, seed: int) -> list[str]:
    """Each has a part of the name or of an early sentence, as a request has few of a definition's words."""
    chance = random.Random(f"{seed} {function.name}")
    parts = [keywords(text) for text in (spaced(function.name), *sentences(function.description)[:3])]
    topics = [part.lower().split()[:_MOST_WORDS] for part in dict.fromkeys(parts) if part] or [[function.name]]
    requests = []
    for number in range(count):
        words = topics[number % len(topics)]
        kept = [word for word in words if chance.random() < 0.75] or words
        requests.append(chance.choice(_FRAMES).format(" ".join(kept)))
    return requests
