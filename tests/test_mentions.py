"""The values picked out of a request, with no model."""

import random
from datetime import datetime

import pytest

from gramcall.conversation import Request
from gramcall.mentions.mentions import Mentions
from gramcall.mentions.texts import clauses, narrowed
from gramcall.mentions.words import is_foreign

TUESDAY = datetime(2026, 3, 10, 9)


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


def test_corrections():
    mentions = Mentions(Request("Book for 4, no wait 5, in Japan and not Peru"))
    assert [mentions.is_withdrawn(mentions.places(v)[0]) for v in (4, 5, "Japan", "Peru")] == [True, False, False, True]


def test_a_long_context_is_narrowed():
    kept = narrowed("\n".join([*(f"lamp {n}" for n in range(300)), "the kettle"]), "boil the kettle", 120)
    assert kept.endswith("the kettle")
    assert len(kept) <= 120


def test_other_languages():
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
