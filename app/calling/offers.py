"""The values that a request offers: numbers, quoted text, paths, addresses, lists and dates."""

import json
import re
import string
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Literal

from text_to_num import alpha2digit

from ..retrieval.text import terms
from .dates import Moment, find_moments

_NUMBER = re.compile(
    r"(?P<sign>(?<![\w)\]%])[-−]|\b(?:minus|negative) )?[$€£]?"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?![\d,]\d|\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,3}\b|\s?[x×*]\s?10(?:\^|\*\*)\(?[-−]?\d{1,3})?"
    r"(?P<scale>\s?(?:%|per ?cent\b|thousand\b|million\b|billion\b|trillion\b)|[kKMB]\b)?"
)
_SCALES = {"%": -2, "p": -2, "th": 3, "k": 3, "K": 3, "m": 6, "M": 6, "b": 9, "B": 9, "tr": 12}
_QUOTED = re.compile(
    r"""(?<![\w"])"((?:[^"]|(?<=\w)"(?=\w))*)"(?![\w"])|(?<![\w'])'((?:[^']|(?<=\w)'(?=\w))*)'(?![\w'])"""
    r"""|“([^”]*)”|‘((?:[^’]|’(?=\w))*)’|«\s?([^»]*?)\s?»|`([^`]+)`"""
)
# One unbroken run that is clearly no ordinary word: a path, an address, a code.
_CODE = re.compile(r"[^\s\"'“”‘’,;()<>\[\]{}]+")
_CODE_MARK = re.compile(r"\w[@\\/_]|[\\/]\w|\w\.[A-Za-z]|[A-Za-z][-#]?\d|^[#@]\w|^0\d")
_TAIL = re.compile(r"(?<=[^\W\d]):\s+(?=\S)")
_LIST = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]|\{(?:[^{}]|\{[^{}]*\})*\}")
# Punctuation by its Unicode name: "a plus sign", "commas".
_SYMBOLS = {unicodedata.name(symbol).lower(): symbol for symbol in string.punctuation}
_SYMBOL_NAME = re.compile(rf"\b({'|'.join(_SYMBOLS)})s?\b", re.IGNORECASE | re.ASCII)
_LONGEST_NUMBER = 400
_LONGEST_SPELLED_NUMBER = 12


@dataclass(frozen=True)
class Offer:
    """`text` is a string's content, a number's digits or a list's JSON. The span is where the request has it."""

    kind: Literal["number", "quoted", "tail", "code", "list", "symbol"]
    text: str
    start: int
    end: int


def _plain(number: Decimal) -> str:
    return format(number, "f") if -9 < number.adjusted() < 30 or number == 0 else format(number, "e")


def _written_numbers(text: str) -> Iterator[Offer]:
    for match in _NUMBER.finditer(text):
        digits, sign = match["digits"].replace(",", ""), "-" * bool(match["sign"])
        if len(digits) > _LONGEST_NUMBER:
            continue
        digits = re.sub(r"^0+(?=\d)", "", format(Decimal(digits), "f"))
        if match["exponent"]:
            digits += "e" + re.sub(r"^[eE]|^.*10(?:\^|\*\*)\(?", "", match["exponent"]).replace("−", "-")
        spellings = [sign + digits]
        if scale := (match["scale"] or "").strip():
            power = _SCALES.get(scale[:2]) or _SCALES[scale[0]]
            spellings.append(_plain(Decimal(sign + digits).scaleb(power).normalize()))
        if (match["sign"] or "").startswith("minus"):  # as likely a subtraction as a sign
            spellings.append(digits)
        for spelling in spellings:
            yield Offer("number", spelling, *match.span())
        if "," in match["digits"] and not match.string[match.start() : match.end()].startswith(("$", "€", "£")):
            for part in re.finditer(r"[1-9][\d.]*", match["digits"]):  # 100,200 may be two numbers
                yield Offer("number", part[0], match.start("digits") + part.start(), match.start("digits") + part.end())


def _spelled_numbers(text: str) -> Iterator[Offer]:
    words = list(re.finditer(r"[A-Za-z]+(?:-[A-Za-z]+)?", text))
    index = 0
    while index < len(words):
        start, found = words[index].start(), None
        for last in range(index, min(index + _LONGEST_SPELLED_NUMBER, len(words))):
            converted = alpha2digit(text[start : words[last].end()], "en", 0)
            if match := re.fullmatch(r"(\d+(?:\.\d+)?)(?:st|nd|rd|th)?", converted):
                found = (last, match[1])
            elif not re.fullmatch(r"\d+ (?:and|point)", converted):
                break
        if found:
            index = found[0]
            before = text[max(start - 9, 0) : start].lower()
            signs = ["-"] if before.endswith("negative ") else ["-", ""] if before.endswith("minus ") else [""]
            yield from (Offer("number", sign + found[1], start, words[index].end()) for sign in signs)
        index += 1


def _texts(text: str) -> Iterator[Offer]:
    for match in _QUOTED.finditer(text):
        group = match.lastindex or 0
        if len(match[0]) < len(text.strip()):
            yield Offer("quoted", match[group], *match.span(group))
        else:  # the whole request is in quotes
            yield from (
                Offer(o.kind, o.text, o.start + match.start(group), o.end + match.start(group))
                for o in _texts(match[group])
            )
            return
    if (tail := _TAIL.search(text)) and not _QUOTED.fullmatch(text[tail.end() :].rstrip(".?! ")):
        yield Offer("tail", text[tail.end() :].rstrip(), tail.end(), len(text.rstrip()))
    for match in _CODE.finditer(text):
        if _CODE_MARK.search(code := match[0].rstrip(".:?!")):
            yield Offer("code", code, match.start(), match.start() + len(code))
    for match in _SYMBOL_NAME.finditer(text):
        yield Offer("symbol", _SYMBOLS[match[1].lower()], *match.span())
    for match in _LIST.finditer(text):
        try:
            yield Offer("list", json.dumps(json.loads(match[0]), ensure_ascii=False, allow_nan=False), *match.span())
        except (ValueError, RecursionError):
            continue


class Offers:
    """`text` is the request; `background` is whatever else may supply a value: context, and earlier turns."""

    def __init__(self, text: str, background: str = "", now: datetime | None = None) -> None:
        self.request = text
        self.text = f"{text}\n{background}" if background else text
        self._now = now
        found = list(_written_numbers(self.text))
        ends = {offer.end for offer in found}  # the "million" of "5 million" is no number of its own
        found += [*(offer for offer in _spelled_numbers(self.text) if offer.end not in ends), *_texts(text)]
        shift = len(text) + 1
        found += [Offer(o.kind, o.text, o.start + shift, o.end + shift) for o in _texts(background) if o.kind != "tail"]
        self.all = sorted(found, key=lambda offer: offer.start)

    def of_kind(self, *kinds: str) -> list[Offer]:
        return [offer for offer in self.all if offer.kind in kinds]

    @cached_property
    def terms(self) -> set[str]:
        return set(terms(self.text))

    @cached_property
    def moments(self) -> list[Moment]:
        return find_moments(self.request, self._now)

    @cached_property
    def masked(self) -> str:
        """The request without its quoted values, which say nothing about what is to be done with them."""
        text = self.request
        for offer in reversed(self.of_kind("quoted")):
            if offer.end <= len(self.request):
                text = f"{text[: offer.start]}…{text[offer.end :]}"
        return text
