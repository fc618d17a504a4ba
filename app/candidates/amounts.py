"""The numbers that a conversation offers to one parameter, in the unit that it wants."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from ..memory import remembered
from ..mentions import english
from ..mentions.gloss import Gloss, rule
from ..mentions.languages import UNITS, vocabulary
from ..mentions.mentions import Mentions
from ..mentions.numbers import FIGURE, Amount, digit_strings
from ..mentions.units import Measure
from ..mentions.words import Span, words
from ..schema.shapes import Number
from .parameters import Parameter

_UNIT_IN_WORDING = rule(rf"(?:^|(?:in|of|many|whole|[,(]) )(?P<unit>{UNITS}) (?!of |per |/ )")
_CHANGE = rule(
    rf"""(?P<by>{FIGURE}) (?:\S+ )?(?P<way>more|less) (?!than)
    |(?P<way>more|less) (?:(?:[^\s¶]+ ){{0,4}}?by )?(?P<by>{FIGURE})[ ]"""
)
_SHARE = rule(rf"(?<!and |last |next |this |th )(?:half|quarter) (?!{UNITS}|of an? )")
_STOPWATCH = rule(r"\d{1,3}(?::[0-5]\d){1,2}(?:\.\d+)? (?!am |pm )")
_CODE_BEFORE = re.compile(r"(?:[A-Z]-|[A-Za-z]_)(?=\d)|(?:\b[A-Z]|[a-z]{2})(?=\d{4})")
_LETTERED = re.compile(rf"(-?{FIGURE})([kKMB])")
# What a multiplier's letter stands for where the parameter speaks of one of these.
_SYMBOLS = {"K": {"kelvin", "kelvins", "temperature"}, "M": {"molar", "molarity"}, "B": {"byte", "bytes"}}
_CALENDAR_PARTS = frozenset({"year", "month", "week", "day", "night", "hour", "minute", "second"})
_IDS = frozenset({"id", "ids", "number", "no", "num", "code", "ref"})
_LASTING = frozenset({"duration", "time", "timeout", "interval", "delay", "length", "wait"})


@remembered
def unit_wanted(name: str, description: str) -> str | None:
    """The unit in a parameter's name, else the one that its description gives."""
    named, units = words(name), UNITS.split("|")
    for index, word in reversed(list(enumerate(named))):
        unit = vocabulary("en").get((word,))
        # A "day" is a day of the month, "min" is mostly the least, and "per" makes a rate.
        is_other = word in _CALENDAR_PARTS or "per" in named[:index] or (len(word) == 1 and not index)
        if (
            unit in units
            and unit != "degree"
            and not is_other
            and (word != "min" or (index and _LASTING.intersection(named)))
        ):
            return unit
    gloss = Gloss(description, [(0, len(description))])
    for match in _UNIT_IN_WORDING.finditer(gloss.text):
        if gloss.quote(gloss.span(match, "unit")).lower() not in (*_CALENDAR_PARTS, "min", "a", "s", "f", "degrees"):
            return match["unit"]
    return None


def _in_unit(parameter: Parameter, mentions: Mentions, unit: str) -> Iterator[tuple[Span, list[float]]]:
    """Each measure's place, with what it comes to. That is nothing, if it measures something else."""
    siblings = [Parameter.of(member) for member in parameter.siblings]
    taken = {unit_wanted(other.name, other.description) for other in siblings if other.takes_number}
    for measure in mentions.measures:
        if measure.span[0] in mentions.moments and measure.span[1] - 1 in mentions.moments:
            continue
        if mentions.text[measure.span[1] - 2 : measure.span[1]].lstrip("0123456789 ") == "m":  # metres or minutes
            minutes = replace(measure, parts=(*measure.parts[:-1], (measure.parts[-1][0], "minute")))
            measure = minutes if minutes.to(unit) else measure
        totals = measure.to(unit)
        # Beside hours, minutes takes its own part of "1 hour 20 minutes". But the sibling may be another length.
        if any(other in taken - {unit} and amount % 1 == 0 for amount, other in measure.parts):
            own = [amount for amount, other in measure.parts if other == unit]
            totals = own or ([] if len(words(parameter.name)) == 1 else totals)
        yield measure.span, totals
    for match in _STOPWATCH.finditer(mentions.gloss.text):
        figures = [float(figure) for figure in match[0].split()[0].split(":")]
        short = len(figures) == 2 and unit in ("second", "millisecond")
        parts = tuple(zip(figures, ("minute", "second") if short else ("hour", "minute", "second"), strict=False))
        if unit in ("millisecond", "second", "minute", "hour") and mentions.gloss.token(match.start() - 1).text != "t":
            yield mentions.gloss.span(match), Measure(parts, (0, 0), (0, 0)).to(unit)


def is_whole(parameter: Parameter) -> bool:
    return all(shape.integer for shape in parameter.node.shapes if isinstance(shape, Number))


def _is_in_a_code(amount: Amount, parameter: Parameter, mentions: Mentions) -> bool:
    """As in MB-4827. A parameter for an id may still want the digits."""
    start = amount.span[0]
    before = _CODE_BEFORE.finditer(mentions.text, max(start - 2, 0), start + 4)
    return any(match.end() == start for match in before) and not _IDS.intersection(words(parameter.wording))


def _as_meant(amount: Amount, written: str, parameter: Parameter) -> Amount:
    """To a temperature, 310K is not 310,000."""
    lettered = _LETTERED.fullmatch(written)
    is_unit = lettered and _SYMBOLS[lettered[2].upper()].intersection(words(parameter.wording))
    return replace(amount, value=Decimal(lettered[1])) if lettered and is_unit else amount


def _changed(parameter: Parameter, mentions: Mentions) -> Iterator[Amount]:
    """As in "two degrees cooler": from the last call's value or from those that the context or a tool gave."""
    for match in _CHANGE.finditer(mentions.gloss.text, 0, mentions.gloss.text.index("¶") + 1):
        earlier = [call.parameters.get(parameter.name) for call in mentions.request.earlier_calls]
        bases = [Decimal(str(value)) for value in earlier if type(value) in (int, float)][-1:]
        # A state is told in figures. A number in words is more often part of a name.
        figures = (amount for amount in mentions.numbers if mentions.text[amount.span[1] - 1].isdigit())
        told = [amount.value for amount in figures if mentions.source(amount.span) in ("context", "tool")]
        step = Decimal(match["by"]) * (1 if match["way"] == "more" else -1)
        yield from (Amount(base + step, mentions.gloss.span(match), "converted") for base in bases or told[:4])
        return


def _calendar_parts(parameter: Parameter, mentions: Mentions) -> Iterator[Amount]:
    """For a parameter such as `year` or `hour`."""
    named = words(parameter.name)
    for field in {"year", "month", "day", "hour", "minute"}.intersection(named) if "per" not in named else ():
        for moment in mentions.clocks if field in ("hour", "minute") else mentions.dates:
            if value := getattr(moment, "value", None):
                yield Amount(Decimal(getattr(value, field)), moment.span, "converted")


def amounts_for(parameter: Parameter, mentions: Mentions) -> Iterator[Amount]:
    """No part of a date, a time or a code, and no figure in a unit other than the parameter's."""
    hidden = set(mentions.moments)
    unit = unit_wanted(parameter.name, parameter.description)
    converted: list[Amount] = []
    doubtful = {amount.span[1] - 1 for amount in mentions.numbers if amount.doubt}
    for span, totals in _in_unit(parameter, mentions, unit) if unit else ():
        hidden.update(range(*span))
        for total in filter(math.isfinite, totals if doubtful.isdisjoint(range(*span)) else ()):
            # Five miles is no whole number of metres, but near enough.
            total = round(total) if is_whole(parameter) and total >= 50 else total
            converted.append(Amount(Decimal(str(total)), span, "converted"))
    strings = {span for _, span in digit_strings(mentions.gloss)}
    in_strings = {place for span in strings if "," not in mentions.gloss.quote(span) for place in range(*span)}
    as_stated = {(place, amount.value) for amount in converted for place in range(*amount.span)}
    is_percentage = "percent" in parameter.wording.lower() or "pct" in words(parameter.name)
    for amount in mentions.numbers:
        place = amount.span[1] - 1
        if amount.reading == "part" or (place in in_strings and amount.span not in strings):
            continue
        if (place in hidden and (place, amount.value) not in as_stated) or _is_in_a_code(amount, parameter, mentions):
            continue
        written = mentions.text[slice(*amount.span)]
        # "Un" and "ein" are articles too, and 00123 is no sum of money.
        is_article = converted and amount.value == 1 and written.isalpha() and place not in hidden
        is_padded = written.startswith("0") and len(written) > 2 and written.isdigit() and not is_whole(parameter)
        if not (is_article or is_padded or (amount.reading == "share" and is_percentage)):
            yield _as_meant(amount, written, parameter)
    stated = {(amount.span[1] - 1, amount.value) for amount in mentions.numbers if amount.reading != "part"}
    yield from (one for one in converted if not any((place, one.value) in stated for place in range(*one.span)))
    for match in _SHARE.finditer(mentions.gloss.text):
        if (span := mentions.gloss.span(match))[0] not in hidden:
            share = Decimal(50 if match[0] == "half " else 25)
            is_of_100 = is_percentage or parameter.node.notes.get("maximum") == 100
            yield Amount(share if is_of_100 else share / 100, span, "converted")
    yield from _changed(parameter, mentions)
    yield from _calendar_parts(parameter, mentions)
    if parameter.node.notes.get("minimum") == 0 and (word := english.NOTHING.search(mentions.own)):
        yield Amount(Decimal(0), word.span(), "bound")
    stated_range = english.RANGE.search(parameter.description)
    for wording, keyword, group in ((english.LOWEST, "minimum", 1), (english.HIGHEST, "maximum", 2)):
        bound = parameter.node.notes.get(keyword, stated_range and stated_range[group])
        # After a number, "min" is minutes.
        if bound is not None and (word := wording.search(mentions.own)) and word.start() not in hidden:
            yield Amount(Decimal(str(bound)), word.span(), "bound")
