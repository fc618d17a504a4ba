"""Whether a request says not to do what a function does."""

from . import english
from .words import terms


def forbids(text: str, name: str, description: str) -> bool:
    """A request such as "Don't cancel this one, cancel that one" still asks for it."""
    verbs = {*terms(name)[:1], *terms(description)[:1]}
    refused = {term for match in english.FORBIDDING.finditer(text) for term in terms(match[1])[:1]}
    return bool((verbs & refused) - set(terms(english.FORBIDDING.sub("", text))))
