"""Numbers, in digits and in words, each with its sign."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from .gloss import Gloss, Token, rule
from .words import Span, stop_words

FIGURE = r"(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_NUMBER = rule(
    rf"""(?P<open>\( )?(?:(?P<sign>[-−]|minus) )?(?:money )?(?P<figure>{FIGURE})[ ]
    (?:(?P<half>and half )|(?P<percent>% )|(?=/ (?P<under>[1-9]\d?) ))?(?=(?P<close>(?:money )?\) )?)"""
)
_BELOW_ZERO = ("south", "west", "S ", "S,", "W ", "W,", "W.")
_DIGITS = rule(r"(?:\d (?:[-,] )?){1,63}\d ")


@dataclass(frozen=True)
class Amount:
    """`reading` is written, spoken, share (0.15 for 15%), part (of 15:30), or other, for a less likely one."""

    value: Decimal
    span: Span
    reading: str = "written"
    doubt: str = ""


def digit_strings(gloss: Gloss) -> Iterator[tuple[str, Span]]:
    """Digits that are spoken one by one, with any zeros in front."""
    for match in _DIGITS.finditer(gloss.text):
        digits, span = "".join(filter(str.isdigit, match[0])), gloss.span(match)
        if (len(digits) > 2 or match[0].startswith("0 " + digits[1])) and not any(map(str.isdigit, gloss.quote(span))):
            yield digits, span


def is_sign(gloss: Gloss, token: Token) -> bool:
    """A hyphen after a word joins, as in "3-5", and one before a space is a dash."""
    start = token.span[0]
    before, after = gloss.source[start - 1 : start], gloss.source[start + 1 : start + 2]
    is_hyphen = (before.isalnum() and before.isascii()) or before in ("%", ")") or after.isspace()
    return token.text == "minus" or (token.text in ("-", "−") and not is_hyphen)


def find_numbers(gloss: Gloss) -> Iterator[Amount]:
    for match in _NUMBER.finditer(gloss.text):
        token = gloss.token(match.start("figure"))
        previous = gloss.token(match.start() - 1)
        is_pronoun = gloss.quote(token.span) == "one" and previous.text in ("th", "last", "next")
        if not token.reading or is_pronoun:
            continue
        value, span = Decimal(token.text), token.span
        if match["half"]:
            value, span = value + Decimal("0.5"), (span[0], gloss.span(match, "half")[1])
        sign = gloss.token(match.start("sign")) if match["sign"] else token
        if is_negative := is_sign(gloss, sign):
            yield Amount(value.copy_negate(), (sign.span[0], span[1]), token.reading, token.doubt)
            if previous.reading or previous.text == ")":  # it may be a subtraction
                yield Amount(value, span, "other")
        elif match["open"] and match["close"] and (token.text[-3:-2] == "." or "money" in match[0]):
            # Accountants bracket a negative amount. After a noun the brackets may be an aside.
            yield Amount(value.copy_negate(), span, token.reading, token.doubt)
            if previous.text.isalpha() and previous.text not in stop_words():
                yield Amount(value, span, "other")
        else:
            yield Amount(value, span, token.reading, token.doubt)
        if "." in token.text and gloss.source[span[1] : span[1] + 8].lstrip("° ").startswith(_BELOW_ZERO):
            yield Amount(-value, span, "other")
        if match["percent"]:
            yield Amount((-value if is_negative else value).scaleb(-2), span, "share")
        if match["under"] and value < int(match["under"]):
            yield Amount(round(value / int(match["under"]), 6), (span[0], gloss.span(match, "under")[1]), "other")
        # "2 500" and, in English, "3,5" may be two numbers, unless they are money.
        written, is_money = gloss.quote(token.span), "money" in match[0] + gloss.token(match.end()).text
        pattern = r"\d+(?: [1-9]\d\d)+" + (r"|\d+,\d\d?" if token.language == "en" else "")
        for part in re.finditer(r"\d+", written) if re.fullmatch(pattern, written) and not is_money else ():
            yield Amount(Decimal(part[0]), (span[0] + part.start(), span[0] + part.end()), "other")
    for token in (token for token in gloss.tokens if not token.reading and token.text[0].isdigit()):
        for part in re.finditer(r"\d{1,18}", gloss.quote(token.span)):
            yield Amount(Decimal(part[0]), (token.span[0] + part.start(), token.span[0] + part.end()), "part")
    yield from (Amount(Decimal(digits), span, "spoken") for digits, span in digit_strings(gloss))
