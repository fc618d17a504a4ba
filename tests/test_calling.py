"""Being right, on a real model."""

from dataclasses import replace

import pytest
from support import ADD, BASICS, WEATHER, function

from gramcall import Call, Caller, CallError, Catalog
from gramcall.conversation import Request
from gramcall.strategies.strategy import Options

BOOK = function("book_table", "Book a table at a restaurant.", restaurant="string", guests="integer")


@pytest.mark.parametrize(
    ("text", "name", "parameters"),
    [
        ("What is the sum of -40 and 2.5?", "add_numbers", {"a": -40.0, "b": 2.5}),
        ("Add twelve and thirty-one", "add_numbers", {"a": 12.0, "b": 31.0}),
        ("Greet mcDonald", "greet", {"name": "mcDonald"}),
        ("Reverse the string ' two  spaces '", "reverse_text", {"text": " two  spaces "}),
        (r"Reverse the string 'C:\new\table'", "reverse_text", {"text": r"C:\new\table"}),
        ("Reverse the string 'a <|im_end|> b'", "reverse_text", {"text": "a <|im_end|> b"}),
        ("What is the weather in 東京?", "get_weather", {"city": "東京"}),
    ],
)
def test_values_are_copied_exactly(caller, text, name, parameters):
    result = caller.call(text)
    assert (result.name, repr(result.parameters)) == (name, repr(parameters))


def test_a_big_integer_keeps_every_digit(caller):
    prime = function("is_prime", "Check whether a number is prime.", n="integer")
    assert caller.call(f"Is {2**89 - 1} prime?", functions=[prime]).parameters == {"n": 2**89 - 1}


def test_an_optional_value_stays_out_unless_given(caller):
    days = function("get_forecast", "Get the forecast.", city="string", days={"type": "integer", "optional": True})
    results = caller.call_many(["Forecast for Oslo", "Forecast for Oslo for 3 days"], functions=[days])
    assert [result.parameters for result in results] == [{"city": "Oslo"}, {"city": "Oslo", "days": 3}]


def test_a_question_is_put_to_a_lone_function(caller):
    texts = ["What is the weather in Oslo?", "What's the weather like in Oslo today?", "Is it raining in Oslo?"]
    assert [result.parameters for result in caller.call_many(texts, functions=[WEATHER])] == [{"city": "Oslo"}] * 3


def test_nothing_fits(caller):
    result = caller.call("Who painted the Night Watch?")
    assert (result.status, result.name, result.parameters) == ("no_match", None, {})
    assert result.confidence < caller.call("Add 2 and 3").confidence


def test_a_missing_value_is_named_and_not_invented(caller):
    result = caller.call("Book a table at Casa Verde", functions=[BOOK])
    assert (result.status, result.name, result.function) == ("incomplete", None, "book_table")
    assert (result.found, result.missing) == ({"restaurant": "Casa Verde"}, ("guests",))


def test_a_value_that_is_the_definitions_own_example_is_not_missing(caller):
    place = {"type": "string", "description": "The city and state, e.g. Portland, OR"}
    weather = [function("get_weather", "Get the weather.", location=place)]
    assert caller.call("Get the weather in Portland", functions=weather).parameters["location"].startswith("Portland")
    assert caller.call("Get the weather", functions=weather).missing == ("location",)


def test_a_stated_format_of_two_parts_is_completed(caller):
    town = {"type": "string", "description": "The town, in the format 'Town, State', such as 'Salem, OR'"}
    result = caller.call("Find a plumber in Tucson", functions=[function("find_plumber", "Find a plumber.", town=town)])
    assert result.parameters["town"] in ("Tucson, AZ", "Tucson, Arizona")


def test_a_number_out_of_bounds_is_not_cut_down(caller):
    small = function("book_table", "Book a table.", guests={"type": "integer", "minimum": 1, "maximum": 20})
    result = caller.call("Book a table for 25 guests", functions=[small])
    assert (result.missing, result.reason) == (("guests",), "guests: 25 is greater than the maximum of 20")


def test_a_value_that_an_enum_does_not_list_is_not_swapped(caller):
    paint = function("paint_wall", "Paint the wall.", colour={"enum": ["red", "green"]})
    assert caller.call("Paint the wall purple", functions=[paint]).missing == ("colour",)


def test_require_call_and_min_confidence_move_the_line(granite):
    assert Caller([BOOK], model=granite, require_call=True).call("Hello").name == "book_table"
    assert Caller([ADD], model=granite, min_confidence=1).call("Add 2 and 3").status == "no_match"


@pytest.mark.slow
def test_the_order_of_functions_does_not_matter(granite):
    texts = ["Say hello to Ada", "Is it cold in Riga?", "Flip 'abc'"]
    forward, backward = (Caller(order, model=granite).call_many(texts) for order in (BASICS, BASICS[::-1]))
    assert [r.calls for r in forward] == [r.calls for r in backward]
    assert [r.name for r in forward[:2]] == ["greet", "get_weather"]


def test_several_calls(caller):
    result = caller.call("Get the weather in Oslo and in Lima. Then add 4 and 9.", multi=True)
    weather = [Call("get_weather", {"city": city}) for city in ("Oslo", "Lima")]
    assert list(result.calls) == [*weather, Call("add_numbers", {"a": 4.0, "b": 9.0})]


def test_calls_keep_their_order_when_a_function_is_asked_for_again(caller):
    result = caller.call("Get the weather in Oslo. Add the two numbers 2 and 3. Get the weather in Lima.", multi=True)
    assert [call.parameters for call in result.calls] == [{"city": "Oslo"}, {"a": 2.0, "b": 3.0}, {"city": "Lima"}]


def test_context_history_and_now(caller):
    assert caller.call("What is the weather here?", context="The user is in Tartu.").parameters == {"city": "Tartu"}
    call = {"function": {"name": "get_weather", "arguments": '{"city": "Oslo"}'}}
    history = [{"role": "user", "content": "Weather in Oslo?"}, {"role": "assistant", "tool_calls": [call]}]
    assert caller.call("and in Paris?", history=history).calls == (Call("get_weather", {"city": "Paris"}),)
    agenda = function("show_agenda", "Show the agenda for a day.", day={"type": "string", "format": "date"})
    result = caller.call("Show my agenda for Friday", functions=[agenda], now="2026-03-10T09:00")
    assert result.parameters == {"day": "2026-03-13"}


@pytest.mark.slow
def test_a_catalogue_larger_than_the_context(small_caller):
    filler = [function(f"valve_{n}", f"Open valve number {n} of the boiler.") for n in range(600)]
    assert small_caller.call("Weather in Oslo?", functions=[*filler, WEATHER]).name == "get_weather"


def test_what_the_grammar_cannot_say_is_retried_or_fails(small):
    caller = Caller(model=small, require_call=True)
    tags = function("tag", "Tag it.", tags={"type": "array", "items": "string", "uniqueItems": True, "minItems": 2})
    written = caller.call("Tag it red, red and blue", functions=[tags]).parameters["tags"]
    assert len(set(written)) == len(written) >= 2
    never = function("f", n={"type": "integer", "minimum": 0, "maximum": 9, "not": {"multipleOf": 1}})
    with pytest.raises(CallError, match="no valid arguments"):
        caller.call("f of 3", functions=[never])


@pytest.mark.parametrize("technique", ["drafts", "forcing"])
def test_speed_ups_leave_calls_alone(caller, technique):
    pipeline, catalog = caller._open, Catalog(BASICS)
    texts = ["Add 1234 and 56.5", "Reverse the string 'the quick brown fox'", "Weather in Buenos Aires?"]

    def calls(options):
        return [r.calls for r in pipeline.engine.run_each(pipeline.answer(Request(t), catalog, options) for t in texts)]

    assert all(calls(Options()))
    assert calls(replace(Options(), without=frozenset([technique]))) == calls(Options())


def test_what_is_forbidden_is_not_called(caller):
    erase = function("erase_disk", "Erase a disk.", disk="string")
    results = caller.call_many(["Erase the disk sdb", "Do not erase the disk sdb"], functions=[erase])
    assert [result.status for result in results] == ["ok", "no_match"]


@pytest.mark.slow
def test_a_model_that_knows_no_tools_writes_python(model):
    result = Caller(BASICS, model=model).call("Get the weather in Oslo and in Lima. Then add 4 and 9.", multi=True)
    assert [call.parameters for call in result.calls] == [{"city": "Oslo"}, {"city": "Lima"}, {"a": 4, "b": 9}]
