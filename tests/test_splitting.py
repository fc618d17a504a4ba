"""Whether a text is one request or several. Each clause's decision is given, so that the rules alone are tested."""

import pytest
from support import function

from gramcall import Catalog
from gramcall.arguments.draft import Draft
from gramcall.calling.splitting import Rated, apart, as_one
from gramcall.conversation import Request
from gramcall.strategies.native import _takes_new_words
from gramcall.strategies.strategy import Candidate, Options, Proposal

TEXT = {"type": "string", "optional": True}
CATALOG = Catalog([function(name, f"To {name}.", who=TEXT, where=TEXT) for name in ("ring", "visit")])


def rated(text, *calls, asked=0.95, confidence=0.9):
    drafts = [Draft(CATALOG[name], arguments, used=list(arguments.values())) for name, arguments in calls]
    candidates = [Candidate(offered, 0.5, {}, 0.5) for offered in CATALOG]
    return Rated(Proposal(Request(text), Options(multi=True), None, candidates, drafts), asked, confidence)


def finish(step, start, *decisions):
    def decide(request, _):
        yield from ()
        return next(decision for decision in decisions if decision.proposal.request.text == request.text)

    with pytest.raises(StopIteration) as stop:
        next(step(start, decide))
    return stop.value.value


RING_ANA = rated("Ring up Ana", ("ring", {"who": "Ana"}))


@pytest.mark.parametrize(
    ("text", "second", "is_split"),
    [
        ("Ring up Ana and go see Bo", rated("go see Bo", ("visit", {"who": "Bo"})), True),
        ("Ring up Ana. Also, ring up Bo.", rated("ring up Bo", ("ring", {"who": "Bo"})), True),
        ("Ring up Ana. She is in Graz", rated("She is in Graz", ("ring", {"where": "Graz"})), False),
        ("Ring up Ana and Bo in Graz", rated("Bo in Graz", ("ring", {"who": "Bo", "where": "Graz"})), False),
        ("Ring up Ana. I miss Graz", rated("I miss Graz", ("visit", {"where": "Graz"}), asked=0.6), False),
        ("Ring up Ana. Many thanks", rated("Many thanks"), False),
    ],
)
def test_clauses_are_decided_apart_only_if_each_stands_alone(text, second, is_split):
    result = finish(apart, rated(text).proposal, RING_ANA, second)
    assert bool(result) == is_split
    if is_split:
        assert result.proposal.drafts == RING_ANA.proposal.drafts + second.proposal.drafts
        assert result.confidence == pytest.approx(0.81)


@pytest.mark.parametrize(
    ("arguments", "confidence", "is_one"),
    [
        ({"who": "Ana", "where": "Graz"}, 0.8, True),
        ({"who": "Ana", "where": "Graz"}, 0.3, False),
        ({"who": "Ana"}, 0.8, False),
    ],
)
def test_two_calls_give_way_to_a_surer_one_with_all_their_values(arguments, confidence, is_one):
    text = "I am off to Graz. Let me visit Ana"
    several = rated(text, ("ring", {"where": "Graz"}), ("visit", {"who": "Ana"}), confidence=0.5)
    one = rated(text, ("visit", arguments), confidence=confidence)
    assert finish(as_one, several, one).proposal.drafts == (one if is_one else several).proposal.drafts


def test_two_calls_that_share_a_value_stay_two():
    text = "Ring up Ana and then visit her"
    several = rated(text, ("ring", {"who": "Ana"}), ("visit", {"who": "Ana"}), confidence=0.5)
    assert finish(as_one, several, rated(text, ("ring", {"who": "Ana"}))) is several


@pytest.mark.parametrize(
    ("arguments", "spans", "is_new"),
    [
        ({"who": "Bo", "where": "Graz"}, {"who": (13, 15), "where": (19, 23)}, True),
        ({"who": "Graz"}, {"who": (19, 23)}, False),
        ({"who": "Cy"}, {}, False),
        ({"who": "Ana"}, {"who": (5, 8)}, False),
    ],
)
def test_a_doubted_call_needs_words_of_its_own(arguments, spans, is_new):
    first = Draft(CATALOG["ring"], {"who": "Ana", "where": "Graz"}, spans={"who": (5, 8), "where": (19, 23)})
    assert _takes_new_words(Draft(CATALOG["ring"], arguments, spans=spans), [first]) == is_new
