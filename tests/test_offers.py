"""The values picked out of a request, with no model."""

from datetime import datetime

import pytest
from support import function

from gramcall import Catalog
from gramcall.calling.dates import date_spellings, find_moments, wants_date
from gramcall.calling.evidence import is_given, respelled
from gramcall.calling.offers import Offers


@pytest.mark.parametrize(
    ("text", "kind", "wanted"),
    [
        ("from -7.50 to 1e3", "number", ["-7.50", "1e3"]),
        ("pages 3-5", "number", ["3", "5"]),
        ("pay $1,250,000", "number", ["1250000"]),
        ("twenty-one or negative twelve", "number", ["21", "-12"]),
        ("cut by 15%", "number", ["15", "0.15"]),
        ("id 123456789012345678901234567890", "number", ["123456789012345678901234567890"]),
        ("swap ' a b ' for \"it's\"", "quoted", [" a b ", "it's"]),
        ("don't touch Ann's", "quoted", []),
        (r"mail C:\new\t.txt to a@b.org.", "code", [r"C:\new\t.txt", "a@b.org"]),
    ],
)
def test_offers(text, kind, wanted):
    assert [offer.text for offer in Offers(text).of_kind(kind)] == wanted


@pytest.mark.parametrize(
    ("text", "written", "wanted"),
    [
        ("add -4", 4, -4),
        ("greet mcDonald", "McDonald", "mcDonald"),
        ("trim ' x '", "x", " x "),
        ("4 or -4", 4, 4),
        ("low on towels", " towels", "towels"),
        ("find ' cat' in 'a cat'", " cat", " cat"),
        ("rain in Oslo", "Oslofjord", "Oslo"),
    ],
)
def test_what_copying_changed_is_put_back(text, written, wanted):
    offers = Offers(text)
    assert respelled(written, offers, offers.all) == wanted


def test_an_invented_value_is_not_given():
    offers = Offers("Book a table in Japan for 4")
    assert [is_given(value, offers) for value in (4, "JPN", 2, "Trattoria")] == [True, True, False, False]


@pytest.mark.parametrize(
    ("phrase", "day"),
    [("tomorrow", "2026-03-11"), ("on Friday", "2026-03-13"), ("the day after tomorrow", "2026-03-12")],
)
def test_dates_are_read_against_now(phrase, day):
    assert [str(m.when.date()) for m in find_moments(f"Book it {phrase}", datetime(2026, 3, 10, 9))] == [day]


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("from April 4th, 2023 to May 1, 2023", ["2023-04-04", "2023-05-01"]),
        ("April 3rd to April 5th 2023", ["2023-04-03", "2023-04-05"]),
        ("on 2023.10.2, or 2023-02-31", ["2023-10-02"]),
        ("last Friday's match of the 2018 cup, in March 2018", []),
    ],
)
def test_a_date_with_its_year_needs_no_clock(text, days):
    assert [str(moment.when.date()) for moment in find_moments(text, None)] == days


def test_the_spaces_inside_guillemets_are_punctuation():
    assert [offer.text for offer in Offers("objet « Facture » ou «Devis»").of_kind("quoted")] == ["Facture", "Devis"]


def test_the_end_of_a_contraction_is_no_value():
    assert not is_given(["S", "M"], Offers("Here's what I'm after"))


@pytest.mark.parametrize(
    ("description", "text", "spellings"),
    [
        ("As YYYY-MM-DD.", "on 4 July 2031", ["2031-07-04"]),
        ("As MM/DD/YYYY.", "on 4 July 2031", ["07/04/2031"]),
        ("As dd.mm.yy", "on 2031-07-04", ["04.07.31"]),
        ("As day-month-year.", "tomorrow", ["11-03-2026"]),
        ("As DD/MM/YYYY.", "on 04/07/2031 at 5pm", []),
        ("As YYYY-MM-DD HH:MM.", "tomorrow", None),
        ("As YYYY-MM-DDTHH:MM.", "tomorrow", None),
    ],
)
def test_a_date_is_offered_in_the_layout_that_its_description_states(description, text, spellings):
    (member,) = Catalog([function("f", when={"type": "string", "description": description})])["f"].compiled.members
    moments = find_moments(text, datetime(2026, 3, 10, 9))
    assert (date_spellings(member, moments) if wants_date(member, dated=False) else None) == spellings
