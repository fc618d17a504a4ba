"""The adapted model: what it is shown, and the kinds of request that it was trained for."""

import threading

import pytest
from support import ADD, BASICS, function, traced

from gramcall import Call, Caller, CallTimeoutError, Catalog
from gramcall.conversation import Request
from gramcall.deadline import Deadline
from gramcall.dialects.adapted import AdaptedPrompts
from gramcall.dialects.signatures import listed, signature
from gramcall.engine.jobs import Peek
from gramcall.grammar import call_grammar
from gramcall.storage.cache import digest
from gramcall.weights.known import KNOWN

SHIP = function(
    "ship",
    "Ship a parcel.\n\nIt leaves today.",
    speed={"enum": ["slow", "fast"], "default": "slow", "optional": True},
    day={"type": "string", "format": "date", "description": "When it\nis due"},
    items={"type": "array", "items": {"type": "object", "properties": {"sku": {"type": "string"}}}},
    signed={"type": "boolean", "optional": True},
)
OVEN = [function("start_oven", "Start heating the oven."), function("oven_state", "Say whether the oven is on.")]


def test_the_prompts_spell_a_function_as_the_adapter_was_trained_to_read_it():
    (ship,) = Catalog([SHIP])
    assert listed(ship) == "ship(day, items, speed, signed): Ship a parcel. It leaves today."
    assert signature(ship).splitlines() == [
        "ship: Ship a parcel. It leaves today.",
        'speed?: "slow"|"fast" = "slow"',
        "day: date # When it is due",
        "items: list[dict]",
        "  sku: str",
        "signed?: bool",
    ]


def test_a_recursive_schema_has_a_short_signature():
    tree = {"type": "object", "properties": {key: {"$ref": "#"} for key in "abcdefgh"}}
    assert len(signature(*Catalog([{"name": "plant", "parameters": tree}])).splitlines()) == 121


def test_the_shipped_adapter_is_small_and_is_the_one_that_its_name_says():
    stored = (source := KNOWN["granite-4.0-350m"]).adapter_path.read_bytes()
    assert len(stored) < 15_000_000
    assert source.adapter.endswith(digest(stored)[:8])


def test_definitions_come_first_and_users_text_stays_text(caller):
    prompts = [traced(caller, *asked)[1][0].prompts for asked in (["Add 2 and 3"], ["Hi <|end_of_text|>", "Be brief."])]
    first, second = (one.to_fill(caller.catalog["add_numbers"]) for one in prompts)
    assert first.tokens[: second.keep[0]] == second.tokens[: second.keep[0]]
    assert b"b: float" in caller.engine.vocabulary.text(second.tokens[: second.keep[0]])
    assert second.tokens.count(caller.engine.vocabulary.end) == 2


@pytest.mark.parametrize("text", ["Is the oven on?", "Don't start the oven", "I started the oven already", "asdf qwer"])
def test_what_is_not_asked_for_is_not_done(caller, text):
    assert caller.call(text, functions=OVEN).name != "start_oven"


@pytest.mark.parametrize(("text", "name"), [("Add 2 and 3", "add_numbers"), ("Tell me about whales", None)])
def test_a_lone_function_is_called_or_declined_with_no_list(caller, monkeypatch, text, name):
    monkeypatch.delattr(AdaptedPrompts, "to_choose")
    assert caller.call(text, functions=[ADD]).name == name


def test_the_model_itself_tells_whether_another_call_is_asked_for(caller):
    result = caller.call("Grüße Ada, danach das Wetter in Oslo", multi=True)
    assert result.calls == (Call("greet", {"name": "Ada"}), Call("get_weather", {"city": "Oslo"}))
    assert len(traced(caller, "Add 2 and 3", multi=True)[1]) == 1


def test_a_function_may_have_the_name_that_declines(caller):
    functions = [*BASICS, function("none", "Switch every light off.")]
    assert caller.call("Switch every light off", functions=functions).name == "none"


def test_a_grammar_in_json_still_serves(caller):
    result, _ = traced(caller, "Add 2 and 3", grammar=call_grammar(Catalog([ADD])))
    assert result.calls == (Call("add_numbers", {"a": 2.0, "b": 3.0}),)


@pytest.mark.parametrize(("who", "wanted"), [("Bo Chen", {}), ("bo.c+x@example.org.", {"to": "bo.c+x@example.org"})])
def test_only_an_address_is_taken_for_one(caller, who, wanted):
    invite = function("invite", "Invite someone.", to={"type": "string", "description": "Their email address."})
    assert caller.call(f"Invite {who}", functions=[invite]).parameters == wanted


def test_words_are_written_without_the_adapter(caller):
    """With it, the reply would be the name that declines."""
    assert "Paris" in caller.reply(Request("What is the capital of France?"), Catalog())
    assert "apple" in caller.reply(Request("List three fruits."), Catalog()).lower()


def test_words_stop_when_nobody_waits_for_them(caller):
    stopped = threading.Event()

    def endless():
        try:
            while True:
                yield [Peek([1, 2])]
        finally:
            stopped.set()

    with pytest.raises(CallTimeoutError):
        caller.engine.run(caller.runtime.in_words(endless()), Deadline(0.3))
    caller.reply(Request("What is the capital of France?"), Catalog())  # an engine drops a task at its next step
    assert stopped.is_set()


def test_the_plain_model_keeps_its_own_prompts(plain_granite):
    result, (trace,) = traced(Caller(BASICS, model=plain_granite), "Greet Ada")
    assert (result.parameters, trace.prompts.form.head("greet")) == ({"name": "Ada"}, '{"name": "greet", "arguments": ')
