"""A text put word for word into a small English, with its numbers as digits, so that one set of rules reads all."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import accumulate

import regex
from text_to_num import alpha2digit

from .languages import LANGUAGES, WORD, cldr, language_of, vocabulary
from .words import Span

_PIECE = re.compile(
    r"(?P<whole>\d{1,4}(?P<mark>[-/.]|\. )\d\d?(?P=mark)(?:\d{4}|\d\d?)(?![./]?\d)(?!-\d\d?\b(?![:h]))"
    r"|\d+(?::\d\d){1,2}(?:\.\d+)?(?!\d))"
    r"|(?P<grouped>[1-9]\d{0,2}(?:(?:,\d\d){1,9},\d{3}|(?P<group>[ ,.'’\xa0\u202f])\d{3}(?:(?P=group)\d{3}){0,20})"
    r"(?:(?!(?P=group))[.,]\d+)?(?![.,:]?\d))"
    r"|(?P<dotted>\d+(?:\.\d+){2,})"
    r"|(?P<plain>(?:(?<!\d,)\d{1,9},\d+(?![.,]?\d)|\d+(?:\.\d+)?|(?<![\w.])\.\d+)"
    r"(?:(?<![A-Za-z]\d)(?<![A-Za-z]\d\d)[eE][-+]?\d{1,2}\b| ?[x×*] ?10(?:\^|\*\*)[-−]?\d{1,2})?)"
    rf"|{WORD}"
)
_SUFFIXES = {"k": "1000", "K": "1000", "M": "1000000", "B": "1000000000", "bn": "1000000000"}
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．：％／", "0123456789.:%/")
_LONGEST_PHRASE, _LONGEST_NUMBER = 7, 400


@dataclass(frozen=True)
class Token:
    text: str
    span: Span
    language: str
    # For a number of the text: written, spoken, or scale for a word that multiplies.
    reading: str = ""
    # Why a number cannot be read for sure.
    doubt: str = ""


@dataclass(frozen=True)
class Doubt:
    """Words for a value that is impossible, or that has two readings, and a sentence that says so."""

    reason: str
    span: Span


_NOTHING = Token("", (0, 0), "")


def _figure(match: re.Match[str], language: str, locale: str | None, near: list[str]) -> Token:
    """`near` has the glosses of the words on each side."""
    from babel.numbers import get_decimal_symbol

    written, group, doubt = match[0], match["group"] or ",", ""
    if match["plain"]:
        digits = re.sub(r" ?[x×*] ?10\D+?(?=[-\d])", "e", written.replace("−", "-")).replace(",", ".")
    elif written[-4] in ".," and written[:-4].isdigit() and get_decimal_symbol(cldr(locale or language)) == group:
        digits = written.replace(",", ".")
        # Money has no third decimal, and few people write a last zero, so these may well be thousands.
        if not locale and (written.endswith("0") or "money" in near):
            doubt = f"{written} may be {Decimal(digits).normalize():f} or {digits.replace('.', '')}"
    else:
        digits = written.replace(group, "").replace(",", ".")
    return Token(digits if digits.isascii() else str(Decimal(digits)), match.span(), language, "written", doubt)


def _tokens(text: str, span: Span, language: str, locale: str | None) -> Iterator[Token]:
    known, matches = vocabulary(language), list(_PIECE.finditer(text, *span))
    words, index, in_word = [match[0].lower().replace("’", "'") for match in matches], 0, False
    while index < len(words):
        match, word = matches[index], words[index]
        sizes = range(min(_LONGEST_PHRASE, len(words) - index), 0, -1)
        size = next((size for size in sizes if tuple(words[index : index + size]) in known), 1)
        gloss, end = known.get(tuple(words[index : index + size])), matches[index + size - 1].end()
        before = text[max(match.start() - 5, 0) : match.start()]
        if language == "ko" and "가" <= word <= "힣":
            # Many a syllable is a numeral too. It counts only where a word begins, and if what follows is known.
            goes_on = "가" <= text[end : end + 1] <= "힣" and (text[end],) not in known
            if (in_word and before[-1:].isalpha()) or (goes_on and size == 1 and (gloss or " ")[0] in "=*"):
                gloss, size, end = None, 1, match.end()
        elif before[-1:].isdigit() and not before[-4:].rjust(4).isdigit() and match[0] in _SUFFIXES:
            gloss = "*" + _SUFFIXES[match[0]]
        elif word == "m" and before[-1:].isdigit() and before.rstrip("0123456789.").endswith(("$", "€", "£")):
            gloss = "*" + _SUFFIXES["M"]
        elif gloss == "second" and index and known.get((words[index - 1],), words[index - 1]) in ("the", "on", "my"):
            gloss = "=2 th"
        elif not gloss and len(word) > 7 and word.isalpha() and language in ("de", "nl", "it"):
            whole = word.removesuffix("einhalb").removesuffix("ënhalve").removesuffix("enhalf")
            if (number := alpha2digit(whole, language, 0)).isdigit():
                gloss = f"={number}" if whole == word else f"={number} and half"
        if gloss:
            for part in gloss.split():
                reading = {"=": "spoken", "*": "scale"}.get(part[0], "")
                yield Token(part.lstrip("=*"), (match.start(), end), language, reading)
        elif (match["plain"] or match["grouped"]) and len(word) <= _LONGEST_NUMBER:
            near = [known.get((other,), "") for other in words[max(index - 1, 0) : index + 2]]
            yield _figure(match, language, locale, near)
        else:
            yield Token(word.replace(" ", ""), match.span(), language)
        index, in_word = index + size, not gloss


def _number_at(tokens: Sequence[Token], start: int) -> tuple[Decimal, int]:
    """The number that these words make together, such as "two hundred and five" or "3万5千", and where it ends."""
    parts: list[Decimal] = []
    room, index = Decimal("Infinity"), start
    while index < min(len(tokens), start + 30):
        token, following, third = [*tokens[index : index + 3], _NOTHING, _NOTHING][:3]
        value = Decimal(token.text) if token.reading else None
        if value and token.reading == "scale" and value != room:
            smaller = [part for part in parts if part < value or index == start + 1]
            parts, room = [*parts[: len(parts) - len(smaller)], sum(smaller or [Decimal(1)], Decimal(0)) * value], value
        elif token.text == "half" and following.reading == "scale":
            parts.append(Decimal("0.5"))
        elif parts and token.text == "and" and following.text == "half" and third.reading == "scale":
            pass
        elif parts and token.text in ("and", "0") and room >= 100 and following.reading == "spoken":
            if Decimal(following.text) >= room or (third.reading == "scale" and Decimal(third.text) == room):
                break  # "between one hundred and two hundred"
        elif parts and token.text == "point" and following.reading == "spoken":
            digits = ""
            while index + 1 < len(tokens) and tokens[index + 1].reading == "spoken":
                digits, index = digits + tokens[index + 1].text, index + 1
            parts[-1], room = parts[-1] + Decimal("0." + digits), Decimal(0)
        elif value is not None and value < room and token.reading != "scale":
            joined = token.span[0] == tokens[index - 1].span[1] or following.reading == "scale"
            if parts and token.reading == "written" and not joined:
                break
            # In Chinese 三百六 is 360. For 306 a zero is said.
            is_short = token.language == "zh" and tokens[index - 1].reading == "scale" and not following.reading
            parts.append(value * room / 10 if parts and is_short and value < 10 else value)
            zeros = len(token.text) - len(token.text.rstrip("0"))
            room = Decimal(10**zeros if token.reading == "spoken" and value >= 20 and zeros else 0)
        else:
            break
        index += 1
    return sum(parts, Decimal(0)), index


def _with_whole_numbers(tokens: Sequence[Token]) -> Iterator[Token]:
    index = 0
    while index < len(tokens):
        token = tokens[index]
        value, end = _number_at(tokens, index) if token.reading or token.text == "half" else (0, index)
        if end > index + 1:
            reading = "written" if token.reading == "written" else "spoken"
            span = (token.span[0], tokens[end - 1].span[1])
            token = Token(f"{Decimal(value).normalize():f}", span, token.language, reading, token.doubt)
        yield replace(token, reading="spoken") if token.reading == "scale" else token
        index = max(end, index + 1)


class Gloss:
    """In `text`, a space follows each token. `source` is the text as it was."""

    def __init__(self, source: str, parts: Sequence[Span], locale: str | None = None) -> None:
        self.source = source = source.translate(_FULL_WIDTH)
        self.locale = locale
        self.tokens: list[Token] = []
        usual = (locale or "en").split("_")[0]
        usual = language_of(source, usual if usual in LANGUAGES else "en")
        for start, end in parts:
            language = language_of(source[start:end], usual) if len(parts) > 1 else usual
            self.tokens += _with_whole_numbers(list(_tokens(source, (start, end), language, locale)))
            self.tokens.append(Token("¶", (end, end), language))
        self.text = "".join(token.text + " " for token in self.tokens)
        self._starts = list(accumulate((len(token.text) + 1 for token in self.tokens), initial=0))

    def token(self, place: int) -> Token:
        return self.tokens[bisect_right(self._starts, place) - 1]

    def span(self, match: regex.Match[str], group: int | str = 0) -> Span:
        """The place in `source` of what a rule found."""
        return self.token(match.start(group)).span[0], self.token(match.end(group) - 1).span[1]

    def quote(self, span: Span) -> str:
        return self.source[slice(*span)]


def rule(pattern: str) -> regex.Pattern[str]:
    """A pattern over a gloss. A line break and its indent mean nothing, so `[ ]` writes a space at a line's end."""
    return regex.compile(r"(?<!\S)(?:" + re.sub(r"\n *", "", pattern) + ")", regex.ASCII)
