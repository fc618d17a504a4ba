"""Dates and times of day, such as "on Friday" or "half past six", read against the present."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import parsedatetime
from text_to_num import text2num

from . import english
from .words import Span

_YEAR_FIRST = re.compile(r"\b(\d{4})([-./])(\d\d?)\2(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\w./-])(\d\d?)([-./])(\d\d?)\2((?:19|20)\d\d)(?![./-]?\d)")
_EXAMPLE = re.compile(r"\b\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?\b(?! \d\d?:)")
_DECLARED = {"date": "%Y-%m-%d", "time": "%H:%M:%S%:z", "date-time": "%Y-%m-%dT%H:%M:%S%:z"}
# A date with no year is taken to lie ahead, unless it was this few days ago.
_JUST_PAST = 35


@dataclass(frozen=True)
class Day:
    value: date
    span: Span


@dataclass(frozen=True)
class Clock:
    value: time
    span: Span


def _parsed(phrase: str, today: date) -> date:
    calendar = parsedatetime.Calendar(version=parsedatetime.VERSION_CONTEXT_STYLE)
    moment, context = calendar.parseDT(phrase, datetime.combine(today, time()))
    if not (context.hasDate or context.hasTime):
        raise ValueError(phrase)
    return date(moment.year, moment.month, moment.day)


def _day(match: re.Match[str], today: date, year: int | None) -> date:
    if match["named"]:
        phrase = re.sub(r"(?<=\d)[a-z]{2}\b| of\b| the\b|\.", "", match["named"].lower())
        day = _parsed(f"{phrase} {match['year'] or year or today.year}", today)
        passed = not (match["year"] or year) and (today - day).days > _JUST_PAST
        return day.replace(year=day.year + passed)
    if match["day"]:
        ahead = english.WEEKS_AHEAD[match["month"].lower()] if match["month"] else int(match["day"]) < today.day
        return (today.replace(day=28) + timedelta(4 * ahead)).replace(day=int(match["day"]))
    if match["weekday"]:
        weekday = _parsed(match["weekday"], today).weekday()
        weeks = english.WEEKS_AHEAD[(match["before"] or match["after"] or "this").lower()]
        days = weekday - today.weekday()
        return today + timedelta(days + 7 * weeks if weeks > 0 else (days % 7 + 7 * weeks))
    return _parsed(english.REWORDED.get(match[0].lower(), match[0]), today)


def find_days(text: str, now: datetime | None) -> Iterator[Day]:
    """Without `now`, a request that names a year is not read against the clock: it may be about any time."""
    named = None if now else re.search(r"\b(?:19|20)\d\d\b", text)
    for match in _YEAR_FIRST.finditer(text):
        with suppress(ValueError):
            yield Day(date(int(match[1]), int(match[3]), int(match[4])), match.span())
    for match in _YEAR_LAST.finditer(text):
        first, second = int(match[1]), int(match[3])
        # With points the day comes first. Otherwise it depends on the country, so each possible reading is given.
        for day, month in dict.fromkeys([(first, second)] + [(second, first)] * (match[2] != ".")):
            with suppress(ValueError):
                yield Day(date(int(match[4]), month, day), match.span())
    for match in english.DATE.finditer(text):
        with suppress(ValueError, OverflowError):
            if match["named"] or not named:
                yield Day(_day(match, (now or datetime.now()).date(), int(named[0]) if named else None), match.span())


def _count(word: str) -> int:
    return int(word) if word.isdigit() else english.SHIFTS.get(word.lower()) or int(text2num(word.lower(), "en"))


def find_clocks(text: str) -> Iterator[Clock]:
    for match in english.TIME.finditer(text):
        if not match["hour"]:
            yield Clock(time(12 if match["noon"] else 0), match.span())
        elif match[0] != match["hour"] or text.endswith(english.BEFORE_AN_HOUR, 0, match.start()):
            hour, part = _count(match["hour"]), (match["half"] or match["late"] or match["early"] or "").lower()
            if part and hour <= 12:
                small_hours = part.endswith("night") and hour % 12 < 5
                hour = hour % 12 + 12 * (part not in ("a", "morning") and not small_hours)
            shift = _count(match["shift"] or "0") * (1 if match["past"] else -1)
            minutes = hour * 60 + _count(match["minute"] or match["spoken"] or "0") + shift
            yield Clock(time(*divmod(minutes % 1440, 60), int(match["second"] or 0)), match.span())


def layout_wanted(wording: str, declared: str | None, dated: bool) -> str | None:
    """How a parameter wants a moment spelled, for strftime. `dated`: the caller said what day it is."""
    if layout := _DECLARED.get(declared or ""):
        return layout
    day, clock = english.DATE_LAYOUT.search(wording), english.TIME_LAYOUT.search(wording)
    fields = [field.lower() for field in day.group(1, 3, 4)] if day else []
    layout = ""
    if day and len({field[0] for field in fields}) == 3:
        layout = day[2].join("%Y" if field[0] == "y" and field != "yy" else f"%{field[0]}" for field in fields)
    if clock:
        layout += ((clock[1] or " ") if layout else "") + "%H:%M" + ":%S" * bool(clock[2])
    if not layout and (example := _EXAMPLE.search(wording)):
        return _DECLARED["date-time" if example[1] else "date"]
    return layout or (_DECLARED["date"] if dated and english.DATE_WORDING.search(wording) else None)


def spelled(layout: str, days: list[Day], clocks: list[Clock], now: datetime | None) -> Iterator[tuple[str, Span]]:
    """Each moment as `layout` spells it. A time of day goes with the nearest date."""
    now = now or datetime.now()
    layout = layout.replace("%:z", now.isoformat(timespec="seconds")[19:] or "Z")
    if "%H" in layout and clocks:
        for clock in clocks:
            nearest = min((day.span for day in days), key=lambda span: abs(span[0] - clock.span[0]), default=None)
            for value in [day.value for day in days if day.span == nearest] or [now.date()]:
                yield datetime.combine(value, clock.value).strftime(layout), clock.span
    elif "%d" in layout:
        yield from ((day.value.strftime(layout), day.span) for day in days)
