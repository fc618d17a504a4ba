"""The model wrote X; the result is Y. A scripted model drives the real pipeline."""

import json

import pytest
from support import ADD, BASICS, SHARED, WEATHER, function, load, needs_shared

from gramcall import Agent, Call, Catalog, Edit

FORECAST = function(
    "get_forecast", "Get the forecast.", city="string", note={"type": "string", "optional": True, "description": "Note"}
)
TIMER = function("start_timer", "Start a timer.", minutes="integer")


@pytest.mark.parametrize(
    ("text", "definition", "arguments"),
    [
        ("The till is at -20, settle it", function("settle", "Settle the till.", amount="number"), {"amount": 20.0}),
        ("Start a timer for 3 hours", TIMER, {"minutes": 180}),
        ("Find Greek songs", function("find_songs", "Find songs.", country="string"), {"country": "Greece"}),
        ("Open log_07.txt, but for day 08", function("open_log", "Open a log.", file="string"), {"file": "log_08.txt"}),
        ("Pin post 1187654321098765431", function("pin", "Pin a post.", post="number"), {"post": 1187654321098765431}),
        (r"Open C:\new\tä.txt", function("open_file", "Open a file.", path="string"), {"path": r"C:\new\tä.txt"}),
    ],
)
def test_a_value_that_the_model_is_sure_of_is_left_alone(scripted, text, definition, arguments):
    scripted.says(text, (definition["name"], arguments))
    result = scripted.caller(require_call=False).call(text, functions=[definition])
    assert (repr(result.parameters), result.edits) == (repr(arguments), ())


def test_words_serve_twice_where_the_model_is_sure_of_both(scripted):
    optional = {"type": "string", "optional": True}
    scripted.says("Geneva", ("get_rates", arguments := {"canton": "Geneva", "town": "Geneva"}))
    caller = scripted.caller([function("get_rates", "Get the tax rates.", canton=optional, town=optional)])
    assert caller.call("Get the tax rates in Geneva").parameters == arguments


def test_a_copy_in_another_case_is_an_edit(scripted):
    scripted.says("Weather in mcMurdo", ("get_weather", {"city": "McMurdo"}))
    result = scripted.caller([WEATHER]).call("Weather in mcMurdo")
    assert result.parameters == {"city": "mcMurdo"}
    assert result.edits == (Edit("city", "McMurdo", "mcMurdo", "it is spelled as given"),)


def test_a_dropped_accent_is_an_edit(scripted):
    scripted.says("Get the weather in", ("get_weather", {"city": "Malmo"}))
    result = scripted.caller([WEATHER]).call("Get the weather in Malmö")
    assert result.edits == (Edit("city", "Malmo", "Malmö", "it is spelled as given"),)


def test_a_spoilt_letter_is_an_edit(scripted):
    scripted.says("Get the weather in", ("get_weather", {"city": "Eyjafjardarsveit"}))
    result = scripted.caller([WEATHER]).call("Get the weather in Eyjafjarðarsveit")
    assert (result.parameters, len(result.edits)) == ({"city": "Eyjafjarðarsveit"}, 1)


def test_a_miscounted_backslash_is_an_edit(scripted):
    scripted.says("Open the file", ("open_file", {"path": r"\host\a.txt"}))
    result = scripted.caller([function("open_file", "Open a file.", path="string")]).call(r"Open the file \\host\a.txt")
    assert (result.parameters, len(result.edits)) == ({"path": r"\\host\a.txt"}, 1)


def test_an_empty_optional_value_is_dropped_and_that_is_an_edit(scripted):
    scripted.says("Get the forecast for Oslo", ("get_forecast", {"city": "Oslo", "note": ""}))
    result = scripted.caller([FORECAST]).call("Get the forecast for Oslo")
    assert result.parameters == {"city": "Oslo"}
    assert result.edits == (Edit("note", "", None, "the request does not give it"),)


def test_a_value_that_runs_on_is_missing_and_no_failure(scripted):
    scripted.says("Get the weather", ("get_weather", {"city": "la" * 500}))
    result = scripted.caller([WEATHER]).call("Get the weather")
    assert (result.status, result.found, result.missing) == ("incomplete", {}, ("city",))
    assert result.question == "What is the city?"


def test_a_second_request_is_noted_or_made(scripted):
    text, calls = "Get the weather in Oslo and in Lima", [("get_weather", {"city": c}) for c in ("Oslo", "Lima")]
    scripted.says(text, *calls)
    caller = scripted.caller([WEATHER])
    assert "second request" in caller.call(text).reason
    assert caller.call(text, multi=True).calls == tuple(Call(*call) for call in calls)


def test_nothing_is_added_to_a_call_that_the_model_is_sure_of(scripted):
    text, properties = "Plot 4x - 2 with a width of 3", {"formula": {"type": "string"}, "width": {"type": "integer"}}
    plot = function("plot", "Plot a formula.", type="object", properties=properties, required=["formula"])
    scripted.says(text, ("plot", {"formula": "4x - 2"}))
    assert scripted.caller([plot]).call(text).parameters == {"formula": "4x - 2"}


def test_a_later_call_may_have_a_value_that_is_only_implied(scripted):
    text, book = "Book a gain of 30 and a loss of 12", function("book", "Book a gain or a loss.", amount="integer")
    scripted.says(text, ("book", {"amount": 30}), ("book", {"amount": -12}))
    calls = scripted.caller([book]).call(text, multi=True).calls
    assert calls == (Call("book", {"amount": 30}), Call("book", {"amount": -12}))


def test_each_of_two_whole_requests_is_shown_to_the_model_alone(scripted):
    calls = [("get_weather", {"city": "Oslo"}), ("start_timer", {"minutes": 5})]
    for text, call in zip(("weather in Oslo", "timer for 5"), calls, strict=True):
        scripted.says(text, call)
    result = scripted.caller([WEATHER, TIMER]).call("Get the weather in Oslo. Start a timer for 5 minutes", multi=True)
    assert result.calls == tuple(Call(*call) for call in calls)
    assert any("Get the weather in Oslo<" in prompt for prompt in scripted.prompts)


def test_a_call_under_the_wanted_confidence_keeps_its_draft(scripted):
    scripted.says("Add the numbers 2 and 3", ("add_numbers", {"a": 2, "b": 3}))
    result = scripted.caller(BASICS, min_confidence=1).call("Add the numbers 2 and 3")
    assert (result.status, result.draft) == ("no_match", (Call("add_numbers", {"a": 2.0, "b": 3.0}),))
    assert "confidence" in result.reason
    assert 0 < sum(share for _, share in result.runners_up) < 1


def test_the_model_sees_no_quoted_mail_and_its_context_after_the_functions(scripted):
    scripted.says("Add 2 and 3", ("add_numbers", {"a": 2, "b": 3}))
    result = scripted.caller([ADD]).call("Add 2 and 3\n\n> Add 7 and 8", context="Be exact.")
    (prompt,) = [prompt for prompt in scripted.prompts if "Add 2" in prompt]
    assert result.prompt.endswith("> Add 7 and 8")
    assert "7" not in prompt
    assert prompt.index("add_numbers") < prompt.index("Be exact.")


def test_parameters_that_depend_on_each_other_stay_valid(scripted):
    properties = {"title": {"type": "string"}, "number": {"type": "integer"}}
    schema = {"type": "object", "properties": properties, "anyOf": [{"required": ["title"]}, {"required": ["number"]}]}
    scripted.says("Queue song 58", ("queue_song", {"number": 58}))
    song = {"name": "queue_song", "description": "Queue a song.", "parameters": schema}
    assert scripted.caller([song]).call("Queue song 58").parameters == {"number": 58}


def test_the_agent_speaks_the_models_dialect(scripted):
    def get_stock(product: str) -> int:
        """Get the stock of a product."""
        return 37

    scripted.says("stock of lamps", ("get_stock", {"product": "lamps"}))
    scripted.says("tool\n37", "There are 37.")
    trajectory = Agent([get_stock], caller=scripted.caller(), approve=lambda call: True).run("Get the stock of lamps")
    assert ([step.parameters for step in trajectory.steps], trajectory.answer) == (
        [{"product": "lamps"}],
        "There are 37.",
    )
    assert not any("Thought:" in prompt for prompt in scripted.prompts)


def _first(value):
    """The first of BFCL's right values, leaving out what may be left out."""
    if isinstance(value, dict):
        lists = {key: options if isinstance(options, list) else [options] for key, options in value.items()}
        return {key: _first(options[0]) for key, options in lists.items() if options and "" not in options}
    return [_first(item) for item in value] if isinstance(value, list) else value


def _whole_numbers(value):
    return json.loads(json.dumps(value), parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n)


def _right_answers(name):
    if name == "left-alone":
        catalog = Catalog.load(SHARED / "data/calls/left-alone/functions_definition.json")
        for case in load(SHARED / "data/calls/left-alone/expected.json"):
            yield (
                case["prompt"],
                case.get("context"),
                catalog[case["name"]],
                {k: v[0] for k, v in case["parameters"].items()},
            )
        return
    files = (SHARED / f"data/bfcl/{folder}BFCL_v4_{name}.json" for folder in ("", "possible_answer/"))
    for case, answer in zip(*(map(json.loads, file.read_text().splitlines()) for file in files), strict=True):
        ((called, arguments),) = answer["ground_truth"][0].items()
        text = "\n".join(message["content"] for message in case["question"][0])
        yield text, None, Catalog(case["function"])[called], _first(arguments)


@needs_shared
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::gramcall.DefinitionWarning")
@pytest.mark.parametrize("name", ["left-alone", "simple_python", "multiple", "live_simple", "live_multiple"])
def test_no_right_answer_is_changed(scripted, name):
    caller, changed = scripted.caller(require_call=True, context_size=32768), []
    for text, context, called, arguments in _right_answers(name):
        if not (called.compiled.violation(arguments) or called.compiled.left_out):
            arguments = _whole_numbers(called.compiled.conform(arguments))
            scripted.answers = {text: [(called.name, arguments)]}
            result = caller.call(text, functions=[called], context=context)
            # A copy is spelled in the request's case, which is an Edit, and which BFCL does not count.
            returned = {key: str(result.parameters.get(key)).lower() for key in {**arguments, **result.parameters}}
            wrote = called.compiled.conform(arguments)
            changed += [
                (text[:200], key, wrote.get(key), got)
                for key, got in returned.items()
                if got != str(wrote.get(key)).lower()
            ]
    assert not changed
