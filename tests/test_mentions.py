"""The values picked out of a request, with no model."""

import random
from datetime import datetime

import pytest
from support import function

from gramcall import Catalog
from gramcall.arguments.evidence import support
from gramcall.arguments.glossing import glossed
from gramcall.arguments.options import listed_options, parameters_of
from gramcall.calling.shortlisting import _wording
from gramcall.conversation import Request
from gramcall.mentions.mentions import Mentions
from gramcall.mentions.texts import clauses, narrowed, own_words
from gramcall.mentions.words import is_foreign
from gramcall.retrieval.retriever import Query

TUESDAY = datetime(2026, 3, 10, 9)


def options(text, schema, name="value", now=TUESDAY, **others):
    parameter = parameters_of(Catalog([function("f", **{name: schema}, **others)])["f"])[0]
    return listed_options(parameter, Mentions(Request(text, now=now)))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("from -7.50 to 1e3", [-7.5, 7.5, 1000]),
        ("pages 3-5", [3, 5]),
        ("twenty-one or negative twelve", [21, -12, 12]),
        ("cut by 15%", [15, 0.15]),
        ("2 million", [2, 2_000_000]),
        ("thirty and a half", [30, 30.5]),
        ("a nine-day pass", [9]),
        ("auf fünfzig", [50]),
        ("id 123456789012345678901234567891", [123456789012345678901234567891]),
    ],
)
def test_numbers(text, wanted):
    assert [option.value for option in options(text, "number")] == wanted


@pytest.mark.parametrize(
    ("text", "name", "schema", "wanted"),
    [
        ("for ten minutes", "seconds", "integer", 600),
        ("1 hour and 20 minutes", "minutes", "integer", 80),
        ("two hours and a half", "minutes", "integer", 150),
        ("half an hour", "length", {"type": "integer", "description": "How long, in minutes"}, 30),
        ("450 grams", "mass_kg", "number", 0.45),
        ("18,5 degrees", "warmth", "number", 18.5),
        ("as high as the maximum", "level", {"type": "integer", "maximum": 255}, 255),
        ("to the minimum", "level", {"type": "integer", "description": "From 1 to 9"}, 1),
    ],
)
def test_implied_numbers(text, name, schema, wanted):
    assert wanted in [option.value for option in options(text, schema, name)]


def test_what_a_neighbour_takes_is_not_converted():
    assert [option.value for option in options("2 hours", "integer", "minutes", hours="integer")] == [2]


@pytest.mark.parametrize(
    ("text", "kind", "wanted"),
    [
        ("swap ' a b ' for \"it's\"", "quoted", [" a b ", "it's"]),
        ("don't touch Ann's", "quoted", []),
        ("objet « Facture » ou «Devis»", "quoted", ["Facture", "Devis"]),
        (r"mail C:\new\t.txt to a@b.org.", "code", [r"C:\new\t.txt", "a@b.org"]),
        ("print this: one, two", "tail", ["one, two"]),
        ("join with commas", "symbol", [","]),
    ],
)
def test_marked_text(text, kind, wanted):
    assert [marked.text for marked in Mentions(Request(text)).marked if marked.kind == kind] == wanted


@pytest.mark.parametrize(
    ("description", "text", "wanted"),
    [
        ("The day", "tomorrow or on Friday", ["2026-03-11", "2026-03-13"]),
        ("The day", "the day after tomorrow, or in three days", ["2026-03-12", "2026-03-13"]),
        ("The day", "the 8th, the 12th, or Monday next week", ["2026-04-08", "2026-03-12", "2026-03-16"]),
        ("As MM/DD/YYYY.", "on 4 July 2031", ["07/04/2031"]),
        ("As dd.mm.yy", "on 2031-07-04", ["04.07.31"]),
        ("As YYYY-MM-DD HH:MM.", "tomorrow at 5pm", ["2026-03-11 17:00"]),
        ("As HH:MM", "half past seven, or quarter to 5 in the evening", ["07:30", "16:45"]),
        ("As YYYY-MM-DD HH:MM:SS", "at 2031-07-04 06:15:20", ["2031-07-04 06:15:20"]),
        ("Such as 2020-01-31.", "on 4 July 2031", ["2031-07-04"]),
        ("Such as '2020-01-31T08:00:00Z'.", "on 4 July 2031 at 2:30 pm", ["2031-07-04T14:30:00Z"]),
        ("Such as '2020-01-31 08:00'.", "on 4 July 2031 at 2:30 pm", []),
        ("As HH:MM", "a table for 4 at noon", ["12:00"]),
    ],
)
def test_moments_take_the_layout_that_a_description_states(description, text, wanted):
    found = options(text, {"type": "string", "description": description})
    assert [option.value for option in found if option.kind == "moment"] == wanted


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
    assert [str(day.value) for day in Mentions(Request(text)).days] == days


@pytest.mark.parametrize(
    ("written", "days"),
    [
        ("25/12/2027", ["2027-12-25"]),
        ("12-25-2027", ["2027-12-25"]),
        ("3.4.2027", ["2027-04-03"]),
        ("04/04/2027", ["2027-04-04"]),
        ("03/04/2027", ["2027-04-03", "2027-03-04"]),
    ],
)
def test_a_time_goes_with_each_reading_of_a_date_in_figures(written, days):
    text = f"Book it on {written} at 16:30."
    offered = options(text, {"type": "string", "description": "As YYYY-MM-DD HH:MM."})
    assert [option.value for option in offered if option.kind == "moment"] == [f"{day} 16:30" for day in days]
    (message,) = glossed(Mentions(Request(text)), offered)
    assert (message.content == text) == (len(days) > 1)


@pytest.mark.parametrize("text", ["Version 10.1.2.2020", "On 31/31/2027", "Part 1-2-20271"])
def test_other_figures_are_no_date(text):
    assert Mentions(Request(text)).days == []


def test_what_was_worked_out_follows_the_words():
    text = "Book it tomorrow"
    (message,) = glossed(Mentions(Request(text, now=TUESDAY)), options(text, {"type": "string", "format": "date"}))
    assert message.content == "Book it tomorrow (2026-03-11)"


def test_a_word_that_stands_in_the_text_was_not_spoilt():
    mentions = Mentions(Request("Find the Göteborgs harbour"))
    assert [bool(mentions.accented(value)) for value in ("Goteborgs", "Göteborg")] == [True, False]


def test_support_and_corrections():
    mentions = Mentions(Request("Book for 4, no wait 5, in Japan and not Peru"))
    assert [support(value, mentions) for value in (4, "japan", 2, "Trattoria")] == [1, 1, 0, 0]
    assert [mentions.is_withdrawn(mentions.places(v)[0]) for v in (4, 5, "Japan", "Peru")] == [True, False, False, True]


@pytest.mark.parametrize(
    ("text", "forbidden", "asked_about"),
    [
        ("Delete it", False, False),
        ("Please don't delete it", True, False),
        ("Don't forget to delete it", False, False),
        ("What happens if I delete it?", False, True),
    ],
)
def test_what_is_only_spoken_of(text, forbidden, asked_about):
    signals = _wording(Catalog([function("delete_file")])["delete_file"], Query(text))
    assert (signals["forbidden"], signals["only_asked_about"]) == (forbidden, asked_about)


def test_context_is_read_as_lists_and_narrowed():
    mentions = Mentions(Request("Hi", "Rooms: Hall, Guest Room. Owner: Ada"))
    items = {mentions.text[slice(*span)]: label for span, label in mentions.items.items()}
    assert items == {"Hall": "Rooms", "Guest Room": "Rooms", "Ada": "Owner"}
    kept = narrowed("\n".join([*(f"lamp {n}" for n in range(300)), "the kettle"]), "boil the kettle", 120)
    assert kept.endswith("the kettle")
    assert len(kept) <= 120


def test_quoted_mail_and_other_languages():
    assert [own_words(text) for text in ("Yes.\n> Old", "> Old")] == ["Yes.", "> Old"]
    assert [is_foreign(t, {"light"}.__contains__) for t in ("the light in Kraków", "mach das Licht aus")] == [
        False,
        True,
    ]


def test_any_text_is_read_and_its_places_are_true():
    chance = random.Random(0)
    pieces = [*"'\"“”[]{},.:\n-%", " ", " ", "12", "1e999", "31st", "of May", "at 7", "half past ", "and ", "é", "東"]
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=12))
        mentions = Mentions(Request(text, now=TUESDAY))
        assert "".join(clauses(text)) == text
        assert all(text[slice(*m.span)] == m.text for m in mentions.marked if m.kind in ("quoted", "code"))
        found = (*mentions.numbers, *mentions.days, *mentions.clocks)
        assert all(0 <= one.span[0] < one.span[1] <= len(text) for one in found)


def test_a_point_is_no_length():
    assert Mentions(Request("the field at a point")).measures == []
