"""Dates in a request, such as "tomorrow" or "on Friday", read against the present."""

import re
from calendar import month_abbr
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import parsedatetime

from ..schema.shapes import Member

_YEAR_FIRST = re.compile(r"\b(\d{4})([-./])(\d\d?)\2(\d\d?)(?!\d)")
# The library reads these wrongly, so they are put into words that it knows.
_REWORDED = (
    (re.compile(r"\b(?:the )?day after tomorrow\b", re.IGNORECASE), "in 2 days"),
    (re.compile(r"\b(?:the )?day before yesterday\b", re.IGNORECASE), "2 days ago"),
    (re.compile(r"(?<=\d)(?:st|nd|rd|th) of\b", re.IGNORECASE), ""),
    (re.compile(r"\b(?:tonight|this (?:morning|afternoon|evening))\b", re.IGNORECASE), "today"),
    # Without a span before it, "from" would add a year.
    (re.compile(r"\b((?:minute|hour|day|week|month|year)s? from )|\bfrom ", re.IGNORECASE), r"\1"),
)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_FIELD = r"(dd|day|mm|month|y{2,4}|year)"
_LAYOUT = re.compile(rf"\b{_FIELD}([-/.]){_FIELD}\2{_FIELD}\b(?! hh)", re.IGNORECASE)
_ISO = "%Y-%m-%d"
# The date library is slow, so it reads only this much. Dates in digits are found anywhere.
_LONGEST_TEXT = 2000


@dataclass(frozen=True)
class Moment:
    phrase: str
    when: datetime
    has_time: bool
    # Written in digits. Any time of day beside it has not been read.
    in_digits: bool = False


def _in_digits(text: str) -> Iterator[Moment]:
    for match in _YEAR_FIRST.finditer(text):
        with suppress(ValueError):
            yield Moment(match[0], datetime(int(match[1]), int(match[3]), int(match[4])), False, in_digits=True)


def _names_its_day(moment: Moment) -> bool:
    month = month_abbr[moment.when.month].lower()
    return month in moment.phrase.lower() and bool(re.search(rf"\b0?{moment.when.day}(?!\d)", moment.phrase))


def find_moments(text: str, now: datetime | None) -> list[Moment]:
    """Without `now`, a request that names a year is not read against the clock: it may be about any time."""
    if not now and (year := _YEAR.search(text)):
        moments = [m for m in _in_words(text, datetime(int(year[0]), 1, 1)) if _names_its_day(m)]
    else:
        moments = _in_words(text, now or datetime.now())
    return [*_in_digits(text), *moments]


def _in_words(text: str, now: datetime) -> list[Moment]:
    text = _YEAR_FIRST.sub(" ", text[:_LONGEST_TEXT])
    for pattern, wording in _REWORDED:
        text = pattern.sub(wording, text)
    calendar = parsedatetime.Calendar(version=parsedatetime.VERSION_CONTEXT_STYLE)
    try:
        found = calendar.nlp(text, now.replace(tzinfo=None)) or ()
    except (ValueError, OverflowError, KeyError, TypeError, IndexError):
        return []
    moments = []
    for when, context, _, _, phrase in found:
        # "3.5" and "may" are seldom dates.
        if context.hasDate and re.search("[a-z]", phrase, re.IGNORECASE) and phrase.strip().lower() != "may":
            # With no year given the library looks ahead, but last week is nearer than next year.
            undated = not context.accuracy & context.ACU_YEAR and context.accuracy & context.ACU_MONTH
            relative = re.search(r"month|week|days", phrase, re.IGNORECASE)
            if undated and not relative and when.year > now.year and (when.date() - now.date()).days > 330:
                when = when.replace(year=now.year, day=min(when.day, 28) if when.month == 2 else when.day)
            moments.append(Moment(phrase.strip(), when.replace(tzinfo=now.tzinfo), context.hasTime))
    return moments


def _stated_layout(member: Member) -> str | None:
    """A description's "MM/DD/YYYY" or "day.month.year", for strftime."""
    if not (match := _LAYOUT.search(str(member.node.notes.get("description", "")))):
        return None
    fields = [field.lower() for field in match.group(1, 3, 4)]
    if len({field[0] for field in fields}) < 3:
        return None
    return match[2].join("%Y" if field[0] == "y" and field != "yy" else f"%{field[0]}" for field in fields)


def date_spellings(member: Member, moments: list[Moment]) -> list[str]:
    """The request's dates as this parameter wants them, if it wants a date."""
    notes = member.node.notes
    if notes.get("format") == "date-time":
        moments = [moment for moment in moments if not moment.in_digits]
        stamps = [moment.when if moment.has_time else moment.when.replace(hour=0, minute=0) for moment in moments]
        return [stamp.isoformat(timespec="seconds") + ("" if stamp.tzinfo else "Z") for stamp in stamps]
    layout = _ISO if notes.get("format") == "date" else _stated_layout(member) or _ISO
    if layout.startswith("%d"):  # the library reads 3/4 with the month first
        moments = [moment for moment in moments if moment.in_digits or not re.search(r"\d[/.]\d", moment.phrase)]
    return [moment.when.strftime(layout) for moment in moments]


def wants_date(member: Member, dated: bool) -> bool:
    """`dated`: the caller said what day it is, so a parameter that merely sounds like a date gets one too."""
    notes = member.node.notes
    wording = f"{member.name.replace('_', ' ')} {notes.get('description', '')}"
    if "string" not in member.node.types or member.node.choices:
        return False
    if notes.get("format") in ("date", "date-time") or _stated_layout(member):
        return True
    return (
        dated
        and not re.search("hh:mm|dd[/.-]mm|mm[/.-]dd", wording, re.IGNORECASE)
        and bool(re.search(r"\b(?:date|day|deadline|due)\b", wording, re.IGNORECASE))
    )
