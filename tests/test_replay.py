"""An example's answer is given again only where it holds."""

import pytest
from support import function

from gramcall import Call, Catalog
from gramcall.conversation import Request
from gramcall.teaching.examples import read_examples
from gramcall.teaching.replay import Replay, stands_in

ANYTHING = Catalog([{"name": "act", "parameters": {"type": "object", "properties": {"value": {}}}}])
EARLIER = [{"role": "user", "content": "I am Wen."}, {"role": "assistant", "content": "Hello."}]
SETTINGS = [
    {"context": "The member is Wen, card K-88."},
    {"history": EARLIER},
    {"history": [{"role": "system", "content": "The member is Wen."}]},
    {"now": "2031-05-06T10:00"},
]


def is_replayed(prompt, value, taught_in=None, **asked_in):
    row = {"prompt": prompt, "name": "act", "parameters": {"value": value}} | (taught_in or {})
    calls = Replay(read_examples([row], ANYTHING)).answer(Request.read(prompt, **asked_in), ANYTHING)
    assert calls in (None, (Call("act", {"value": value}),))
    return calls is not None


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("value", ["K-17", 17, True, ["card", "K-17"], {"card": "K-17"}])
def test_a_value_from_outside_the_prompt_stays_in_its_setting(value, setting):
    assert not is_replayed("Block my card", value, **setting)
    assert not is_replayed("Block my card", value, setting)
    assert is_replayed("Block my card", value, setting, **setting)
    assert is_replayed("Block my card", value)


def test_a_part_of_a_setting_is_another_setting():
    assert not is_replayed("Block my card", "K-17", SETTINGS[3], **SETTINGS[3], **SETTINGS[0])
    assert not is_replayed("Ring in an hour", "11:00", SETTINGS[3], now="2031-05-06T15:00")


@pytest.mark.parametrize("setting", [{}, *SETTINGS])
def test_what_the_prompt_spells_out_holds_anywhere(setting):
    assert is_replayed("Block card k 17 for two days", ["K-17", 2], **setting)
    assert is_replayed("Block it on 2031-05-07", "2031-05-07", **setting)


@pytest.mark.parametrize(
    "value", ["2031-05-07", "2031-05-07T09:00:00Z", "7/5/31", "07.05.2031", "May 7", "Wednesday", 1935900000, "11:00"]
)
def test_a_moment_read_from_the_clock_is_not_replayed(value):
    assert not is_replayed("Book it for a bit later", value)
    assert is_replayed("Book it for a bit later", value, SETTINGS[3], **SETTINGS[3])


def test_a_moment_that_the_prompt_fixes_is_replayed():
    assert is_replayed("Book it for the 7th of May 2031", "2031-05-07")
    assert is_replayed("Ring at seven in the evening", "19:00")


@pytest.mark.parametrize(
    ("value", "text", "stands"),
    [
        ("McAdam", "call mcadam.", True),
        ("Ada", "call Adam", False),
        ("東京", "東京の天気", True),
        (1250.5, "pay $1,250.50", True),
        (-18, "down to minus eighteen", True),
        (17, "card 170", False),
        ("*", "replace it with *", True),
        (True, "true", False),
        ([{"to": "Ada"}, 3], "send Ada 2", False),
    ],
)
def test_whether_a_value_stands_in_a_text(value, text, stands):
    assert stands_in(value, text) is stands


def test_a_caller_does_not_answer_one_member_with_the_example_of_another(scripted):
    block = function("block_card", "Block a card.", card="string")
    scripted.says("Block my card", ("block_card", {"card": "K-88"}))
    taught = [{"prompt": "Block my card", "name": "block_card", "parameters": {"card": "K-17"}}]
    result = scripted.caller([block], examples=taught).call("Block my card", **SETTINGS[0])
    assert result.parameters == {"card": "K-88"}


@pytest.mark.parametrize("setting", SETTINGS)
def test_an_example_marked_general_holds_in_any_setting(setting):
    assert is_replayed("Ring the help desk", "555 0100", {"general": True}, **setting)
