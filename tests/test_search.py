"""What the beam finds under a request's grammar, before any ranking."""

import math

import pytest
from scripted import TEMPLATE, THOUGHT, write_vocabulary
from support import ADD, BASICS, GREET, WEATHER, function, traced

from gramcall import Call
from gramcall.engine.jobs import generate

OPEN = function("open_file", "Open a file.", path="string")
NOTE = function("post", "Post a message.", message="string")
CITIES = ["Oslo", "Lima", "Riga", "Bern", "Doha", "Kyiv"]


def weather(city):
    return "get_weather", {"city": city}


def found_for(scripted, functions, text, **changes):
    return traced(scripted.caller(functions), text, **changes)[1][0].evidence.found


def hypotheses(scripted, definition, text, **changes):
    return found_for(scripted, [definition], text, **changes).fillings[0].hypotheses


def test_a_sure_model_is_followed_alone_and_not_asked_for_what_is_forced(scripted):
    scripted.says("Oslo", weather("Oslo"))
    (only,) = hypotheses(scripted, WEATHER, "Weather in Oslo or Lima")
    assert only.text == '{"name": "get_weather", "arguments": {"city": "Oslo"}}'
    assert only.logprob == pytest.approx(0, abs=1e-3)
    assert len(only.steps) < 8
    assert not any(step.refused for step in only.steps)


@pytest.mark.parametrize(("share", "cities"), [(0.4, ["Oslo", "Lima"]), (0.05, ["Oslo", "Lima"]), (0.001, ["Oslo"])])
def test_the_beam_widens_only_where_the_model_is_in_doubt(scripted, share, cities):
    scripted.wavers("Oslo", (1 - share, weather("Oslo")), (share, weather("Lima")))
    found = hypotheses(scripted, WEATHER, "Weather in Oslo or Lima")
    assert [one.values["city"] for one in found] == cities
    assert [math.exp(one.logprob) for one in found] == pytest.approx([1 - share, share][: len(cities)], abs=1e-3)


def test_the_beam_stays_narrow_even_where_tokens_tie(scripted):
    scripted.wavers("Oslo", *((1 / len(CITIES), weather(city)) for city in CITIES))
    assert 1 < len(hypotheses(scripted, WEATHER, f"Weather in {' '.join(CITIES)}")) <= 3


@pytest.mark.parametrize("value", [2.0, 2.05, 2.5])
def test_a_number_is_not_taken_for_a_whole_one_before_its_end(scripted, value):
    scripted.says("Add", ("add_numbers", {"a": value, "b": 7}))
    assert [one.values for one in hypotheses(scripted, ADD, "Add 2, 2.05 or 2.5 to 7")] == [{"a": value, "b": 7}]


def test_two_spellings_of_a_number_are_one_hypothesis(scripted):
    scripted.wavers("Add", *((0.5, ("add_numbers", {"a": value, "b": 7})) for value in (2, 2.0)))
    assert len(hypotheses(scripted, ADD, "Add 2 to 7")) == 1


def test_doubt_is_counted_against_the_value_that_it_is_about(scripted):
    scripted.wavers("Add", (0.75, ("add_numbers", {"a": 2, "b": 3})), (0.25, ("add_numbers", {"a": 2, "b": 4})))
    first, second = hypotheses(scripted, ADD, "Add 2 to 3 or to 4")[0].arguments
    assert (first.value_logprob, second.value_logprob) == pytest.approx((0, math.log(0.75)), abs=1e-3)


@pytest.mark.parametrize(
    ("given", "wanted"),
    [("mcMurdo", "McMurdo"), ("OSLO", "Oslo"), ("Malmö", "Malmo"), ("Eyjafjarðarsveit", "Eyjafjardarsveit")],
)
def test_a_copy_is_spelled_as_the_request_has_it(scripted, given, wanted):
    scripted.says("Weather", weather(wanted))
    assert hypotheses(scripted, WEATHER, f"Weather in {given}")[0].values == {"city": given}


def test_another_case_costs_the_model_nothing(scripted):
    scripted.says("Weather", weather("New York"))
    result = scripted.caller([WEATHER]).call("Weather near new york")
    assert (result.parameters, result.edits) == ({"city": "new york"}, ())
    assert result.confidence > 0.99


def test_a_backslash_is_kept_and_never_read_as_an_escape(scripted):
    path = r"\\host\new\tä.txt"
    text = f"Open {path}"
    scripted.says("Open", ("open_file", {"path": path}))
    assert hypotheses(scripted, OPEN, text)[0].values == {"path": path}
    scripted.says("Open", ("open_file", {"path": "\\\\host\new\tä.txt"}))
    paths = [one.values["path"] for one in hypotheses(scripted, OPEN, text)]
    assert paths
    assert all(one in text for one in paths)


def test_it_records_where_the_grammar_overruled_the_model(scripted):
    scripted.wavers("Add", (0.9, ("add_numbers", {"a": 2, "b": 7})), (0.1, ("add_numbers", {"a": 2, "b": 3})))
    best = hypotheses(scripted, ADD, "Add 2 and 3")[0]
    (step,) = [step for step in best.steps if step.refused]
    assert (step.refused, step.text, best.text[step.offset :]) == ("7", "3", "3}}")
    assert [argument.overruled for argument in best.arguments] == pytest.approx([0, math.log(0.1)], abs=1e-3)


def test_a_composed_value_does_not_crowd_out_a_copied_one(scripted):
    scripted.wavers("Post", (0.999, ("post", {"message": "Hello, all!"})), (0.001, ("post", {"message": "hi"})))
    assert {"hi", "Hello, all!"} <= {one.values["message"] for one in hypotheses(scripted, NOTE, "Post 'hi'")}


@pytest.mark.parametrize("endless", ["la" * 2000, " ".join(map(str, range(1000)))], ids=["loop", "no loop"])
def test_a_runaway_is_given_up(scripted, endless):
    scripted.says("Post", ("post", {"message": endless}))
    caller = scripted.caller([NOTE])
    _, (trace,) = traced(caller, "Post it")
    assert all(len(one.text) < 100 for one in trace.evidence.found.fillings[0].hypotheses)
    assert caller.engine.work.tokens < 2000


def test_a_runaway_is_closed_where_a_call_is_required(scripted):
    scripted.says("Post", ("post", {"code": "a" * 2000}))
    post = function("post", "Post a code.", code={"type": "string", "pattern": "^a+b$"})
    result = scripted.caller([post], require_call=True).call("Post it")
    assert result.parameters["code"].strip("a") == "b"
    assert "ran on" in result.reason


def test_a_long_repetition_that_the_request_has_is_no_runaway(scripted):
    scripted.says("Post", ("post", {"message": (message := "la " * 150 + "end")}))
    assert scripted.caller([NOTE]).call(f"Post {message}").parameters == {"message": message}


def test_the_names_share_the_models_probability_and_two_close_ones_are_filled(scripted):
    scripted.wavers("Paris", (0.5, weather("Paris")), (0.3, ("greet", {"name": "Paris"})), (0.2, "Who?"))
    found = found_for(scripted, BASICS, "Paris", context="A game.")
    shares = {name: math.exp(logprob) for name, logprob in found.names.items()}
    assert shares == pytest.approx({"get_weather": 0.5, "greet": 0.3, None: 0.2}, abs=1e-3)
    assert len(found.fillings) == 2
    assert found.fillings[0].function.name == "get_weather"


def test_a_name_is_told_from_a_longer_one_that_begins_with_it(scripted):
    functions = [GREET, GREET | {"name": "greet_all"}]
    for name in ("greet", "greet_all"):
        scripted.says(f"{name} Ada", (name, {"name": "Ada"}))
        assert scripted.caller(functions).call(f"{name} Ada").name == name


def test_thinking_is_sampled_as_qwens_card_asks_and_comes_before_the_call(scripted, tmp_path, monkeypatch):
    jobs, path = [], write_vocabulary(tmp_path / "thinks.gguf", "{# enable_thinking #}" + TEMPLATE)
    monkeypatch.setattr("gramcall.search.thinking.generate", lambda job: jobs.append(job) or generate(job))
    scripted.says("Oslo", weather("Oslo"))
    caller = scripted.caller([WEATHER], model=path, think=True)
    result, (trace,) = traced(caller, "Weather in Oslo")
    assert result.calls == (Call(*weather("Oslo")),)
    (sampling,) = [job.sampling for job in jobs]
    assert (sampling.temperature, sampling.top_p, sampling.top_k, sampling.min_p) == (0.6, 0.95, 20, 0)
    assert sampling.seed is not None
    prompt = caller.engine.vocabulary.text(trace.evidence.found.fillings[0].prompt.tokens).decode()
    assert prompt.endswith(f"<think>\n{THOUGHT}\n</think>\n\n<tool_call>\n")
