"""Times of day, such as "half past six", "3pm EST" or "in 2 hours"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo

import regex

from .gloss import Doubt, Gloss, rule
from .languages import MONTHS, UNITS
from .units import Measure
from .words import Span
from .zones import home_zone, zone_at

_HALVES = "am|pm|atnight"
_MINUTES_BEFORE = r"""(?:(?P<shift>half|quarter|\d\d?) (?:minute )?(?P<way>past|after|before|to(?! \d+[:.])) (?:at )?
    |(?P<way>before) (?P<shift>quarter|\d\d?) (?:minute )?(?=\d))"""
_HOUR = r"""(?:(?P<halfto>halfto) (?:- )?|(?P<shift>half) (?=\d))?
    (?:(?P<named>noon|midnight)|(?P<hour>\d\d?)(?:(?P<mark>[:.])(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?)?)[ ]
    (?(halfto)(?:th )?)(?:(?P<sharp>oclock) |(?P<unit>hour) )?"""
_MINUTES_AFTER = rf"""(?:(?(minute)(?!))(?:(?P<join>and|minus) )?
    (?P<extra>half|quarter|0 \d|\d\d|(?(join)\d|\d(?= minute))) (?:minute |oclock )?(?!{MONTHS}|th ))"""
_HALF_OF_DAY = rf"""(?:(?P<half>{_HALVES})[ ]
    |(?=(?:-|to|and) (?P<until>\d\d?)(?:[:.]\d\d)? (?:(?P<their>{_HALVES})|oclock) ))?"""
_CLOCK = rule(f"{_MINUTES_BEFORE}?{_HOUR}{_MINUTES_AFTER}?{_HALF_OF_DAY}")
# It has the same groups, but takes no minutes in words.
_BARE_HOUR = rule(f"{_MINUTES_BEFORE}{{0}}{_HOUR}{_MINUTES_AFTER}{{0}}{_HALF_OF_DAY}")
_PARTS = {"am": "am", "morning": "am", "pm": "pm", "evening": "pm", "atnight": "night", "night": "night"}
_MINUTES = {"half": 30, "quarter": 15}
_LEADS = ("at", "by", "to", "from", "for", "before", "after", "since", "today", "tomorrow")
_NO_HOUR = frozenset(f"{UNITS}|{MONTHS}|th|%|/|piece".split("|"))


@dataclass(frozen=True)
class Clock:
    value: time
    span: Span
    zone: tzinfo | None = None
    # Where the words say the day too: "in 2 hours".
    day: date | None = None
    # How many midnights lie between it and the day that is named. For "tonight at 1", one.
    overnight: int = 0


def _matches(gloss: Gloss) -> Iterator[tuple[regex.Match[str], bool]]:
    """What may be a time, and whether it can be nothing else."""
    place = 0
    while match := _CLOCK.search(gloss.text, place):
        before, after = gloss.token(match.start() - 1), gloss.token(match.end())
        spoken = gloss.token(match.start()).reading != "written" or "minute" in match[0]
        is_range = match["way"] == "to" and not (
            spoken and match["shift"] in ("quarter", "5", "10", "20", "25") and before.text != "from"
        )
        is_list = match["join"] == "and" and match["extra"].isdigit() and gloss.token(match.start()).language == "en"
        if is_range or is_list:  # "9 to 5", "between 2 and 4": each is an hour of its own
            match = _BARE_HOUR.match(gloss.text, match.start()) or match
            after = gloss.token(match.end())
        marked = any(match[name] for name in ("named", "sharp", "half", "halfto", "until")) or match["mark"] == ":"
        marked |= match["way"] == "past" or (match["shift"] == "quarter" and bool(match["way"]))
        is_french = match["unit"] and "h" in gloss.quote(gloss.span(match, "unit")).split() and before.text != "in"
        is_led = before.text in _LEADS and after.text not in _NO_HOUR and int(match["hour"] or 0) < 24
        # "At 5" is a time. "For 5" is one only if no noun follows.
        ends = not after.text.isalpha() or after.text in ("to", "and", "on", "today", "tomorrow", "please")
        is_led = is_led and (before.text == "at" or (ends and not match["unit"]))
        if marked or is_led or (is_french and int(match["hour"] or 0) < 24) or (match["way"] and spoken):
            yield match, marked
        place = match.end()


def time_spans(gloss: Gloss) -> list[Span]:
    return [gloss.span(match) for match, is_sure in _matches(gloss) if is_sure]


def _minutes(word: str | None) -> int:
    return _MINUTES.get(word or "") or int((word or "0").replace(" ", ""))


def _read(gloss: Gloss, match: regex.Match[str], nearby: list[str]) -> list[Clock]:
    """`nearby` has the parts of the day that the words around it name."""
    span, language = gloss.span(match), gloss.token(match.start()).language
    hour = int(match["hour"] or (12 if match["named"] == "noon" else 24))
    minute, second = int(match["minute"] or 0) or _minutes(match["extra"]), int(match["second"] or 0)
    if hour * 60 + minute > 1440 or max(minute, second) > 59 or (match["half"] == "am" and hour > 12):
        raise ValueError(f"{gloss.quote(span)} is not a time of day")
    part = _PARTS.get(match["half"]) or next(iter(nearby), None)
    if match["their"]:  # "2 to 4pm", but "9 to 5pm"
        part = _PARTS[match["their"]] if hour % 12 <= int(match["until"]) % 12 else "am"
    if match["named"] or not 0 < hour <= 12:
        hours = [hour]
    elif part:
        is_early = part == "am" or (part == "night" and hour % 12 < 5)
        hours = [12 if match["halfto"] and hour == 12 and part == "am" else hour % 12 + (0 if is_early else 12)]
    else:
        is_plain = hour == 12 or match["hour"].startswith("0") or (match["mark"] and (hour > 9 or language != "en"))
        hours = [hour] if is_plain else [hour + 12, hour] if hour < 7 else [hour, hour + 12]
    shift = -minute if match["join"] == "minus" else minute
    shift += _minutes(match["shift"]) * (-1 if match["way"] in ("to", "before") else 1) - (30 if match["halfto"] else 0)
    totals = [hour * 60 + shift for hour in hours]
    at_night = "night" in (part, *nearby)
    return [
        Clock(time(*divmod(total % 1440, 60), second), span, overnight=total >= 1440 or (at_night and 0 <= total < 300))
        for total in totals
    ]


def _stated(gloss: Gloss) -> list[Clock | Doubt]:
    found, doubts = list[list[Clock]](), list[Doubt]()
    read_to = place = 0
    for match, _ in _matches(gloss):
        start, end = gloss.span(match)
        if start < read_to:  # an offset from UTC
            continue
        before = gloss.text[max(place, match.start() - 60) : match.start()].rpartition("¶")[2].split()[-4:]
        after = re.split("[¶0-9]", gloss.text[match.end() : match.end() + 40])[0].split()[:2]
        nearby = [_PARTS[word] for word in (*reversed(before), *after) if word in _PARTS]
        try:
            zone, read_to = zone_at(gloss.source, end, gloss.token(match.start()).language, bool(match["second"]))
            clocks = [replace(clock, zone=zone, span=(start, read_to)) for clock in _read(gloss, match, nearby)]
        except ValueError as error:
            doubts.append(Doubt(str(error), (start, end)))
            clocks = []
        if clocks and found and gloss.text[place : match.start()] in ("- ", "to ", "and "):
            # The ends of a range share their zone, and it may run past midnight.
            found[-1] = [replace(clock, zone=clock.zone or zone) for clock in found[-1]]
            if max(clock.value for clock in clocks) < min((clock.value for clock in found[-1]), default=time()):
                clocks = [replace(clock, overnight=1) for clock in clocks]
        found.append(clocks)
        place = match.end()
    return [*(clock for clocks in found for clock in clocks), *doubts]


def find_clocks(gloss: Gloss, measures: Sequence[Measure], now: datetime | None) -> list[Clock | Doubt]:
    found, present = _stated(gloss), (now or datetime.now()).replace(microsecond=0)
    stated = [clock for clock in found if isinstance(clock, Clock)]
    starts = {clock.span[0]: index for index, clock in reversed(list(enumerate(stated)))}
    for measure in measures:
        before, after = gloss.token(measure.place[0] - 1).text, gloss.token(measure.place[1]).text
        seconds = measure.to("second") if measure.parts[-1][1] in ("second", "minute", "hour") else []
        back = before in ("ago", "before", "last", "past") or after in ("ago", "earlier")
        if not seconds or abs(seconds[0]) > 1e9:
            continue
        if after in ("before", "after") and (start := gloss.token(measure.place[1] + len(after) + 1).span[0]) in starts:
            step = timedelta(seconds=seconds[0] if after == "after" else -seconds[0])  # "an hour before 5pm"
            for index in (i for i in range(starts[start], len(stated))[:2] if stated[i].span[0] == start):
                moment = datetime.combine(present, stated[index].value) + step
                days = stated[index].overnight + (moment.date() - present.date()).days
                found[index] = replace(stated[index], value=moment.time(), overnight=days)
        if not (back or before == "in" or after == "later"):
            continue
        step = timedelta(seconds=-seconds[0] if back else seconds[0])
        if after in ("later", "earlier") and stated:
            moved = (datetime.combine(present, clock.value) + step for clock in stated[:4])
            found += [Clock(moment.time(), measure.span, stated[0].zone) for moment in moved]
        else:
            moment = (present.astimezone(UTC) + step).astimezone(home_zone(present))
            found.append(Clock(moment.time(), measure.span, moment.tzinfo, moment.date()))
    if not found and (now_at := gloss.text.find(" now ")) >= 0:
        return [Clock(present.time(), gloss.token(now_at + 1).span, present.tzinfo, present.date())]
    return found
