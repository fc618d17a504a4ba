"""How functions and requests are read as words."""

import re
import threading
from functools import cache, lru_cache

import Stemmer

from ..catalog import Function

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Scripts written without spaces count a character as a word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W_\d\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+|\d+")
_SENTENCE_END = re.compile(r"(?<=[.?!。？！])\s+|\s*\n\s*")
_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()


def spaced(name: str) -> str:
    """`getUser_byID` as `get User by ID`."""
    return re.sub(r"[\s_.\-/]+", " ", _HUMP.sub(" ", name)).strip()


@cache
def _stop_words() -> frozenset[str]:
    from bm25s.stopwords import STOPWORDS_EN_PLUS

    return frozenset(STOPWORDS_EN_PLUS)


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))


def terms(text: str) -> list[str]:
    """Stems, without stop words."""
    stop_words = _stop_words()
    return [_stem(word) for word in _WORD.findall(_HUMP.sub(" ", text).lower()) if word not in stop_words]


def keywords(text: str) -> str:
    return " ".join(word for word in re.findall(r"[\w']+", text) if word.lower() not in _stop_words())


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def summary(function: Function) -> str:
    return f"{spaced(function.name)}: {function.description}".rstrip(": ")


def parameter_text(function: Function) -> str:
    parts = []
    for member in function.compiled.members:
        words = [value for value in member.node.choices[:20] if isinstance(value, str)]
        parts.append(" ".join([spaced(member.name), str(member.node.notes.get("description", "")), *words]).strip())
    return "; ".join(parts)
