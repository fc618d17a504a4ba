"""A small model may say the opposite of a tool's result. Its words are used only where the result bears them out."""

import re
from itertools import takewhile

from ..conversation import Request, outcome_text
from ..mentions import english
from ..mentions.words import terms
from ..teaching.replay import numbers_in

_NEGATIVE = re.compile(
    r"(?i)\b(?:no|not|never|cannot|false|error|fail\w*|denied|declined|rejected|unable|unavailable|invalid)\b|n['’]t\b"
)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
_KEY = re.compile(r'"[^"]*":')


def borne_out(words: str, request: Request) -> str:
    """The words, or else the latest results themselves."""
    latest = takewhile(lambda message: message.role == "tool", reversed(request.progress))
    if not (result := "\n".join(reversed([message.content for message in latest]))):
        return words
    known = "\n".join(message.whole_text for message in request.messages)
    invents = numbers_in(words) - numbers_in(known) or any(n.lower() not in known.lower() for n in _NAME.findall(words))
    is_bad_news = bool(_NEGATIVE.search(result))
    tells_bad_news = bool(_NEGATIVE.search(words) or english.GIVING_UP.search(words))
    # What the result adds to the request. Bad news need not be repeated word for word.
    values = _KEY.sub("", result)
    news = set() if is_bad_news or result == outcome_text(None) else _facts(values) - _facts(f"{request.text} true")
    ignores = news and not news & _facts(words)
    return result if not words or invents or ignores or is_bad_news != tells_bad_news else words


def _facts(text: str) -> set[object]:
    return {*(term for term in terms(text) if not term.isdigit()), *numbers_in(text)}
