"""Amounts with a unit, and what they come to in another."""

from collections.abc import Iterator
from dataclasses import dataclass

from .gloss import Gloss, rule
from .languages import UNITS
from .numbers import FIGURE, is_sign
from .words import Span

_SECONDS = {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_METERS = {"millimeter": 0.001, "centimeter": 0.01, "meter": 1, "kilometer": 1000}
_BYTES = ("byte", "kilobyte", "megabyte", "gigabyte", "terabyte")
# The units of one table convert to each other. Bytes are counted in two ways.
_SIZES: tuple[dict[str, float], ...] = (
    _SECONDS | {"quarter-hour": 900, "year": 365 * 86400},
    {"day": 1, "month": 30},
    {"month": 1, "year": 12},
    {"night": 1, "day": 1, "week": 7},
    _METERS | {"inch": 0.0254, "foot": 0.3048, "yard": 0.9144, "mile": 1609.344},
    {"milligram": 0.001, "gram": 1, "kilogram": 1e3, "tonne": 1e6, "ounce": 28.349523125, "pound": 453.59237},
    {"milliliter": 0.001, "centiliter": 0.01, "liter": 1, "gallon": 3.785411784, "cubic-meter": 1000},
    {"meter-per-second": 3.6, "kilometer-per-hour": 1, "mile-per-hour": 1.609344, "knot": 1.852},
    {"hertz": 1, "kilohertz": 1e3, "megahertz": 1e6, "gigahertz": 1e9},
    {"watt": 1, "kilowatt": 1000},
    {"celsius": 1, "degree": 1},
    {"fahrenheit": 1, "degree": 1},
    {"cent": 1, "money": 100, "pound": 100},
    *({unit: base**power for power, unit in enumerate(_BYTES)} for base in (1024, 1000)),
)
_SHARES = {"a": 1, "an": 1, "half": 0.5, "quarter": 0.25}
_MEASURE = rule(
    rf"""(?P<unit>money) (?P<amount>{FIGURE})[ ]
    |(?:(?P<amount>{FIGURE}|an?|half|quarter) (?:(?:and|piece) (?P<share>half) )?
       (?:(?:of|an?|-|piece|more|full|whole|') ){{0,2}})?
     (?P<unit>{UNITS})[ ](?:(?:and )?(?P<share>half|quarter) (?!{UNITS})
      |(?<=hour )(?:and )?(?P<rest>[0-5]\d) (?:meter |(?!{UNITS}|%|[a-z]{{4}})))?"""
)


@dataclass(frozen=True)
class Measure:
    """It has several parts where they stand together: "1 hour and 20 minutes"."""

    parts: tuple[tuple[float, str], ...]
    span: Span
    # Its place in the gloss.
    place: Span

    def to(self, wanted: str) -> list[float]:
        if (scales := (self.parts[0][1], wanted)) in (("celsius", "fahrenheit"), ("fahrenheit", "celsius")):
            degrees = self.parts[0][0]
            return [round(degrees * 1.8 + 32 if scales[0] == "celsius" else (degrees - 32) / 1.8, 1)]
        tables = [sizes for sizes in _SIZES if wanted in sizes and all(unit in sizes for _, unit in self.parts)]
        totals = (sum(amount * sizes[unit] for amount, unit in self.parts) / sizes[wanted] for sizes in tables)
        return list(dict.fromkeys(float(f"{total:.14g}") for total in totals))


def find_measures(gloss: Gloss) -> Iterator[Measure]:
    last: Measure | None = None
    for match in _MEASURE.finditer(gloss.text):
        if not (match["amount"] or match["share"] or match["unit"] == "quarter-hour"):
            continue
        amount, unit = float(_SHARES.get(match["amount"] or "a") or match["amount"]), match["unit"]
        amount += _SHARES.get(match["share"], 0)
        amount = -amount if is_sign(gloss, gloss.token(match.start() - 1)) else amount
        span, end = gloss.span(match), match.end()
        parts = ((amount, unit), (float(match["rest"]), "minute")) if match["rest"] else ((amount, unit),)
        measure = Measure(parts, span, (match.start(), end))
        if last and gloss.text[last.place[1] : match.start()] in ("", "and ", ", ", ", and "):
            smaller = Measure(((1, unit),), span, span).to(last.parts[-1][1])
            if smaller and smaller[0] < 1:
                last = Measure(last.parts + parts, (last.span[0], span[1]), (last.place[0], end))
                continue
        if last:
            yield last
        last = measure
    if last:
        yield last
