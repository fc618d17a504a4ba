"""Dates, such as "10 May" or "a week from Friday", read against the present, and spelled as a parameter wants them."""

import re
from bisect import bisect_left
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import regex

from . import english
from .clocks import Clock
from .gloss import Doubt, Gloss, rule
from .languages import MONTHS, UNITS, WEEKDAYS, cldr
from .words import Span
from .zones import home_zone

_PERIOD, _WHICH = "day|workday|week|month|year", "(?P<which>this|next|last)"
_YEAR = r"(?P<year>(?:1[5-9]|2[01])\d\d) (?:year )?"
_DAYS = r"(?P<day>\d\d?) (?:th |\. |day )?(?:(?:to|-|and) (?:the |on )?(?P<day>\d\d?) (?:th |\. |day )?)?"
_NO_TIME = rf"(?!am |pm |oclock |hour |minute |% |{MONTHS})"
_DATE = rule(
    rf"""(?:(?P<edge>start|end) (?:of )?)?
    (?:(?:(?P<count>\d{{1,4}}|an?|the) )?(?P<unit>{_PERIOD}|night)[ ]
      (?P<way>from|after|before|on(?= (?:{WEEKDAYS})))[ ])?
    (?:(?:{WEEKDAYS}) (?:, )?(?:the |on )?(?=\d\d? (?:th|\.|of|{MONTHS})|\d+[-/.]\d+[-/.]|{MONTHS}))?
    (?:(?P<figures>\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|\d{{4}}[-/.]\d\d?[-/.]\d|\d\d\.\d\d?\.\d)[ ]
      |(?<=(?:on|by|to|due) )(?P<figures>\d\d? / \d\d?) (?!{UNITS}|of|/)
      |(?<=on )(?P<figures>\d\d?\.\d\d?) (?=\.)
      |(?:the )?(?:(?P<nth>[1-5]) th|(?P<nth>last|second)) (?P<weekday>{WEEKDAYS}) (?:of|in)[ ]
        (?:(?P<month>{MONTHS}) (?:{_YEAR})?|(?:the |{_WHICH} )month )
      |in (?P<weeks>\d\d?) week (?:, )?(?:on )?(?P<weekday>{WEEKDAYS})[ ]
      |(?P<weekday>{WEEKDAYS}) in (?P<weeks>\d\d?) week[ ]
      |(?P<weekday>{WEEKDAYS}) (?P<second>after next) (?!{_PERIOD})
      |(?:the )?{_DAYS}(?:of |- )?(?P<month>{MONTHS}) (?:\. )?(?:(?:of |, |- )?{_YEAR}|{_WHICH} year )?
      |(?:{_YEAR}|{_WHICH} year )?(?:of )?(?P<month>{MONTHS})[ ]
        (?:(?:\. )?(?:the )?{_DAYS}{_NO_TIME})?(?:(?:of |, |\. )?{_YEAR})?(?:(?:\( )?(?:{WEEKDAYS}) )?
      |(?:{_WHICH} (?:(?P<week>week) (?:, |on |of |at )?)?|(?P<week>week) {_WHICH} (?:on )?)?(?P<weekday>{WEEKDAYS})[ ]
        (?:(?:, |of |on |la )?(?:{_WHICH} (?P<week>week) |(?P<week>week) {_WHICH} )|{_WHICH} (?!{_PERIOD}|{WEEKDAYS}))?
      |(?P<near>yesterday|today|tomorrow|(?<=[a-z] )now)[ ]
      |(?:the |on )(?P<day>\d\d?) (?:th |\. )(?=[^a-z\d]|(?:at|to|and|for|from|in|please|instead|then|of) )
        (?:of (?:the |{_WHICH} )month |(?!of ))
      |{_WHICH} month (?:of )?(?P<day>\d\d?) (?:th|day)[ ]
      |(?:the )?(?:{_WHICH} (?P<period>week|month|year)|(?P<period>week|month|year) {_WHICH})[ ]
      |(?(edge)(?:the )?(?P<period>week|month|year) |(?!)))
    (?:(?P<edge>start|end) (?<=(?:month|year|{MONTHS}) \w+ )(?![a-z]))?
    |(?P<way>in|ago|before|last|past) (?P<count>\d{{1,4}}|an?) (?P<unit>{_PERIOD}) (?!from|after|before)
    |(?:(?P<count>\d{{1,4}}|an?|the) |(?=day ))(?P<unit>{_PERIOD}|night) (?P<way>ago|later|earlier|after|before)[ ]"""
)
_EXAMPLE = re.compile(r"\b\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?\b(?! \d\d?:)")
_DECLARED = {"date": "%Y-%m-%d", "time": "%H:%M:%S%:z", "date-time": "%Y-%m-%dT%H:%M:%S%:z"}
_STEPS = {"last": -1, "yesterday": -1, "next": 1, "tomorrow": 1}
# A date with no year is taken to lie ahead, unless it was this few days ago.
_JUST_PAST = 35


@dataclass(frozen=True)
class Day:
    value: date
    span: Span
    # Where the words name a longer period, such as "last month", its last day.
    last: date | None = None
    # "For a week from Friday" is a period only where a function takes one. Otherwise it is its last day.
    is_length: bool = False


class _TwoReadingsError(ValueError):
    pass


def _moved(day: date, count: int, unit: str) -> date:
    if unit == "workday":
        step = timedelta(1 if count > 0 else -1)
        following = (day + step * days for days in range(1, 2 * abs(count) + 3))
        return [day, *(other for other in following if other.weekday() < 5)][abs(count)]
    if unit in ("day", "night", "week"):
        return day + timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 + count * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _period(day: date, unit: str) -> tuple[date, date]:
    firsts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1), "year": date(day.year, 1, 1)}
    return firsts[unit], _moved(firsts[unit], 1, unit) - timedelta(1)


def _in_a_year(month: int, day: int, year: int | None, today: date) -> date:
    return date(year or today.year + ((today - date(today.year, month, 1)).days - day >= _JUST_PAST), month, day)


def _from_figures(written: str, locale: str | None, today: date) -> date:
    """With no locale, which is so for English, only the figures tell whether the day or the month is first."""
    figures = re.findall(r"\d+", written)
    order = cldr(locale).date_formats["short"].pattern if locale else ""
    if len(figures) == 3 and (len(figures[0]) == 4 or (order.startswith("y") and len(figures[2]) < 4)):
        figures, order = [*figures[1:], figures[0]], "Md"
    elif "." in written and not order.startswith("y"):
        order = "dM"
    elif max(int(figures[0]), int(figures[1])) > 12 or int(figures[0]) == int(figures[1]):
        order = "dM" if int(figures[0]) > 12 else "Md"
    first, second, year = (*map(int, figures), None)[:3]
    assert first is not None and second is not None
    if len(figures) == 3 and len(figures[2]) < 4:
        year = today.year + 20 - (today.year + 20 - int(figures[2])) % 100
    if not order:
        one, other = (_in_a_year(month, day, year, today) for month, day in ((second, first), (first, second)))
        raise _TwoReadingsError(f"may be {one.day} {one:%B} or {other.day} {other:%B}")
    return _in_a_year(*((second, first) if order.index("d") < order.index("M") else (first, second)), year, today)


def _anchors(gloss: Gloss, match: regex.Match[str], today: date, topic: date | None) -> list[tuple[date, date | None]]:
    """What the words name before any "two days after". `topic` is a date that the conversation is about."""
    step, days = _STEPS.get(match["which"] or match["near"], 0), [int(day) for day in match.captures("day")]
    if match["figures"]:
        language = gloss.token(match.start()).language
        return [
            (_from_figures(match["figures"], gloss.locale or (None if language == "en" else language), today), None)
        ]
    if match["nth"]:
        month = MONTHS.split("|").index(match["month"]) + 1 if match["month"] else 0
        first = (
            date(int(match["year"] or today.year + (month < today.month)), month, 1)
            if month
            else _moved(today, step, "month")
        )
        dates = [first.replace(day=day + 1) for day in range(monthrange(first.year, first.month)[1])]
        dates = [day for day in dates if day.weekday() == WEEKDAYS.split("|").index(match["weekday"])]
        return [(dates[{"last": -1, "second": 1}.get(match["nth"]) or int(match["nth"]) - 1], None)]
    if match["month"]:
        month = MONTHS.split("|").index(match["month"]) + 1
        implied = today.year + step if match["which"] else topic.year if topic else None
        year = int(match["year"]) if match["year"] else implied
        if days:
            return [(_in_a_year(month, day, year, today), None) for day in days]
        # A month alone may be the last of that name or the next.
        years = [year] if year else {today.year - (month > today.month), today.year + (month < today.month)}
        return [_period(date(year, month, 1), "month") for year in sorted(years)[-1 if match["edge"] else 0 :]]
    if match["weekday"]:
        base = today if match["which"] or match["weeks"] or match["second"] else topic or today
        ahead = WEEKDAYS.split("|").index(match["weekday"]) - base.weekday()
        if match["weeks"] or match["second"]:
            return [
                (today + timedelta(ahead + 7 * int(match["weeks"]) if match["weeks"] else (ahead % 7 or 7) + 7), None)
            ]
        if match["week"] or (match["which"] and gloss.token(match.start()).language == "zh"):
            return [(base + timedelta(ahead + 7 * step), None)]
        # "Next Friday" is the coming one to some, and that of next week to others.
        choices = {-1: [ahead % 7 - 7], 0: [ahead % 7], 1: [ahead + 7, ahead % 7 or 7]}[step]
        return [(base + timedelta(choice), None) for choice in dict.fromkeys(choices)]
    if days:
        months = step if match["which"] else int(not topic and days[0] < today.day)
        return [(_moved(today if match["which"] else topic or today, months, "month").replace(day=days[0]), None)]
    if match["period"]:
        return [_period(_moved(today, step, match["period"]), match["period"])]
    return [(today + timedelta(step), None)]


def _read(gloss: Gloss, match: regex.Match[str], today: date, topic: date | None, stated: list[date]) -> Iterator[Day]:
    span, way, before = gloss.span(match), match["way"], gloss.token(match.start() - 1)
    anchors = _anchors(gloss, match, today, topic)
    if stated and way in ("later", "earlier", "after", "before") and match[0].endswith(f"{way} "):
        anchors = [(day, None) for day in stated]
    for first, last in anchors:
        if match["edge"] and last:
            first, last = first if match["edge"] == "start" else last, None
        if way:
            count = int(match["count"]) if (match["count"] or "").isdigit() else 1
            if way == "from" and before.reading and match["count"] in ("a", "an"):  # a rate: "68k a year from May"
                count = 0
            back = way in ("before", "ago", "earlier", "last", "past")
            moved = _moved(first, -count if back else count, match["unit"])
            if way == "from" and (before.text == "for" or match["unit"] == "night" or not match["count"]):
                yield Day(first, span, moved, is_length=True)
                continue
            first, last = moved, today if way in ("last", "past") else None
        yield Day(first, span, last)


def _matches(gloss: Gloss) -> Iterator[regex.Match[str]]:
    for match in _DATE.finditer(gloss.text):
        written, before = gloss.quote(gloss.span(match)), gloss.token(match.start() - 1).text
        # Alone, "may", "mar" and "sat" are mostly other words.
        is_word = len(written) <= 3 and written.isascii() and (written.islower() or (match["month"] and before == "¶"))
        if not (is_word and before not in ("in", "on", "for", "by", "to", "since")):
            yield match


def date_spans(gloss: Gloss) -> list[Span]:
    """Of the dates that the calendar names, without any count of days before them."""
    matches = (match for match in _matches(gloss) if match["month"] or match["figures"] or match["day"])
    return [(gloss.span(match, "way" if match["way"] else 0)[0], gloss.span(match)[1]) for match in matches]


def find_days(gloss: Gloss, now: datetime | None) -> list[Day | Doubt]:
    """Dates with a year are read first: the others may lean on them, as in "3 April to 5 April 2023"."""
    today, found = (now or datetime.now()).date(), list[Day | Doubt]()
    matches, stated, places = list(_matches(gloss)), list[date](), list[int]()
    for has_year in (True, False):
        for match in (match for match in matches if bool(match["year"] or match["figures"]) == has_year):
            span = gloss.span(match)
            index = bisect_left(places, span[0])
            nearest = min(
                range(len(places))[max(index - 1, 0) : index + 1], key=lambda i: abs(places[i] - span[0]), default=None
            )
            # Told what day it is, only a date close by is taken to lend its year.
            leans = nearest is not None and (not now or (match["day"] and abs(places[nearest] - span[0]) < 25))
            try:
                days = list(_read(gloss, match, today, stated[nearest or 0] if leans else None, stated[:4]))
            except _TwoReadingsError as error:
                found.append(Doubt(f"{gloss.quote(span)} {error}", span))
            except (ValueError, OverflowError, IndexError):
                # Short figures may be a version or a code.
                if not match["figures"] or re.search(r"\b(19|20)\d\d\b|\d/", match["figures"]):
                    found.append(Doubt(f"{gloss.quote(span)} is not a date", span))
            else:
                found += days
                if has_year and days[0].value not in stated[-4:]:
                    stated.append(days[0].value)
                    places.append(span[0])
    return sorted(found, key=lambda day: day.span)


def layout_wanted(wording: str, declared: str | None, dated: bool) -> str | None:
    """How a parameter wants a moment spelled, for strftime. `dated`: the caller said what day it is."""
    if layout := _DECLARED.get(declared or ""):
        return layout
    day, clock = english.DATE_LAYOUT.search(wording), english.TIME_LAYOUT.search(wording)
    fields = [field.lower() for field in day.group(1, 3, 4) if field] if day else []
    layout = ""
    if day and len({field[0] for field in fields}) == len(fields) and (len(fields) == 3 or "mm" in fields):
        layout = day[2].join("%Y" if field[0] == "y" and field != "yy" else f"%{field[0]}" for field in fields)
    if clock:
        layout += ((clock[1] or " ") if layout else "") + "%H:%M" + (":%S" if clock[2] else "")
    if not layout and (example := _EXAMPLE.search(wording)):
        return _DECLARED["date-time" if example[1] else "date"]
    return layout or (_DECLARED["date"] if dated and english.DATE_WORDING.search(wording) else None)


def _moments(days: list[Day], clocks: list[Clock], now: datetime) -> Iterator[tuple[datetime, Span]]:
    """A time of day goes with the nearest date. With none it is today's, or tomorrow's too once it has passed."""
    by_span: dict[Span, list[date]] = {}
    for day in days:
        by_span.setdefault(day.span, []).append(day.value)
    spans = sorted(by_span)
    for clock in clocks:
        index = bisect_left(spans, clock.span)
        gaps = {
            span: max(span[0] - clock.span[1], clock.span[0] - span[1]) for span in spans[max(index - 1, 0) : index + 1]
        }
        passed = clock.value < now.time() and not clock.overnight
        dates = by_span[min(gaps, key=gaps.__getitem__)] if gaps else [now.date() + timedelta(1)] if passed else []
        for value in [clock.day] if clock.day else dates if gaps else [*dates, now.date()]:
            with suppress(OverflowError):
                yield datetime.combine(value + timedelta(clock.overnight), clock.value, clock.zone), clock.span


def spelled(
    layout: str, days: list[Day], clocks: list[Clock], now: datetime | None, in_utc: bool = False
) -> Iterator[tuple[str, Span]]:
    """Each moment as `layout` spells it, where "%:z" is the offset of the zone that is named, or else of the user's."""
    now = now or datetime.now()
    if "%H" in layout and clocks:
        moments = list(_moments(days, clocks, now))
    else:
        moments = [(datetime.combine(day.value, time()), day.span) for day in days if "%m" in layout]
    for moment, span in moments:
        with suppress(ValueError, OverflowError, OSError):  # too far from the present for the machine's zone
            if "%:z" in layout or (in_utc and "%H" in layout):
                zone = moment.tzinfo or home_zone(now)
                moment = moment.replace(tzinfo=zone) if zone else moment.astimezone()
                moment = moment.astimezone(UTC) if in_utc else moment
            offset = moment.isoformat(timespec="seconds")[19:25].replace("+00:00", "Z")
            yield moment.strftime(layout.replace("%:z", offset)), span
