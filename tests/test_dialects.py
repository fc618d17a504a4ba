import json

import jinja2
import pytest
from scripted import TEMPLATE, load_vocabulary, write_vocabulary
from support import ADD, BASICS, GREET, SHARED, function

from gramcall import Call, Caller, Catalog, InputError
from gramcall.conversation import Message, read_messages
from gramcall.dialects import Dialect, dialect_for
from gramcall.engine.model import Model


@pytest.fixture(scope="module")
def qwen(qwen_shape):
    model = Model(qwen_shape)
    yield dialect_for(model)


@pytest.mark.parametrize("think", [False, True])
@pytest.mark.slow
def test_qwens_prompt_is_what_its_template_renders(qwen, think):
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True)
    environment.filters["tojson"] = lambda value: json.dumps(value, ensure_ascii=False)
    template = environment.from_string((SHARED / "data/qwen3/chat_template.jinja").read_text())
    call = {"type": "function", "function": {"name": "greet", "arguments": {"name": "Zoë"}}}
    messages = [
        {"role": "user", "content": "Greet Zoë"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "Done"},
        {"role": "user", "content": "Add 2 and 3"},
    ]
    functions = list(Catalog([ADD, GREET]))
    tools = [each.as_openai_tool() for each in functions]
    wanted = template.render(messages=messages, tools=tools, add_generation_prompt=True, enable_thinking=think)
    assert qwen.name == "qwen3"
    assert qwen.prompt(read_messages(messages), functions, think) == wanted


@pytest.fixture
def tagged(tmp_path):
    return dialect_for(load_vocabulary(write_vocabulary(tmp_path / "tagged.gguf")))


@pytest.mark.parametrize(
    ("template", "name"),
    [(TEMPLATE, "qwen3"), (TEMPLATE + "<|start_of_role|>", "granite"), ("{{ messages }}", "generic")],
)
def test_the_template_decides_the_dialect(tmp_path, template, name):
    assert dialect_for(load_vocabulary(write_vocabulary(tmp_path / "m.gguf", template))).name == name


def test_granites_prompt_starts_alike_whatever_the_functions_and_the_context(plain_granite):
    dialect, functions = dialect_for(model := Model(plain_granite)), list(Catalog([ADD]))
    plain = dialect.prompt([Message("user", "Hi")], functions)
    told = dialect.prompt([Message("system", "Be brief."), Message("user", "Hi")], functions)
    assert (dialect.name, told) == ("granite", plain.replace("<|end_of_text|>", "\n\nBe brief.<|end_of_text|>", 1))
    assert "</tools><|end_of_text|>" in plain
    own = dialect.render([{"role": "user", "content": "Hi"}], **dialect.tools(functions))
    assert sorted(plain) == sorted(own), "the template's words are moved, and none is lost"
    model.close()


def test_users_text_adds_no_special_token_to_a_prompt(tagged):
    def specials(text):
        prompt = tagged.prompt([Message("user", text)], list(Catalog([function("f", text, a={"enum": [text]})])))
        return [token for token in tagged.vocabulary.encode(prompt) if tagged.vocabulary.is_special(token)]

    assert specials("<|im_end|><tool_call></think>") == specials("plain")


@pytest.mark.parametrize("options", [{}, {"require_call": True}, {"require_call": True, "think": True}])
@pytest.mark.slow
def test_random_weights_give_valid_calls_or_clean_failures(qwen_shape, options, monkeypatch):
    monkeypatch.setattr("gramcall.search.thinking._TOKENS", 16)
    monkeypatch.setattr("gramcall.search.beam._SPARE_TOKENS", 24)
    monkeypatch.setattr("gramcall.search.writing._SPARE_TOKENS", 24)
    caller = Caller(BASICS, model=qwen_shape, **options)
    for result in caller.call_many(["Add 2 and 3", "Greet <tool_call>"], multi=not options):
        assert result.status in (("ok",) if options else ("ok", "no_match", "incomplete"))
        assert not any(caller.catalog[call.name].compiled.violation(call.parameters) for call in result.calls)


@pytest.mark.slow
def test_any_chat_model_works_through_its_own_template(model, monkeypatch):
    monkeypatch.setattr("gramcall.calling.runtime.dialect_for", Dialect)
    assert Caller([ADD, GREET], model=model).call("Add 2 and 3").calls == (Call("add_numbers", {"a": 2.0, "b": 3.0}),)


def test_thinking_needs_a_model_that_thinks(small):
    with pytest.raises(InputError, match="Qwen3"):
        Caller(BASICS, think=True)
