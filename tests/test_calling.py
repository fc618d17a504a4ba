"""The whole on a real model, for plain cases only. Each step is tested on the scripted model."""

import pytest
from support import WEATHER, function

from gramcall import Call


@pytest.mark.parametrize(
    ("text", "name", "parameters"),
    [
        ("What is the sum of -40 and 2.5?", "add_numbers", {"a": -40.0, "b": 2.5}),
        ("Add twelve and thirty-one", "add_numbers", {"a": 12.0, "b": 31.0}),
        ("Greet mcDonald", "greet", {"name": "mcDonald"}),
        (r"Reverse the string 'C:\new\table'", "reverse_text", {"text": r"C:\new\table"}),
        ("What is the weather in 東京?", "get_weather", {"city": "東京"}),
    ],
)
def test_values_are_copied_exactly(caller, text, name, parameters):
    result = caller.call(text)
    assert (result.name, repr(result.parameters)) == (name, repr(parameters))


def test_an_optional_value_stays_out_unless_given(caller):
    days = function("get_forecast", "Get the forecast.", city="string", days={"type": "integer", "optional": True})
    results = caller.call_many(["Forecast for Oslo", "Forecast for Oslo for 3 days"], functions=[days])
    assert [result.parameters for result in results] == [{"city": "Oslo"}, {"city": "Oslo", "days": 3}]


def test_nothing_fits(caller):
    result = caller.call("Who painted the Night Watch?")
    assert (result.status, result.name, result.parameters) == ("no_match", None, {})


def test_a_missing_value_is_named_and_not_invented(caller):
    book = function("book_table", "Book a table at a restaurant.", restaurant="string", guests="integer")
    result = caller.call("Book a table at Casa Verde", functions=[book])
    assert (result.status, result.found, result.missing) == ("incomplete", {"restaurant": "Casa Verde"}, ("guests",))


def test_several_calls(caller):
    result = caller.call("Get the weather in Oslo. Then add 4 and 9.", multi=True)
    assert result.calls == (Call("get_weather", {"city": "Oslo"}), Call("add_numbers", {"a": 4.0, "b": 9.0}))


def test_context_history_and_now(caller):
    assert caller.call("What is the weather here?", context="The user is in Tartu.").parameters == {"city": "Tartu"}
    call = {"function": {"name": "get_weather", "arguments": '{"city": "Oslo"}'}}
    history = [{"role": "user", "content": "Weather in Oslo?"}, {"role": "assistant", "tool_calls": [call]}]
    assert caller.call("and in Paris?", history=history).calls == (Call("get_weather", {"city": "Paris"}),)
    agenda = function("show_agenda", "Show the agenda for a day.", day={"type": "string", "format": "date"})
    result = caller.call("Show my agenda for Friday", functions=[agenda], now="2026-03-10T09:00")
    assert result.parameters == {"day": "2026-03-13"}


def test_what_is_forbidden_is_not_called(caller):
    erase = function("erase_disk", "Erase a disk.", disk="string")
    results = caller.call_many(["Erase the disk sdb", "Do not erase the disk sdb"], functions=[erase])
    assert [result.status for result in results] == ["ok", "no_match"]


@pytest.mark.slow
def test_a_catalogue_larger_than_the_context(small_caller):
    filler = [function(f"valve_{n}", f"Open valve number {n} of the boiler.") for n in range(600)]
    assert small_caller.call("Weather in Oslo?", functions=[*filler, WEATHER]).name == "get_weather"
