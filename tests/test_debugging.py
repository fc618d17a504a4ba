"""The grammar that is printed, saved or edited is the one that is sampled under."""

import json
import re
from pathlib import Path

import pytest
from support import BASICS, load, save, traced

from gramcall.grammar.reading import read_grammar

TEXT = "Get the weather in Oslo"


def weather(city):
    return "get_weather", {"city": city}


@pytest.fixture
def functions(tmp_path):
    return ["-f", save(tmp_path / "f.json", BASICS)]


@pytest.fixture
def call_under(app, functions):
    def run(grammar, *flags):
        Path("mine.gbnf").write_text(grammar)
        return app("call", TEXT, *functions, "--grammar", "mine.gbnf", *flags)

    return run


def only(name, arguments):
    return f"root ::= {json.dumps(json.dumps({'name': name, 'arguments': arguments}))}"


@pytest.mark.parametrize("required", [False, True])
def test_a_requests_grammar_is_printed_with_no_language_model(app, scripted, functions, monkeypatch, required):
    setting = {"context": "I live in Bergen.", "now": "2026-03-10T09:00"}
    _, (trace,) = traced(scripted.caller(BASICS), TEXT, require_call=required, **setting)
    monkeypatch.setenv("APP_MODEL", "absent.gguf")
    monkeypatch.setattr("gramcall.engine.engine.Model", None)
    flags = ["--context", setting["context"], "--now", setting["now"], *(["--require-call"] if required else [])]
    done = app("grammar", *functions, "--request", TEXT, *flags)
    assert (done.code, done.out) == (0, trace.grammar.text)


def test_a_run_saves_each_grammar_and_its_call_is_in_it(app, scripted, functions, byte_engine, tmp_path):
    scripted.says("Oslo", weather("Oslo"))
    scripted.says("Add", ("add_numbers", {"a": 2, "b": 3.5}))
    prompts = save(tmp_path / "p.json", [TEXT, " ", "Add 2 to 3.5"])
    assert (
        app("run", *functions, "-i", prompts, "-o", "r.json", "--grammars", "g/new", "--details", "d.jsonl").code == 0
    )
    first, blank, last = (row["grammar"] for row in load(tmp_path / "d.jsonl"))
    assert (first, blank, last) == (str(Path("g/new/0.gbnf")), None, str(Path("g/new/2.gbnf")))
    calls = [{"name": row["name"], "arguments": row["parameters"]} for row in load(tmp_path / "r.json")[::2]]
    verdicts = [[byte_engine.accepts(read_grammar(Path(file)), call) for call in calls] for file in (first, last)]
    assert verdicts == [[True, False], [False, True]]


def test_a_folder_for_grammars_that_cannot_be_made_is_refused_before_the_run(app, functions, tmp_path):
    done = app("run", *functions, "-i", save(tmp_path / "p.json", [TEXT]), "-o", "r.json", "--grammars", "f.json/g")
    assert (done.code, "--grammars f.json/g" in done.err, (tmp_path / "r.json").exists()) == (2, True, False)


def test_an_edited_grammar_changes_the_call(app, scripted, functions, call_under):
    scripted.wavers("Oslo", (0.7, weather("Oslo")), (0.3, weather("Bergen")))
    printed = app("grammar", *functions, "--request", TEXT).out
    done = [call_under(grammar) for grammar in (printed, printed.replace('"Oslo"', '"Bergen"'))]
    assert [json.loads(one.out)["parameters"] for one in done] == [{"city": "Oslo"}, {"city": "Bergen"}]


@pytest.mark.parametrize("arguments", [{"city": 5}, {}])
@pytest.mark.parametrize("flags", [["--min-confidence", "0"], ["--require-call"]])
def test_a_call_that_breaks_its_schema_never_comes_out(scripted, call_under, arguments, flags):
    scripted.says("Oslo", ("get_weather", arguments))
    done = call_under(only("get_weather", arguments), *flags)
    assert json.loads(done.out) == {"prompt": TEXT, "name": None, "parameters": {}}
    assert (done.code, done.err.splitlines()[-1].split(",")[0]) == (
        (1, "failed") if len(flags) == 1 else (0, "incomplete")
    )


@pytest.mark.parametrize("grammar", [only("get_wether", {"city": "Oslo"}), 'root ::= "yes" | "no"'])
def test_a_grammar_that_allows_no_known_function_is_an_error(scripted, call_under, grammar):
    scripted.says("Oslo", weather("Oslo"))
    done = call_under(grammar)
    assert (done.code, done.out) == (2, "")
    assert "mine.gbnf: allows no call" in done.err
    assert '{"name": "get_weather", "arguments": ' in done.err


def test_a_grammar_that_allows_one_function_gets_that_one(scripted, call_under):
    scripted.says("Oslo", weather("Oslo"))
    done = call_under(only("greet", {"name": "Ada"}), "--require-call")
    assert json.loads(done.out) == {"prompt": TEXT, "name": "greet", "parameters": {"name": "Ada"}}


def test_a_broken_grammar_is_refused_before_the_model_loads(call_under):
    done = call_under('root ::= "a"\ncall ::= absent')
    assert (done.code, done.out, done.err) == (2, "", "error: mine.gbnf, line 2: the rule absent is not defined\n")


def test_explain_shows_what_the_search_really_did(app, scripted, functions):
    scripted.wavers("Oslo", (0.6, weather("Bergen")), (0.3, weather("Oslo")), (0.1, weather("in Oslo")))
    done, plain = app("call", TEXT, *functions, "--explain"), app("call", TEXT, *functions)
    assert done.out == plain.out
    written = '{"name": "get_weather", "arguments": {"city": "Oslo"}}'
    assert (
        f"Wrote: {written}\n  at character {written.index('O')} the model wanted 'B', and the grammar gave 'O'"
        in done.err
    )
    assert re.search(r'\| -2\.30 +\| .*"in Oslo"', done.err)
    assert re.search(r"city: kept at [\d.]+, from 'Oslo'", done.err)
    assert re.search(r"\| decline_logprob +\| \+", done.err)
    _, (trace,) = traced(scripted.caller(BASICS), TEXT)
    assert Path(re.search(r"Grammar: (\S+)", done.err)[1]).read_text() == trace.grammar.text


@pytest.mark.parametrize(
    ("answer", "shown"), [(weather("Oslo"), "the grammar overruled nothing"), ("No.", r"\| 1\.00 +\| no function fits")]
)
def test_explain_shows_a_plain_call_and_a_decline(app, scripted, functions, answer, shown):
    scripted.says("Oslo", answer)
    assert re.search(shown, app("call", TEXT, *functions, "--explain").err)
