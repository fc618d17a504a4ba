"""Text as words, stems and sentences."""

import re
import threading
from collections.abc import Callable
from functools import cache, lru_cache

import Stemmer

Span = tuple[int, int]
# Scripts written without spaces count a character as a word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_\d{UNSPACED}]+|\d+")
_SENTENCE_END = re.compile(r"(?<=[.?!。？！])\s|\n")
_LONGEST_WORD = 40
_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()


def spaced(name: str) -> str:
    """`getUser_byID` as `get User by ID`."""
    return re.sub(r"[\s_.\-/]+", " ", _HUMP.sub(" ", name)).strip()


@cache
def stop_words() -> frozenset[str]:
    from bm25s.stopwords import STOPWORDS_EN_PLUS

    return frozenset(STOPWORDS_EN_PLUS)


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))


def stem(word: str) -> str:
    """A very long word is no word of the language, and would let a client fill the cache."""
    return _stem(word) if len(word) <= _LONGEST_WORD else word


def words(text: str) -> list[str]:
    return _WORD.findall(_HUMP.sub(" ", text).lower())


def terms(text: str) -> list[str]:
    """Stems, without stop words."""
    skipped = stop_words()
    return [stem(word) for word in words(text) if word not in skipped]


def keywords(text: str) -> str:
    return " ".join(word for word in re.findall(r"[\w']+", text) if word.lower() not in stop_words())


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


@cache
def _foreign_stop_words() -> frozenset[str]:
    from bm25s import stopwords

    languages = ("DUTCH", "FRENCH", "GERMAN", "ITALIAN", "PORTUGUESE", "SPANISH")
    return frozenset(word for name in languages for word in getattr(stopwords, f"STOPWORDS_{name}")) - stop_words()


def is_foreign(text: str, is_english_word: Callable[[str], bool]) -> bool:
    """Whether its words, small ones above all, are mostly not English."""
    votes = 0.0
    for word in [word for word in _WORD.findall(text[:400]) if not word.isdigit()]:
        if (lowered := word.lower()) in stop_words():
            votes -= 0.5 + (len(word) > 2)
        elif lowered in _foreign_stop_words() or not word.isascii():
            votes += 1
        else:
            votes += -0.5 if is_english_word(lowered) else 1 - 0.25 * word[0].isupper()
    return votes > 1


def overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]
