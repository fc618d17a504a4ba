"""The dates and times that a request offers. It is Tuesday 10 March 2026, at ten."""

import random
import time
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_date, format_time
from offers import after_call, asked, offered, reason

from gramcall.candidates.values import values_for, why_none
from gramcall.mentions.languages import LANGUAGES

DATE, MOMENT = {"type": "string", "format": "date"}, {"type": "string", "format": "date-time"}
CLOCK = {"type": "string", "description": "As HH:MM"}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("tomorrow or on Friday", "03-11 03-13"),
        ("the day after tomorrow, or in three days", "03-12 03-13"),
        ("the 8th, the 12th, or Monday next week", "04-08 03-12 03-16"),
        ("two weeks from Thursday", "03-26"),
        ("a week on Saturday", "03-21"),
        ("three days before 2 June", "05-30"),
        ("the end of next month", "04-30"),
        ("the last day of April", "04-30"),
        ("the first of next month", "04-01"),
        ("the first Monday of April, or the last Friday of this month", "04-06 03-27"),
        ("in 2 weeks on Monday, or the Friday after next", "03-23 03-20"),
        ("in 4 business days", "03-16"),
        ("for a week from Thursday", "03-19"),
        ("Sept. 9", "09-09"),
        ("this afternoon", "03-10"),
        ("last Friday, or 3 days ago", "03-06 03-07"),
        ("Friday, March 20th", "03-20"),
        ("4 to 9 May", "05-04 05-09"),
        ("on 30/11/26 or 12-25-2026 or 3.4.2026", "11-30 12-25 04-03"),
        ("May I have the 2nd floor, where I sat? Version 10.1.2.2020", ""),
        ("para el 5 de mayo o pasado mañana", "05-05 03-12"),
        ("bitte am 3. Oktober oder übermorgen", "10-03 03-12"),
        ("pour le 1er août ou vendredi", "08-01 03-13"),
        ("para amanhã", "03-11"),
        ("tra due giorni", "03-12"),
        ("volgende week dinsdag", "03-17"),
        ("через неделю или 7 ноября", "03-17 11-07"),
        ("下周五或者五月三号", "03-20 05-03"),
        ("来週の月曜日か3日後", "03-16 03-13"),
        ("다음 주 수요일이나 4월 2일에", "03-18 04-02"),
    ],
)
def test_days(text, wanted):
    assert offered(text, DATE) == [f"2026-{day}" for day in wanted.split()]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("12:15 am or 12:15 pm", "00:15 12:15"),
        ("quarter to 5 in the evening", "16:45"),
        ("half past seven", "07:30 19:30"),
        ("at 07:30", "07:30"),
        ("a table for 4 at noon", "12:00"),
        ("tonight at 8", "20:00"),
        ("from 2 to 4pm", "14:00 16:00"),
        ("9-5pm", "09:00 17:00"),
        ("in 90 minutes", "11:30"),
        ("um halb acht abends", "19:30"),
        ("a las seis menos cuarto de la tarde", "17:45"),
        ("demain à 18h05", "18:05"),
        ("в 9 часов вечера", "21:00"),
        ("下午三点半", "15:30"),
        ("午後4時10分に", "16:10"),
        ("오전 열 시 반에", "10:30"),
    ],
)
def test_times(text, wanted):
    assert offered(text, CLOCK) == wanted.split()


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("tomorrow at 9am PST", "03-11T09:00:00-08:00"),
        ("tomorrow at 9am Pacific time", "03-11T09:00:00-07:00"),
        ("tomorrow at 9am Tokyo time", "03-11T09:00:00+09:00"),
        ("tomorrow at 09:00 (Europe/Lisbon)", "03-11T09:00:00Z"),
        ("tomorrow at 18:00 GMT+5:30", "03-11T18:00:00+05:30"),
        ("at 2026-05-01T06:15:20-03:00", "05-01T06:15:20-03:00"),
        ("tomorrow 09:00-11:30 UTC", "03-11T09:00:00Z 03-11T11:30:00Z"),
        ("tonight at midnight", "03-11T00:00:00+01:00"),
        ("tonight at 2 am", "03-11T02:00:00+01:00"),
        ("Friday 22:00-03:00", "03-13T22:00:00+01:00 03-14T03:00:00+01:00"),
        ("Friday, an hour before midnight", "03-13T23:00:00+01:00"),
        ("tomorrow at 3pm in London", "03-11T15:00:00Z"),
        ("start right now", "03-10T10:00:00+01:00"),
        ("for 2 nights", ""),
        ("in 20 hours", "03-11T06:00:00+01:00"),
        ("tomorrow", ""),
    ],
)
def test_moments_and_zones(text, wanted):
    assert offered(text, MOMENT) == [f"2026-{moment}" for moment in wanted.split()]


@pytest.fixture
def in_berlin(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("the machine's zone cannot be set here")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "now", ["2026-03-10T10:00", "2026-03-10T10:00+01:00", datetime(2026, 3, 10, tzinfo=ZoneInfo("Europe/Paris"))]
)
def test_the_offset_is_that_of_the_day_meant(in_berlin, now):
    assert offered("on 1 July at 9am", MOMENT, now=now) == ["2026-07-01T09:00:00+02:00"]


@pytest.mark.parametrize(
    ("description", "wanted"),
    [
        ("As MM/DD/YYYY.", "07/04/2031"),
        ("As dd.mm.yy", "04.07.31"),
        ("YYYY-MM", "2031-07"),
        ("As YYYY-MM-DD HH:MM.", "2031-07-04 14:30"),
        ("Such as 2020-01-31.", "2031-07-04"),
        ("In UTC, such as '2020-01-31T08:00:00Z'.", "2031-07-04T13:30:00Z"),
    ],
)
def test_the_layout_is_the_one_that_a_description_states(description, wanted):
    assert offered("on 4 July 2031 at 2:30 pm", {"type": "string", "description": description}) == [wanted]


def test_timestamps_and_durations():
    assert offered("on 2 January 1970 at 00:00 UTC", {"type": "integer", "description": "Unix time"}) == [86400]
    assert offered("an hour and a half, or 2 days", {"type": "string", "format": "duration"}) == ["PT1H30M", "P2D"]


def test_a_period_gives_the_ends_of_a_range():
    found = [offered("for last month", DATE, name) for name in ("from_date", "to_date", "date")]
    assert found == [["2026-02-01"], ["2026-02-28"], []]


def test_a_length_from_a_day_gives_both_ends():
    found = [offered("for 3 nights from 5 May", DATE, name) for name in ("start", "check_out")]
    assert found == [["2026-05-05"], ["2026-05-08"]]


def test_a_date_leans_on_another():
    assert offered("April 3rd to April 5th 2023", DATE) == ["2023-04-03", "2023-04-05"]
    assert offered("two days later", DATE, history=after_call(value="2026-06-01"))[0] == "2026-06-03"


@pytest.mark.parametrize(
    ("text", "schema", "why"),
    [
        ("from 2026-04-02 to 2026-04-31", DATE, "2026-04-31 is not a date"),
        ("on February 29, 2027", DATE, "February 29, 2027 is not a date"),
        ("tomorrow at 24:30", MOMENT, "24:30 is not a time of day"),
        ("at 3pm Atlantis time", MOMENT, "Atlantis time is not a known time zone"),
        ("at 9:75", CLOCK, "9:75 is not a time of day"),
        ("on 03/04/2027", DATE, "03/04/2027 may be 3 April or 4 March"),
    ],
)
def test_what_is_impossible_or_open_is_asked_about(text, schema, why):
    assert reason(text, schema) == why


def test_the_locale_or_the_language_orders_figures():
    assert offered("03/04/2027", DATE, locale="en_US") == ["2027-03-04"]
    assert offered("03/04/2027", DATE, locale="en_GB") == offered("pour le 03/04/2027", DATE) == ["2027-04-03"]


def test_a_corrected_date_is_no_obstacle():
    assert offered("on 31 June, sorry, 30 June", DATE) == ["2026-06-30"]


def test_no_date_is_worked_out_for_other_parameters():
    parameter, candidates = asked("3 seats tomorrow at 5pm", "integer")
    assert [candidate.value for candidate in candidates.offered(parameter)] == [3]
    assert not {"dates", "times"} & set(vars(candidates.mentions))


@pytest.mark.parametrize("locale", [*LANGUAGES, "en_GB"])
def test_what_babel_writes_is_read_back(locale):
    chance = random.Random(locale)
    for _ in range(30):
        day = date(2000, 1, 1) + timedelta(chance.randrange(14000))
        for length in ("short", "medium", "long", "full"):
            text = format_date(day, length, locale=locale)
            assert offered(text, DATE, locale=locale) == [day.isoformat()], text
        assert offered(format_date(day, "full", locale=locale), DATE) == [day.isoformat()]
        clock = datetime(2026, 1, 1, chance.randrange(24), chance.randrange(60))
        for length in ("short", "medium"):
            text = format_time(clock, length, locale=locale)
            assert offered(text, CLOCK, locale=locale) == [f"{clock:%H:%M}"], text


def test_any_text_is_read():
    chance = random.Random(0)
    pieces = (
        "0 1 12 31 99 9999 1e99 1.250 0001-01-01 9999-12-31 23:59 half quarter to past and of in at the - ( ) / : ."
    )
    pieces += " may friday last end week years ago hours pm midnight UTC+19 million point oh more ٣ ² 万 点 halb 시 [ ]"
    schemas = [
        (MOMENT, "since"),
        (DATE, "end"),
        ("integer", "minutes"),
        ({"type": "string", "format": "duration"}, "x"),
    ]
    for _ in range(500):
        text = chance.choice([" ", " ", ""]).join(chance.choices(pieces.split(), k=8))
        parameter, candidates = asked(text, *chance.choice(schemas))
        why_none(parameter, candidates.mentions)
        for candidate in values_for(parameter, candidates.mentions):
            assert 0 <= candidate.span[0] < candidate.span[1] <= len(text), text
