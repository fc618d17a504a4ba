"""The words for numbers, dates and units in each language, each with its gloss: the English word that rules look for.

Most are Unicode's (CLDR), through babel and unicode-rbnf. `glossary.csv` has the small words that those lack.
A gloss such as "=20" marks a number in words, and "*1000" a word that multiplies.
"""

import csv
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from text_to_num import alpha2digit

from .words import UNSPACED, stop_words

LATIN = {"es": "SPANISH", "de": "GERMAN", "fr": "FRENCH", "pt": "PORTUGUESE", "it": "ITALIAN", "nl": "DUTCH"}
_SCRIPTS = {"ko": "[가-힣]", "ja": "[ぁ-ヿ円時曜週]", "zh": "[一-鿿]", "ru": "[а-я]"}
LANGUAGES = ("en", *LATIN, *_SCRIPTS)
WORD = rf"[{UNSPACED}가-힣]|[^\W\d_{UNSPACED}가-힣]+|\S"
MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_PERIODS = {"am": "am", "morning": "am", "pm": "pm", "afternoon": "pm", "evening": "pm", "night": "atnight"}
_UNITS = {
    "duration": "millisecond second minute hour day week month year",
    "length": "millimeter centimeter meter kilometer inch foot yard mile",
    "mass": "milligram gram kilogram tonne ounce pound",
    "volume": "milliliter centiliter liter gallon cubic-meter",
    "speed": "meter-per-second kilometer-per-hour mile-per-hour knot",
    "digital": "byte kilobyte megabyte gigabyte terabyte",
    "frequency": "hertz kilohertz megahertz gigahertz",
    "temperature": "celsius fahrenheit",
    "power": "watt kilowatt",
}
UNITS = " ".join([*_UNITS.values(), "night money cent degree quarter-hour"]).replace(" ", "|")
Phrase = tuple[str, ...]


@cache
def cldr(locale: str) -> Any:
    from babel import Locale

    return Locale.parse(locale)


def phrase(text: str) -> Phrase:
    return tuple(re.findall(rf"\d+|{WORD}", text.lower().replace("’", "'").replace("\xad", "").rstrip(".")))


def _numerals(language: str) -> Iterator[tuple[str, str]]:
    from babel.numbers import format_compact_decimal
    from unicode_rbnf import FormatPurpose, RbnfEngine

    engine = RbnfEngine.for_language(language)
    # Russian has dozens of forms for each number, and puts its compounds together from words.
    small = [*range(20), *range(20, 100, 10)] if language == "ru" else range(100)
    for number in range(1, 32) if language in ("en", "ru", *LATIN) else ():
        for word in engine.format_number(number, FormatPurpose.ORDINAL).text_by_ruleset.values():
            yield word, f"={number} th"
    for number in [*small, *range(200, 1000, 100)]:
        for rules, word in engine.format_number(number).text_by_ruleset.items():
            if "financial" not in rules and (number < 100 or len(phrase(word)) == 1):
                yield word, f"={number}"
    for power in (4, 8) if language in ("zh", "ja", "ko") else (3, 6, 9, 12):
        for count in (1, 2, 5):
            written = format_compact_decimal(count * 10**power, format_type="long", locale=language)
            yield written.lstrip("125 \xa0"), f"*{10**power}"


def _units(language: str) -> Iterator[tuple[str, str]]:
    from babel.units import format_unit

    for length in ("narrow", "short", "long"):
        for kind, unit in ((kind, unit) for kind, units in _UNITS.items() for unit in units.split()):
            for count in (1, 2, 5):
                name = format_unit(count, f"{kind}-{unit}", length, locale=cldr(language)).replace(str(count), "")
                # Signs such as ″, and "in", are far more often something else. So is "m" for months.
                if (
                    name.strip(" °\xa0\u202f")[:1].isalpha()
                    and name.strip() != "in"
                    and (len(name) > 1 or unit != "month")
                ):
                    yield name, unit


def _calendar(language: str) -> Iterator[tuple[str, str]]:
    data = cldr(language)
    # Short names of weekdays, such as "so" and "mar", are ordinary words in most languages.
    for width in ("abbreviated", "wide") if language in ("en", "zh") else ("wide",):
        yield from ((data.days["format"][width][index], name) for index, name in enumerate(WEEKDAYS.split("|")))
    if language == "ja":
        yield from ((data.days["format"]["wide"][index][:2], name) for index, name in enumerate(WEEKDAYS.split("|")))
    for width in ("abbreviated", "wide"):
        for context in ("format", "stand-alone"):
            yield from ((data.months[context][width][i], name) for i, name in enumerate(MONTHS.split("|"), 1))
        for period, word in data.day_periods["format"][width].items():
            yield word, _PERIODS.get(period.rstrip("12"), period)


def _small_words(language: str) -> list[tuple[str, str]]:
    with files(__package__).joinpath("glossary.csv").open(encoding="utf-8") as file:
        return [(word, row["gloss"]) for row in csv.DictReader(file) for word in row[language].split("|")]


@cache
def vocabulary(language: str) -> dict[Phrase, str]:
    """English is understood in every language. Where a word has two meanings, the later source wins."""
    entries = [*_numerals(language), *_units(language), *_calendar(language), *_small_words(language)]
    own = {phrase(word): gloss for word, gloss in entries if phrase(word)}
    return own if language == "en" else vocabulary("en") | own


@cache
def _english_words() -> frozenset[str]:
    known = vocabulary("en")
    return frozenset(word for entry in (*known, *map(str.split, known.values())) for word in entry)


@cache
def _telling_words(language: str) -> frozenset[str]:
    """Its small words and the words of its calendar, but for those that English has too."""
    from bm25s import stopwords

    known = [word for word, _ in (*_small_words(language), *_calendar(language), *_units(language))]
    words = {word.lower().rstrip(".") for word in (*known, *getattr(stopwords, f"STOPWORDS_{LATIN[language]}"))}
    return frozenset(words - stop_words() - _english_words())


def language_of(text: str, usual: str = "en") -> str:
    """By its script, else by its small words. `usual` wins where the text does not tell."""
    words = re.findall(r"[^\W\d_]+", text[:1000].lower())
    # A lone letter is mostly part of a code or a unit.
    words = [word for word in words if len(word) > 1 or not word.isascii() or word in "ai"]
    english = sum(1 if len(word) > 2 else 0.5 for word in words if word in stop_words())
    for language, script in _SCRIPTS.items():
        if len(re.findall(script, " ".join(words))) > 2 * english:
            return usual if (language, usual) == ("zh", "ja") else language
    if english > len(words) / 4 and usual == "en":
        return "en"
    votes = {"en": english + sum(0.4 for word in words if word in _english_words())}
    votes |= {name: sum(word in _telling_words(name) for word in words) for name in LATIN}
    said = " ".join(words)
    for name in votes:
        votes[name] += sum(word.isdigit() and word != "1" for word in alpha2digit(said, name, 0).split())
    return max([usual, *votes], key=lambda language: votes.get(language, 0))
