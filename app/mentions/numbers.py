"""Numbers, in digits and in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from text_to_num import alpha2digit

from . import english
from .words import Span

_SCALES = english.SCALES | {"k": 3, "m": 6, "b": 9}
_NUMBER = re.compile(
    rf"(?P<sign>(?<![\w)\]%])[-−]|{english.MINUS})?[$€£]?"
    r"(?P<digits>\d{1,3}(?:,\d{3}){1,99}(?![\d,]\d|\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,3}\b|\s?[x×*]\s?10(?:\^|\*\*)\(?[-−]?\d{1,3})?"
    rf"(?P<scale>\s?(?:{'|'.join(english.SCALES)})(?![a-z])|[kKMB]\b)?"
)
_DECIMAL_COMMA = re.compile(r"(?<![\d,])(\d{1,9}),(\d\d?)(?![\d,]\d|\d)")
_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")
_LONGEST_NUMBER, _LONGEST_SPELLED_NUMBER = 400, 12


@dataclass(frozen=True)
class Amount:
    """`reading` says how it was got: as written, as spoken, or as another way to take the same words."""

    value: Decimal
    span: Span
    reading: str = "written"


def _written(text: str) -> Iterator[Amount]:
    for match in _NUMBER.finditer(text):
        if len(digits := match["digits"].replace(",", "")) > _LONGEST_NUMBER:
            continue
        if match["exponent"]:
            digits += "e" + re.sub(r"^[eE]|^.*10(?:\^|\*\*)\(?", "", match["exponent"]).replace("−", "-")
        value = Decimal("-" * bool(match["sign"]) + digits)
        yield Amount(value, match.span())
        if match["scale"]:
            yield Amount(value.scaleb(_SCALES[match["scale"].strip().lower()]), match.span(), "scaled")
        if match["sign"]:  # it may be a subtraction, or a debt to be paid
            yield Amount(value.copy_abs(), match.span(), "other")
        for part in re.finditer(r"[1-9][\d.]*", match["digits"]) if "," in match["digits"] else ():
            start = match.start("digits")  # 100,200 may be two numbers
            yield Amount(Decimal(part[0]), (start + part.start(), start + part.end()), "other")
    for match in _DECIMAL_COMMA.finditer(text):
        yield Amount(Decimal(f"{match[1]}.{match[2]}"), match.span())


def _spoken(text: str, language: str) -> Iterator[Amount]:
    apart = text.replace("-", " ")  # "a two-day pass"
    words = list(re.finditer(r"[^\W\d_]+", text)) if alpha2digit(apart, language, 0) != apart else []
    index = 0
    while index < len(words):
        start, found = words[index].start(), None
        for last in range(index, min(index + _LONGEST_SPELLED_NUMBER, len(words))):
            converted = alpha2digit(text[start : words[last].end()], language, 0)
            if match := re.fullmatch(r"(\d+(?:[.,]\d+)?)\S{0,3}", converted):
                found = (last, Decimal(match[1].replace(",", ".")))
            elif not re.fullmatch(r"\d+ \w{1,7}", converted):  # such as "and", on the way to more
                break
        if found:
            index, value = found
            span = (start, words[index].end())
            if re.search(english.MINUS + "$", text[max(start - 10, 0) : start].lower()):
                yield Amount(-value, span, "spoken")
            yield Amount(value, span, "spoken" if language == "en" else "foreign")
        index += 1


def find_numbers(text: str) -> list[Amount]:
    found = list(_written(text))
    for language in _LANGUAGES:
        ends = {amount.span[1] for amount in found}  # the "million" of "5 million" is no number of its own
        found += [amount for amount in _spoken(text, language) if amount.span[1] not in ends]
    halves = [(amount, english.AND_A_HALF.match(text, amount.span[1])) for amount in found]
    found += [Amount(a.value + Decimal("0.5"), (a.span[0], half.end()), "spoken") for a, half in halves if half]
    return sorted(found, key=lambda amount: amount.span[0])
