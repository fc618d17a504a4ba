"""Where a text speaks of a currency, by its symbol or its name."""

import re

from .words import Span

_CODE = re.compile("[A-Z]{3}")


def currency_places(code: str, text: str) -> list[Span]:
    """For an ISO 4217 code, such as GBP: each "£" and "pounds"."""
    if not _CODE.fullmatch(code):
        return []
    from babel.numbers import get_currency_name, get_currency_symbol

    symbol, name = get_currency_symbol(code, "en_US"), get_currency_name(code, locale="en_US").split()[-1]
    return [match.span() for match in re.finditer(rf"{re.escape(symbol)}|\b{re.escape(name)}s?\b", text, re.IGNORECASE)]
