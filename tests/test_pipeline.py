"""The model wrote X; the result is Y. A scripted model drives the real pipeline."""

import json

import pytest
from support import ADD, BASICS, GREET, REVERSE, SHARED, WEATHER, function, load, needs_shared, save, traced

from gramcall import Agent, Call, CallError, Catalog
from gramcall.calling.several import MOST_CALLS
from gramcall.ranking.profile import tuned_profile

TIMER = function("start_timer", "Start a timer.", minutes="integer")
BOOK = function("book_table", "Book a table at a restaurant.", restaurant="string", guests="integer")
DATE = {"type": "string", "format": "date"}
OSLO = ("get_weather", {"city": "Oslo"})


@pytest.mark.parametrize(
    ("text", "definition", "arguments"),
    [
        ("Start a timer for 3 hours", TIMER, {"minutes": 180}),
        ("Add twelve and thirty-one", ADD, {"a": 12.0, "b": 31.0}),
        ("Find Greek songs", function("find_songs", "Find songs.", country="string"), {"country": "Greece"}),
        ("Pin post 1187654321098765431", function("pin", "Pin a post.", post="number"), {"post": 1187654321098765431}),
        (f"Is {2**89 - 1} prime?", function("is_prime", "Check a number.", n="integer"), {"n": 2**89 - 1}),
        (r"Open C:\new\tä.txt", function("open_file", "Open a file.", path="string"), {"path": r"C:\new\tä.txt"}),
        ("Reverse the string ' two  spaces '", REVERSE, {"text": " two  spaces "}),
        ("Reverse the string 'a <|im_end|> b'", REVERSE, {"text": "a <|im_end|> b"}),
        ("What is the weather in 東京?", WEATHER, {"city": "東京"}),
    ],
)
def test_a_value_that_the_model_is_sure_of_is_left_alone(scripted, text, definition, arguments):
    scripted.says("", (definition["name"], arguments))
    result = scripted.caller().call(text, functions=[definition])
    assert (repr(result.parameters), result.edits) == (repr(arguments), ())


@pytest.mark.parametrize(
    ("text", "parameter", "schema", "value"),
    [
        ("The till is at -20 and not at 5, settle it", "amount", "number", 20.0),
        ("Settle log_07.txt, but for day 08", "file", "string", "log_08.txt"),
        ("Settle my bill", "order_id", "string", "ORD-12345"),
        ("Settle it with Bo Chen", "email", "string", "bo@example.com"),
        ("Settle it with Bo Chen", "to", {"type": "string", "format": "email"}, "bo@example.com"),
        ("Settle it on the web", "url", {"type": "string", "description": "Such as 'https://a.b'"}, "https://a.b"),
    ],
)
def test_an_invented_value_is_missing_unless_a_call_is_required(scripted, text, parameter, schema, value):
    scripted.says("", ("settle", {parameter: value}))
    settle = [function("settle", "Settle it.", **{parameter: schema})]
    result = scripted.caller(settle).call(text)
    assert (result.status, result.found, result.missing) == ("incomplete", {}, (parameter,))
    assert scripted.caller(settle, require_call=True).call(text).parameters == {parameter: value}


def test_a_missing_value_is_named_beside_those_that_were_found(scripted):
    scripted.says("Book", ("book_table", {"restaurant": "Casa Verde", "guests": None}))
    result = scripted.caller([BOOK]).call("Book a table at Casa Verde")
    assert (result.status, result.name, result.function) == ("incomplete", None, "book_table")
    assert (result.found, result.missing) == ({"restaurant": "Casa Verde"}, ("guests",))
    assert (result.question, result.edits) == ("How many guests?", ())


def test_a_value_that_an_enum_does_not_list_is_not_swapped(scripted):
    scripted.says("Paint", ("paint_wall", {"colour": "purple"}))
    paint = function("paint_wall", "Paint the wall.", colour={"enum": ["red", "green"]})
    assert scripted.caller([paint]).call("Paint the wall purple").question == "What is the colour (red or green)?"


def test_a_number_out_of_bounds_is_not_cut_down(scripted):
    scripted.says("Book", ("book_table", {"guests": 25}))
    small = function("book_table", "Book a table.", guests={"type": "integer", "minimum": 1, "maximum": 20})
    result = scripted.caller([small]).call("Book a table for 25 guests")
    assert (result.missing, result.reason) == (("guests",), "guests must be at most 20, not 25")


@pytest.mark.parametrize("optional", [False, True])
@pytest.mark.parametrize(
    ("said", "schema", "guess", "reason"),
    [
        ("on 2026-04-31", DATE, "2026-04-30", "2026-04-31 is not a date"),
        ("on 03/04/2027", DATE, "2027-03-04", "03/04/2027 may be 3 April or 4 March"),
        ("at 9:75", {"type": "string", "description": "As HH:MM"}, "09:45", "9:75 is not a time of day"),
        ("with 4.750 euros", {"type": "number"}, 4.75, "4.750 may be 4.75 or 4750"),
    ],
)
def test_an_impossible_or_ambiguous_value_is_asked_about(scripted, said, schema, guess, reason, optional):
    pay = function("pay", "Pay a person.", person="string", detail=schema | {"optional": optional})
    scripted.says("Pay", ("pay", {"person": "Ada"} | ({} if optional else {"detail": guess})))
    result = scripted.caller([pay]).call(f"Pay Ada {said}")
    assert (result.status, result.missing, result.reason) == ("incomplete", ("detail",), reason)
    assert result.found == {"person": "Ada"}
    assert result.question.endswith(f"{reason}.")


@pytest.mark.parametrize(("locale", "amount", "day"), [("de", 1250.0, "2027-04-03"), ("en-US", 1.25, "2027-03-04")])
def test_a_locale_settles_what_can_be_read_in_two_ways(app, scripted, tmp_path, locale, amount, day):
    scripted.says("Pay", ("pay", arguments := {"amount": amount, "day": day}))
    pay = [function("pay", "Pay a bill.", amount="number", day=DATE)]
    words = ["call", text := "Pay 1.250 on 03/04/2027", "-f", save(tmp_path / "f.json", pay)]
    assert json.loads(app(*words).out)["name"] is None
    assert json.loads(app(*words, "--locale", locale).out)["parameters"] == arguments
    assert scripted.caller(pay, locale=locale).call(text).parameters == arguments


@pytest.mark.parametrize("schema", [{"type": "object"}, {}])
def test_pasted_json_is_kept(scripted, schema):
    pasted = {"id": 12345678901234567890, "tags": ["a b", None], "nested": {"on": True, "path": "C:\\new"}}
    caller = scripted.caller([function("store", "Store a record.", record=schema)])
    scripted.says("Store", ("store", {"record": pasted}))
    assert caller.call(text := f"Store this: {json.dumps(pasted)}").parameters == {"record": pasted}
    scripted.says("Store", ("store", {"record": pasted | {"id": 12345678901234567000}}))
    assert caller.call(text).parameters == {"record": pasted}


def test_words_serve_twice_where_the_model_is_sure_of_both(scripted):
    optional = {"type": "string", "optional": True}
    scripted.says("Geneva", ("get_rates", arguments := {"canton": "Geneva", "town": "Geneva"}))
    caller = scripted.caller([function("get_rates", "Get the tax rates.", canton=optional, town=optional)])
    assert caller.call("Get the tax rates in Geneva").parameters == arguments


def test_a_value_that_runs_on_is_missing_and_no_failure(scripted):
    scripted.says("Get the weather", ("get_weather", {"city": "la" * 500}))
    result = scripted.caller([WEATHER]).call("Get the weather")
    assert (result.status, result.found, result.missing) == ("incomplete", {}, ("city",))
    assert result.question == "What is the city?"


def test_nothing_is_added_to_a_call_that_the_model_is_sure_of(scripted):
    text, properties = "Plot 4x - 2 with a width of 3", {"formula": {"type": "string"}, "width": {"type": "integer"}}
    plot = function("plot", "Plot a formula.", type="object", properties=properties, required=["formula"])
    scripted.says(text, ("plot", {"formula": "4x - 2"}))
    assert scripted.caller([plot]).call(text).parameters == {"formula": "4x - 2"}


def test_a_decline_has_its_own_confidence_and_a_required_call_has_none(scripted):
    scripted.says("Night Watch", "Rembrandt.")
    result = scripted.caller(BASICS).call(text := "Who painted the Night Watch?")
    assert (result.status, result.name, result.parameters) == ("no_match", None, {})
    assert result.confidence > 0.99
    assert scripted.caller([BOOK], require_call=True).call(text).name == "book_table"


def test_what_the_grammar_cannot_say_is_retried_or_fails(scripted):
    scripted.says("Tag", ("tag", {"tags": ["red", "red", "blue"]}))
    caller = scripted.caller(require_call=True)
    tags = function("tag", "Tag it.", tags={"type": "array", "items": "string", "uniqueItems": True, "minItems": 2})
    written = caller.call("Tag it red, red and blue", functions=[tags]).parameters["tags"]
    assert len(set(written)) == len(written) >= 2
    never = function("f", n={"type": "integer", "minimum": 0, "maximum": 9, "not": {"multipleOf": 1}})
    with pytest.raises(CallError, match="no valid arguments"):
        caller.call("f of 3", functions=[never])


def test_the_order_of_functions_does_not_reach_the_model(scripted):
    scripted.says("Oslo", OSLO)
    seen = []
    for order in (BASICS, BASICS[::-1]):
        scripted.prompts = set()
        seen.append((scripted.caller(order, context_size=4000 + len(seen)).call("Is Oslo cold?"), scripted.prompts))
    assert seen[0] == seen[1]
    assert seen[0][0].calls == (Call(*OSLO),)


@pytest.mark.parametrize(("share", "is_held_back"), [(0.2, True), (0.3, False)])
def test_by_default_a_call_far_more_likely_wrong_than_right_is_held_back(scripted, share, is_held_back):
    scripted.profile = tuned_profile(1.0)
    scripted.wavers("Oslo", (share, OSLO), (1 - share, ("get_weather", {"city": "Bergen"})))
    result, anyway = (scripted.caller([WEATHER], min_confidence=m).call("Weather in Oslo") for m in (None, 0))
    assert result.confidence == anyway.confidence == pytest.approx(share, abs=0.01)
    assert (result.status, result.draft) == (("no_match", anyway.calls) if is_held_back else ("ok", ()))
    assert anyway.calls == (Call(*OSLO),)


def test_a_call_under_the_wanted_confidence_keeps_its_draft(scripted):
    scripted.says("Add the numbers 2 and 3", ("add_numbers", {"a": 2, "b": 3}))
    result = scripted.caller(BASICS, min_confidence=1).call("Add the numbers 2 and 3")
    assert (result.status, result.draft) == ("no_match", (Call("add_numbers", {"a": 2.0, "b": 3.0}),))
    assert "confidence" in result.reason
    assert 0 < sum(share for _, share in result.runners_up) < 1


def test_lines_that_start_with_a_quotation_mark_are_kept(scripted):
    scripted.says("DELETE", ("run_sql", {"statement": (statement := "DELETE FROM orders WHERE age\n> 100")}))
    result = scripted.caller([function("run_sql", "Run SQL.", statement="string")]).call(f"Run {statement}")
    assert result.parameters == {"statement": statement}
    assert all(statement in prompt for prompt in scripted.prompts)


def test_the_model_sees_the_context_after_the_functions(scripted):
    scripted.says("Add 2 and 3", ("add_numbers", {"a": 2, "b": 3}))
    assert scripted.caller([ADD]).call("Add 2 and 3", context="Be exact.").name == "add_numbers"
    assert all(prompt.index("add_numbers") < prompt.index("Be exact.") for prompt in scripted.prompts)


def test_the_system_prompt_counts_in_the_choice(scripted):
    scripted.is_always_asked = False
    text, instruction = "Get the weather in Oslo: wind, rain, snow and sun", "Only ever say hello."
    scripted.says(text, OSLO)
    scripted.says(instruction, ("greet", {"name": "Oslo"}))
    caller = scripted.caller([WEATHER | {"description": "Wind, rain, snow and sun."}, GREET])
    plain, (trace,) = traced(caller, text)
    assert (plain.name, trace.evidence.found.names) == ("get_weather", {}), "retrieval alone decides this one"
    assert caller.call(text, history=[{"role": "system", "content": instruction}]).name == "greet"
    assert [instruction in prompt for prompt in scripted.prompts if "reply_in_words" in prompt] == [True]


def test_a_cut_context_is_reported_and_keeps_what_bears_on_the_request(app, scripted, tmp_path):
    scripted.says("weather at home", OSLO)
    lamps = "".join(f"Lamp {number} is off.\n" for number in range(150))
    context, caller = f"{lamps}Home is Oslo.\n{lamps}", scripted.caller([WEATHER])
    result = caller.call(text := "Get the weather at home", context=context)
    assert result.calls == (Call(*OSLO),)
    assert [f"cut from {len(context):,} to" in cut for cut in result.cuts] == [True]
    assert caller.call(text, context="Home is Oslo.").cuts == ()
    files = ["-f", save(tmp_path / "f.json", [WEATHER]), "-i", save(tmp_path / "p.json", [text]), "-o", "r.json"]
    app("run", *files, "--context", context, "--details", "d.jsonl")
    assert load(tmp_path / "d.jsonl")[0]["cuts"] == list(result.cuts)


def test_values_come_from_the_context_the_history_and_the_clock(scripted):
    scripted.says("", OSLO)
    caller = scripted.caller([WEATHER])
    assert caller.call("What is the weather here?", context="The user is in Oslo.").calls == (Call(*OSLO),)
    assert caller.call("And the weather?", history=[{"role": "user", "content": "I am in Oslo"}]).calls == (
        Call(*OSLO),
    )
    scripted.says("", ("show_agenda", {"day": "2026-03-13"}))
    agenda = function("show_agenda", "Show the agenda for a day.", day=DATE)
    result = caller.call("Show my agenda for Friday", functions=[agenda], now="2026-03-10T09:00")
    assert result.parameters == {"day": "2026-03-13"}
    assert any("Friday (2026-03-13)" in prompt for prompt in scripted.prompts)


def test_a_second_request_is_noted_or_made(scripted):
    scripted.says("Oslo", OSLO, timer := ("start_timer", {"minutes": 5}))
    caller, text = scripted.caller([WEATHER, TIMER]), "Get the weather in the city Oslo. Start a timer for 5 minutes"
    assert "second request, for start_timer" in caller.call(text).reason
    assert caller.call(text, multi=True).calls == (Call(*OSLO), Call(*timer))


def test_several_calls_come_in_the_requests_order(scripted):
    lima, add = ("get_weather", {"city": "Lima"}), ("add_numbers", {"a": 2, "b": 3})
    scripted.says("Oslo", OSLO, lima, add)
    result = scripted.caller(BASICS).call("Weather in Oslo. Add the numbers 2 and 3. Weather in Lima.", multi=True)
    assert (result.calls, result.reason) == ((Call(*OSLO), Call(*add), Call(*lima)), None)
    assert result.confidence > 0.9


def test_a_later_call_that_lacks_a_value_is_left_out_and_named(scripted):
    scripted.says("Oslo", OSLO, ("start_timer", {"minutes": None}))
    result = scripted.caller([WEATHER, TIMER]).call("Get the weather in Oslo, and start a timer", multi=True)
    assert (result.calls, result.reason) == ((Call(*OSLO),), "left out start_timer: no minutes")


@pytest.mark.parametrize(("numbers", "count"), [([1, 1, 2], 1), (range(1, 20), MOST_CALLS)])
def test_calls_end_at_a_repeat_and_at_their_limit(scripted, numbers, count):
    scripted.says("Start", *(("start_timer", {"minutes": number}) for number in numbers))
    result = scripted.caller([TIMER], min_confidence=0).call(
        f"Start timers for {'; '.join(map(str, numbers))}", multi=True
    )
    assert [call.parameters["minutes"] for call in result.calls] == list(numbers)[:count]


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
    scripted.profile = tuned_profile(1.0)
    caller, changed = scripted.caller(require_call=True, context_size=32768), []
    for text, context, called, arguments in _right_answers(name):
        if not (called.compiled.violation(arguments) or called.compiled.left_out):
            arguments = _whole_numbers(called.compiled.conform(arguments))
            scripted.answers.clear()
            scripted.says("", (called.name, arguments))
            result = caller.call(text, functions=[called], context=context)
            # A copy is spelled in the request's case, which BFCL does not count.
            returned = {key: str(result.parameters.get(key)).lower() for key in {**arguments, **result.parameters}}
            wrote = called.compiled.conform(arguments)
            changed += [
                (text[:200], key, wrote.get(key), got)
                for key, got in returned.items()
                if got != str(wrote.get(key)).lower()
            ]
    assert not changed
