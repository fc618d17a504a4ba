"""What `app tune` decides and says, with no training."""

import sys
from types import SimpleNamespace

import pytest
from support import GREET, save

from gramcall import Catalog, InputError
from gramcall.cli.teach import tune
from gramcall.teaching.examples import read_examples
from gramcall.teaching.memorising import without_private_values
from gramcall.weights.known import DEFAULT_MODEL
from gramcall.weights.locate import stored_path

PROPERTIES = {"value": {}, "count": {"type": "integer"}, "speed": {"enum": ["slow", "fast"]}}
CATALOG = Catalog([{"name": "act", "parameters": {"type": "object", "properties": PROPERTIES}}])


def is_learned(prompt, parameters, **rest):
    examples = read_examples([{"prompt": prompt, "name": "act", "parameters": parameters} | rest], CATALOG)
    safe, message = without_private_values(examples, CATALOG)
    assert safe or "Left out 1 of 1" in message
    return bool(safe)


@pytest.mark.parametrize("value", ["K-17", 4711, "wen@example.com", ["K-17"], "2031-05-07"])
def test_a_value_that_nothing_accounts_for_is_not_learned(value):
    assert not is_learned("Send me my last 3 bills", {"value": value, "count": 3})
    assert is_learned("Send me my last 3 bills", {"value": value, "count": 3}, context=f"Known: {value}")
    assert is_learned("Send me my last 3 bills", {"value": value, "count": 3}, general=True)


def test_what_is_worked_out_or_declared_is_learned():
    assert is_learned("Wait two hours", {"value": 7200})
    assert is_learned("Hurry", {"speed": "fast", "value": True})
    assert is_learned("Ring at 7pm", {"value": "19:00"})
    assert is_learned("Buy apples, red ones", {"value": "red apple"})
    assert is_learned("Book it tomorrow", {"value": "2031-05-07"}, now="2031-05-06T10:00")


@pytest.mark.slow
def test_the_trainer_is_not_given_such_examples(tmp_path, caplog):
    from gramcall.training import tune as trainer

    rows = [{"prompt": f"Show my bill{'!' * n}", "name": "act", "parameters": {"value": "K-17"}} for n in range(6)]
    with pytest.raises(InputError, match="tuning needs 5 examples"):
        trainer.tune(CATALOG, read_examples(rows, CATALOG), trainer.Plan("absent"), tmp_path / "tuned")
    assert "Left out 6 of 6" in caplog.text


@pytest.fixture
def tuning(tmp_path, monkeypatch, capsys):
    """Runs the command around a trainer that only reports. Gives the base and what was said."""

    def run(held_out=0, gained=0, lost=0, **flags):
        bases = []
        report = {"held_out": held_out, "gained": gained, "lost": lost, "seconds": 1}
        report |= {"right_before": 50, "right_after": 50 + 100 * (gained - lost) / max(held_out, 1)}
        trainer = SimpleNamespace(Plan=lambda base, *_: bases.append(base), tune=lambda *_: report)
        monkeypatch.setitem(sys.modules, "gramcall.training.tune", trainer)
        monkeypatch.setattr("gramcall.cli.teach.require", lambda *_: None)
        tune(tmp_path / "tuned", [save(tmp_path / "f.json", [GREET])], **flags)
        return bases[0], capsys.readouterr().err

    return run


def test_the_model_in_use_is_tuned_and_named(tuning, tmp_path, monkeypatch):
    monkeypatch.delenv("APP_MODEL")
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path))
    stored_path(DEFAULT_MODEL).touch()
    base, said = tuning()
    assert base == DEFAULT_MODEL
    assert f"Tuned {DEFAULT_MODEL}" in said
    assert tuning(model="smollm2-360m:q4_0")[0] == "smollm2-360m"


@pytest.mark.parametrize(
    ("held_out", "gained", "lost", "words"),
    [(1, 0, 0, "too few"), (8, 1, 3, "too few"), (80, 12, 2, "helped"), (80, 1, 11, "warning")],
)
def test_the_report_claims_only_what_its_sample_shows(tuning, held_out, gained, lost, words):
    _, said = tuning(held_out, gained, lost, model="smollm2-135m")
    assert words in said
    assert ("warning" in said) == (words == "warning")
