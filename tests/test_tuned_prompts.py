"""A tuned folder is one more prompt format. Users' weights were trained on these texts, so they must not change."""

import pytest
from scripted import write_vocabulary
from support import GREET, WEATHER, function, traced

from gramcall import Call, Catalog
from gramcall.retrieval.generative import fingerprint
from gramcall.teaching.tuning import Tuning

REMIND = function("remind", "Set a reminder for the kettle.", day={"type": "string", "format": "date"})
ANSWERS = {b"Ada": b'greet {"name": "Ada"}', b"Remind": b'remind {"day": "2026-03-11"}', b"Why": b"(none) {}"}


@pytest.fixture
def tuned(scripted, tmp_path):
    """A caller on a folder that was taught two functions, and not `get_weather`."""
    write_vocabulary(tmp_path / "model.gguf")
    known = {function.name: fingerprint(function) for function in Catalog([GREET, REMIND])}
    record = Tuning(base="scripted", fingerprints=known, layouts=["%Y-%m-%d", "%d.%m.%Y"])
    (tmp_path / "tuning.json").write_text(record.model_dump_json())
    untuned = scripted.upcoming

    def upcoming(text):
        if b'"function"' in text:
            return untuned(text)
        prompt, _, turn = text.rpartition(b"assistant\n")
        wanted = (answer for key, answer in ANSWERS.items() if key in prompt and answer.startswith(turn))
        return {answer[len(turn) :] + b"\n": 1.0 for answer in wanted}

    scripted.upcoming = upcoming
    return scripted.caller([GREET, REMIND, WEATHER], model=tmp_path)


def prompt_of(caller, text, **setting):
    _, (trace,) = traced(caller, text, **setting)
    return caller.engine.vocabulary.text(trace.evidence.found.fillings[0].prompt.tokens).decode()


def test_it_calls_and_declines_in_its_own_form(tuned):
    assert tuned.call("Greet Ada").calls == (Call("greet", {"name": "Ada"}),)
    assert tuned.call("Why greet?").status == "no_match"
    assert prompt_of(tuned, "Greet Ada") == "<|im_start|>user\nGreet Ada<|im_end|>\n<|im_start|>assistant\n"


def test_a_date_is_worked_out_in_the_first_of_its_layouts(tuned):
    assert "tomorrow (2026-03-11)<" in prompt_of(tuned, "Remind me with a reminder tomorrow", now="2026-03-10")


def test_a_long_context_is_cut_as_in_training_where_no_function_is_known(tuned):
    lamps = "".join(f"Lamp {number} is off.\n" for number in range(150))
    assert "kettle" not in prompt_of(tuned, "Set a reminder", context=f"{lamps}The kettle is on.\n{lamps}")


def test_a_function_that_it_was_not_taught_goes_through_its_chat_template(tuned, scripted):
    scripted.says("Oslo", ("get_weather", {"city": "Oslo"}))
    assert tuned.call("Get the weather in Oslo").calls == (Call("get_weather", {"city": "Oslo"}),)
