"""Each family's way of writing a call: its template, our grammar and our reader agree."""

import random

import pytest
from random_models import write_model
from scripted import load_vocabulary, write_vocabulary
from support import BASICS, WEATHER, function
from templates import TEMPLATES

from gramcall import Call, Caller, Catalog
from gramcall.conversation import Message
from gramcall.dialects import dialect_for
from gramcall.grammar import call_grammar
from gramcall.search.hypotheses import read_hypothesis

PLACE = {"type": "object", "properties": {"zone": {"enum": ["n", "s"]}, "lit": {"type": "boolean"}}}
PLAN = function(
    "garden.plan",
    "Plan a bed.",
    note="string",
    code={"type": "string", "pattern": r"^\d{2,3}$"},
    depth={"type": "number", "maximum": 9},
    water="boolean",
    owner="int | None",
    seeds="list[str]",
    place=PLACE,
    counts={"type": "object", "additionalProperties": {"type": "integer"}},
)
CATALOG = Catalog([PLAN, function("garden"), WEATHER])
ARGUMENTS = {
    "note": 'it\'s "dry", {so}: <b>\\ ä\nlater',
    "code": "007",
    "depth": -2.5,
    "water": True,
    "owner": None,
    "seeds": ["pea", "12"],
    "place": {"zone": "n", "lit": False},
    "counts": {"a b": 1, "c": 2},
}


def speaking(tmp_path, template):
    return dialect_for(load_vocabulary(write_vocabulary(tmp_path / "m.gguf", template)))


def read(dialect, text, function):
    assert text.startswith(dialect.form.head(function.name))
    return read_hypothesis(function, dialect.form, text).values


@pytest.fixture(params=TEMPLATES)
def dialect(request, tmp_path):
    dialect = speaking(tmp_path, TEMPLATES[request.param])
    assert dialect.name == request.param
    return dialect


@pytest.mark.parametrize("call", [Call("garden.plan", ARGUMENTS), Call("garden", {})], ids=["full", "bare"])
def test_a_call_that_the_template_renders_is_in_the_grammar_and_reads_back(dialect, call, byte_engine):
    turn = {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"function": {"name": call.name, "arguments": call.parameters}}],
    }
    text = dialect.render([turn]).split("<|im_start|>assistant\n")[1].removesuffix("<|im_end|>")
    assert text.startswith(dialect.opening)
    assert text.endswith(dialect.closing)
    for spelling in (text.removeprefix(dialect.opening).removesuffix(dialect.closing), dialect.form.write(call)):
        assert byte_engine.accepts_text(call_grammar(CATALOG, dialect.form), spelling), spelling
        assert read(dialect, spelling, CATALOG[call.name]) == call.parameters


@pytest.mark.parametrize("wrong", [{"code": "7"}, {"depth": 10}, {"place": {"zone": "e", "lit": True}}, {"water": 1}])
def test_the_schema_holds_in_each_spelling(dialect, wrong, byte_engine):
    text = dialect.form.write(Call("garden.plan", ARGUMENTS | wrong))
    assert not byte_engine.accepts_text(call_grammar(CATALOG, dialect.form), text)


def test_whatever_the_grammar_allows_reads_as_a_valid_call(dialect, byte_engine):
    grammar, chance = (
        call_grammar(catalog := Catalog([function("f", a=PLACE, b="list[int]", c={"enum": ["1", 2]})]), dialect.form),
        random.Random(0),
    )
    for text in filter(None, (byte_engine.walk(grammar, chance) for _ in range(20))):
        assert not catalog["f"].compiled.violation(read(dialect, text, catalog["f"])), text


def test_a_round_of_calls_and_results_is_rendered(dialect):
    calls = tuple(Call("get_weather", {"city": city}) for city in ("Oslo", "Lima"))
    turns = [Message("system", "Be brief."), Message("user", "Hi"), Message("assistant", calls=calls)]
    prompt = dialect.prompt([*turns, Message("tool", "cold"), Message("tool", "warm")], [CATALOG["get_weather"]])
    assert all(part in prompt for part in ("Be brief.", "Get the weather", "Oslo", "Lima", "cold", "warm"))


@pytest.mark.parametrize(("name", "architecture"), [("lfm2", "lfm2"), ("qwen3.5", "lfm2"), ("functiongemma", "gemma3")])
def test_random_weights_give_valid_calls(tmp_path, name, architecture, monkeypatch):
    monkeypatch.setattr("gramcall.search.beam._SPARE_TOKENS", 8)
    monkeypatch.setattr("gramcall.search.writing._SPARE_TOKENS", 8)
    path = write_model(tmp_path / "m.gguf", architecture, TEMPLATES[name])
    caller = Caller(BASICS, model=path, method="bm25", require_call=True, threads=1)
    results = caller.call_many(["Add 2 and 3", "Greet <escape>"]) + caller.call_many(["Plan it"], functions=[PLAN])
    assert [result.reason if result.status != "ok" else "ok" for result in results] == ["ok"] * 3


def test_any_other_template_gets_the_tools_and_no_thinking(tmp_path):
    template = (
        "{{ tools | tojson }}{% generation %}{{ messages[-1].content }}{% endgeneration %} {{ enable_thinking }}<think>"
    )
    prompt = speaking(tmp_path, template).prompt([Message("user", "Hi")], [CATALOG["get_weather"]])
    assert prompt.count("Get the weather in a city.") == 1
    assert prompt.endswith("Hi False<think>\n</think>\n\n")
