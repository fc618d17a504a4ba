"""A request's grammar allows its candidates and nothing else, as llama.cpp's own engine judges it."""

import json
import random
import zlib
from contextlib import suppress
from itertools import product

import pytest
from random_schemas import random_object
from scripted import write_vocabulary
from support import ADD, BASICS, REVERSE, WEATHER, function, traced
from templates import TEMPLATES

from gramcall import Call, CallError, Catalog, practice
from gramcall.candidates import Candidates
from gramcall.conversation import Request
from gramcall.dialects.prompts import DECLINE, decline_name
from gramcall.grammar import request_grammar
from gramcall.ranking.profile import tuned_profile

DATE = {"type": "string", "format": "date"}


def grammar_of(text, *functions, decline=DECLINE, **setting):
    candidates = Candidates(Request.read(text, now="2026-03-10T09:00", **setting))
    return request_grammar(list(Catalog(functions)), candidates, decline=decline)


def call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


def comments(grammar):
    return "\n".join(line for line in grammar.text.split("\n") if line.startswith("#"))


@pytest.mark.parametrize(
    ("text", "name", "schema", "allowed", "refused"),
    [
        ("Add 2 and -3.5", "a", "number", [2, 2.0, -3.5, None], [3.5, 5, 23, "2"]),
        ("Wait two hours", "minutes", "integer", [120], [2, 60]),
        ("Seat 4 or 25", "guests", {"type": "integer", "maximum": 20}, [4], [25, 20, 2]),
        ("Come tomorrow", "day", DATE, ["2026-03-11"], ["2026-03-10", "tomorrow"]),
        ("Fly to New York.", "city", "string", ["New York", "York", "New York."], ["new york", "Yor", "Fly York"]),
        ("Say ' a b '", "words", "string", [" a b ", "a b"], [" a", "ab"]),
        ("Track AB-123", "parcel", {"type": "string", "pattern": r"^[A-Z]{2}-\d+$"}, ["AB-123"], ["Track"]),
        ("Mail a@b.org", "to", {"type": "string", "format": "email"}, ["a@b.org"], ["c@b.org", "Mail"]),
        ("Open my order", "order_id", {"type": "string", "description": "Such as 'A-1'"}, [None], ["A-1"]),
        ("Paint it", "colour", {"enum": ["red", "green"]}, ["red", "green", None], ["Paint"]),
        ("Tag red and blue", "tags", "list[str]", [["red", "blue"], []], [["red", "green"]]),
        ("Make it warm", "degrees", {"type": "number", "default": 21}, [21], [22]),
        ("Find the digits", "regex", "string", [r"\d+", "digits"], [7]),
    ],
)
def test_a_value_is_one_of_the_candidates(byte_engine, text, name, schema, allowed, refused):
    grammar = grammar_of(text, function("f", **{name: schema}))
    assert [v for v in allowed + refused if byte_engine.accepts(grammar, call("f", **{name: v}))] == allowed


def test_a_text_is_any_run_of_words_and_no_other_stretch(byte_engine):
    text = "ab cd  e"
    grammar = grammar_of(text, WEATHER, context="fg")
    whole = f"{text}\nfg"
    stretches = {whole[start:end] for start, end in product(range(len(whole) + 1), repeat=2)}
    accepted = {one for one in stretches if byte_engine.accepts(grammar, call("get_weather", city=one))}
    assert accepted == {"", "ab", "cd", "e", "ab cd", "cd  e", text, "fg"}


def test_an_optional_parameter_with_no_candidate_is_left_out(byte_engine):
    forecast = function("f", days={"type": "integer", "optional": True})
    assert '"days' not in grammar_of("Forecast", forecast).text.replace("\\", "")
    grammar = grammar_of("Forecast for 3 days", forecast)
    calls = [call("f"), call("f", days=3), call("f", days=None)]
    assert [byte_engine.accepts(grammar, one) for one in calls] == [True, True, False]


def test_declining_and_lacking_a_value_are_alternatives_unless_a_call_is_required(byte_engine):
    calls = [call(DECLINE), call("add_numbers", a=2, b=None), call("add_numbers", a=2, b=7)]
    free, required = (grammar_of("Add 2", ADD, decline=decline) for decline in (DECLINE, None))
    assert [byte_engine.accepts(free, one) for one in calls] == [True, True, False]
    assert [byte_engine.accepts(required, one) for one in calls] == [False, False, True]


def test_a_function_may_have_the_name_that_stands_for_declining():
    assert decline_name(Catalog([function(DECLINE)])) != DECLINE


def test_comments_say_where_a_candidate_came_from():
    timer = function("remind", "Set a reminder.", note="string", minutes={"type": "integer", "default": 5}, day=DATE)
    said = comments(grammar_of("Remind me tomorrow", timer, context="It takes two hours."))
    assert "# The request: Remind me tomorrow" in said
    assert "# remind: Set a reminder." in said
    assert '2026-03-11 from "tomorrow" in the request' in said
    assert '120 from "two hours" in the context, 5 from the definition, null if the request lacks it' in said
    assert "# The words of the request" in said
    assert "# The words of the context" in said


@pytest.mark.parametrize(
    "text",
    [
        'a\nroot ::= .*\n"',
        "a\rroot ::= .*",
        "{{ 7*7 }} {% raw %}",
        'back\\slash \\n "quoted" # [a-z]',
        "nul \x00 bell \x07 \u2028 \x85 😀",
        "root call words text <[0]>",
    ],
)
def test_users_text_stays_text(byte_engine, text):
    grammar = grammar_of(text, REVERSE | {"description": text}, context=f"Note: {text}")
    assert byte_engine.accepts(grammar, call("reverse_text", text=text))
    assert not byte_engine.accepts(grammar, call("reverse_text", text="49"))
    assert not byte_engine.accepts_text(grammar, "anything")
    assert [line for line in grammar.text.splitlines() if line.startswith("root ::=")] == ["root ::= call | decline"]


def test_the_grammar_grows_with_the_words_and_no_faster(byte_engine):
    short, long = (grammar_of(" ".join(f"w{n}" for n in range(count)), *BASICS) for count in (100, 1000))
    assert len(long.text) < 12 * len(short.text)
    assert byte_engine.accepts(long, call("greet", name=" ".join(f"w{n}" for n in range(400, 1000))))


def at_random(text):
    """A model with whims, which repeat for the same text. It likes to end what it began."""
    chance = random.Random(zlib.crc32(text))
    whims = {bytes([byte]): chance.random() ** 8 + 1e-6 for byte in range(10, 127)}
    whims |= {mark: chance.random() * 20 for mark in (b'"', b"]", b"}", b",", b"<", b"\n")}
    for mark in (b"<escape>", b"\n</parameter>"):
        whims |= {mark[size : size + 1]: 50.0 for size in range(1, len(mark)) if text.endswith(mark[:size])}
    return whims


def calls_checked(byte_engine, caller, text, **setting):
    """The model's text, each call that the ranker offers and the one that is returned are all in the grammar."""
    count = 0
    for required in (False, True):
        result, traces = traced(caller, text, require_call=required, is_asked_for=True, min_confidence=0, **setting)
        grammar, form = traces[0].grammar, traces[0].prompts.form
        offered = [Call(a.function.name, a.values) for a in traces[0].ranking.answers if a.is_call]
        written = [one.text for filling in traces[0].evidence.found.fillings for one in filling.hypotheses]
        for spelling in [*written, *map(form.write, [*offered, *result.calls])]:
            assert byte_engine.accepts_text(grammar, spelling), (text, spelling)
        assert not any(caller.catalog[one.name].compiled.violation(one.parameters) for one in offered)
        count += len(result.calls)
    return count


@pytest.fixture
def whimsical(scripted):
    scripted.upcoming, scripted.profile = at_random, tuned_profile(1.0)
    return scripted


@pytest.mark.parametrize("dialect", TEMPLATES)
def test_every_call_is_in_its_own_grammar_in_each_dialects_form(whimsical, byte_engine, tmp_path, dialect):
    chance, path = random.Random(dialect), write_vocabulary(tmp_path / "m.gguf", TEMPLATES[dialect])
    given = practice.read_practice(chance.choice(practice.FILES))
    caller, count = whimsical.caller(model=path), 0
    for exercise in chance.sample([one for one in given.exercises if one.calls], 3):
        caller.catalog = Catalog([given.catalog[exercise.calls[0].name]])
        count += calls_checked(byte_engine, caller, exercise.request.text, now="2026-03-10T09:00")
    assert count >= 3


def test_every_call_is_in_its_own_grammar_whatever_the_schema(whimsical, byte_engine):
    count = 0
    for seed in range(8):
        schema, value = random_object(random.Random(seed), 2)
        caller = whimsical.caller([{"name": "f", "parameters": schema}])
        with suppress(CallError):  # a model may insist on a value that only validation can refuse
            count += calls_checked(byte_engine, caller, f"Use {json.dumps(list(value.values()), ensure_ascii=False)}")
    assert count >= 8
