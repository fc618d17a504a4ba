"""The rules and English patterns that make signals, each by what it says of a request."""

import pytest
from support import function

from gramcall import Catalog
from gramcall.arguments.asking import _neighbours
from gramcall.arguments.draft import Draft
from gramcall.arguments.evidence import about_option, about_parameter, about_rest
from gramcall.arguments.filling import _excludes
from gramcall.arguments.options import Option, listed_options, parameters_of
from gramcall.calling.shortlisting import _wording
from gramcall.conversation import Request
from gramcall.mentions.mentions import Mentions
from gramcall.mentions.texts import clauses
from gramcall.retrieval.retriever import Query
from gramcall.strategies.overruling import is_guess
from gramcall.strategies.staged.rules import is_called_for, with_rules


def parameter(name="value", schema="string"):
    return parameters_of(Catalog([function("f", **{name: schema})])["f"])[0]


def copy_of(value, mentions):
    places = mentions.places(value)
    return Option(value, "copy", places, span=places[0])


@pytest.mark.parametrize(
    ("text", "name", "value", "signal"),
    [
        ("Play the long road", "title", "the long road", "starts_article"),
        ("Leave from Bergen", "city", "Bergen", "after_preposition"),
        ("A list called chores", "title", "chores", "after_naming"),
        ("Come on Friday", "day", "Friday", "day_wanted"),
        ("Come at 7 pm", "time", "7 pm", "clock_wanted"),
    ],
)
def test_what_stands_around_a_copy(text, name, value, signal):
    mentions, other = Mentions(Request(text)), text.split()[0]
    signals = [about_option(copy_of(words, mentions), parameter(name), mentions) for words in (value, other)]
    assert [found[signal] for found in signals] == [True, False]


@pytest.mark.parametrize(
    ("name", "signal"),
    [
        ("country_code", "wants_format"),
        ("message", "wants_composing"),
        ("regex", "wants_pattern"),
        ("user_id", "wants_identifier"),
    ],
)
def test_what_a_parameter_asks_for(name, signal):
    mentions = Mentions(Request("Hi"))
    assert [about_parameter(parameter(each), mentions, [])[signal] for each in (name, "city")] == [True, False]


@pytest.mark.parametrize(("text", "agreeing"), [("Bake it with the fan", True), ("Bake it without the fan", False)])
def test_a_flag_follows_negation(text, agreeing):
    fan, mentions = parameter("fan", "boolean"), Mentions(Request(text))
    assert [v for v in (True, False) if about_option(Option(v, "flag"), fan, mentions)["agrees"]] == [agreeing]


def test_true_and_false_as_texts_are_flags():
    fan, mentions = parameter("fan", {"enum": ["True", "False", "auto"]}), Mentions(Request("Bake it with no fan"))
    assert [o.value for o in listed_options(fan, mentions) if about_option(o, fan, mentions).get("agrees")] == ["False"]


def test_a_description_explains_its_codes():
    trade = parameter("trade", {"type": "integer", "description": "1 for roofing, 2 for glazing."})
    signals = [about_option(Option(n, "written"), trade, Mentions(Request("Find me glazing"))) for n in (1, 2, 3)]
    assert [(found["stated"], found["meaning_said"]) for found in signals] == [(True, 0), (True, 1), (False, 0)]


def test_the_rest_of_an_example_does_not_explain_a_copy_of_its_end():
    port = parameter("port", {"type": "string", "description": "Such as Cape Town."})
    assert about_option(Option("Town", "copy"), port, Mentions(Request("Sail to Cape Town")))["meaning_said"] == 0


def test_a_copy_that_stops_short_leaves_a_free_word_beside_it():
    mentions = Mentions(Request("To the old brown shoe"))
    cut, whole = (copy_of(words, mentions) for words in ("old brown", "old brown shoe"))
    assert [about_rest(option, parameter(), mentions, [])["free_after"] for option in (cut, whole)] == [True, False]
    assert not about_rest(cut, parameter(), mentions, mentions.places("shoe"))["free_after"]


def test_a_copy_may_cut_a_quotation():
    mentions = Mentions(Request("Post 'back at noon' for me"))
    copies = [copy_of(words, mentions) for words in ("back", "back at noon")]
    assert [about_option(option, parameter(), mentions)["cuts_marked"] for option in copies] == [True, False]


def test_a_particle_tells_functions_apart():
    catalog = Catalog([function(name, "Change the fan.") for name in ("fan_up", "fan_off", "fan_state")])
    signals = [_wording(catalog[name], Query("Turn the fan up")) for name in ("fan_up", "fan_off", "fan_state")]
    assert [(found["particle_said"], found["particle_opposed"]) for found in signals] == [(1, 0), (0, 1), (0, 0)]


def test_a_copy_is_offered_with_a_word_more_or_less():
    mentions = Mentions(Request("Play old brown shoe loudly"))
    offered = _neighbours([copy_of("brown shoe", mentions)], parameter(), mentions)
    assert [option.value for option in offered] == ["old brown shoe", "brown shoe loudly", "shoe"]


@pytest.mark.parametrize(
    ("other", "excluded"), [("K-7", True), (["K-7", "K-8"], True), ("K-8", False), (["K-70"], False), (7, False)]
)
def test_a_list_does_not_repeat_the_words_of_another_argument(other, excluded):
    listed, other = Option(["K-7"], "written"), Option(other, "written")
    assert [_excludes(listed, other), _excludes(other, listed)] == [excluded] * 2


def test_two_lists_may_hold_the_same_numbers():
    assert not _excludes(Option([1, 2], "written"), Option([1, 2], "written"))


@pytest.mark.parametrize(
    ("changed", "span", "wanted"),
    [
        ({}, None, True),
        ({}, (0, 4), False),
        ({"favourite": 1}, None, False),
        ({"owed": 2}, None, False),
        ({"has_default": 0}, None, False),
        ({"required": 1}, None, False),
    ],
)
def test_a_default_gives_way_only_to_a_choice_that_is_named_implied_or_preferred(changed, span, wanted):
    signals = {"has_default": 1, "required": 0, "favourite": 0, "owed": 0.5} | changed
    assert is_guess(Option("teal", "choice", signals=signals, span=span)) == wanted


def test_for_smollm2_a_value_that_is_mostly_given_is_not_missing_unless_it_is_a_placeholder():
    options = [Option(value, "written", signals={"support": 0.5}) for value in ("Reno, NV", "my_town")]
    assert [score > 0 for score in with_rules([-3, -3], parameter("town"), options)] == [True, False]


def test_smollm2_orders_two_plain_numbers_itself():
    options = [Option(value, "number", signals={"taken": 0}, logprob=logprob) for value, logprob in ((4, -2), (9, -1))]
    assert with_rules([1, 0], parameter("a", "number"), options) == [1, 2]
    assert with_rules([1], parameter("a", "number"), options[:1]) == [1]


def test_only_a_value_that_no_earlier_call_has_is_new():
    called = parameter().function
    first, second, later = (Draft(called, {"a": a, "b": b}) for a, b in ((1, [2]), (3, [4]), (1, [5])))
    assert (later.new_beside([first, second]), first.new_beside([first, second])) == (["b"], [])


def test_words_that_an_earlier_call_took_are_not_a_values_own():
    called = parameter().function
    first, later = Draft(called, spans={"a": (0, 4)}), Draft(called, spans={"a": (2, 6), "b": (7, 9)})
    assert [later.has_own_words(name, [first]) for name in "abc"] == [False, True, False]


@pytest.mark.parametrize(
    ("value", "span", "as_second", "as_third"),
    [
        (9, (8, 9), True, True),
        (9, (0, 1), True, False),
        (9, None, True, False),
        ([9], None, True, True),
        (1, (8, 9), False, False),
    ],
)
def test_smollm2_makes_a_third_call_only_for_words_of_its_own(value, span, as_second, as_third):
    called = parameter().function
    earlier = [Draft(called, {"a": 1}, spans={"a": (0, 1)}), Draft(called, {"a": 2}, spans={"a": (4, 5)})]
    draft = Draft(called, {"a": value}, spans={"a": span} if span else {})
    assert (is_called_for(draft, earlier[:1]), is_called_for(draft, earlier)) == (as_second, as_third)


def test_a_request_is_cut_between_clauses_and_never_in_a_quotation():
    assert clauses("Say 'stop. Go on', and then dim the lamp") == ["Say 'stop. Go on', ", "and then dim the lamp"]
    assert clauses("Add 2 and 3. Dim the lamp") == ["Add 2 and 3. ", "Dim the lamp"]
