"""`app model adapt` on tiny random models, and the parts of the trainer that it rests on."""

import random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from support import BASICS, traced
from tiny_base import tiny_base

from gramcall import Caller, ModelError, practice
from gramcall.calling.speaking import without_adapter
from gramcall.cli.model import adapt as adapt_command
from gramcall.dialects.adapted import AdaptedPrompts
from gramcall.engine.engine import Engine
from gramcall.engine.jobs import Score, score
from gramcall.training import integers, loop
from gramcall.training.adapt import Course, adapt
from gramcall.training.base import Base
from gramcall.training.learners import Learner, answer_states
from gramcall.training.samples import Sample
from gramcall.training.variations import Variations

pytestmark = pytest.mark.slow


def drawn_samples(chance):
    starts = [tuple(chance.choices(range(256), k=size)) for size in (1, 40, 150)]
    prompts = [chance.choice(starts) + tuple(chance.choices(range(3), k=chance.randint(0, 9))) for _ in range(30)]
    return [Sample(prompt, tuple(chance.choices(range(3), k=chance.randint(1, 4)))) for prompt in prompts]


@pytest.mark.parametrize("family", ["llama", "qwen3", "granite"])
def test_samples_that_share_a_start_are_read_as_each_alone(tmp_path, family):
    model, samples = Base.named(tiny_base(tmp_path, family)).load(), drawn_samples(random.Random(family))
    with torch.no_grad():
        together = answer_states(model, samples)
        model.set_attn_implementation("eager")
        alone = [model.model(torch.tensor([s.prompt + s.answer[:-1]]))[0][0, len(s.prompt) - 1 :] for s in samples]
    np.testing.assert_allclose(together, torch.cat(alone), atol=0.15)  # some CPUs train in bfloat16


def test_integers_give_the_gradient_that_floats_do(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.nn.Module, "compile", lambda *_, **__: None)
    learner = Learner(Base.named(tiny_base(tmp_path, "llama")).load(), [], "lora")
    samples, trained = drawn_samples(random.Random(0)), [p for p in learner.parameters() if p.requires_grad]

    def gradient():
        return torch.cat([part.flatten() for part in torch.autograd.grad(learner(samples), trained)])

    exact = gradient()
    integers.put_in(learner.base.model.layers, lambda: learner(samples[:10]))
    assert 0.98 < torch.cosine_similarity(gradient(), exact, 0) < 1


def test_integers_read_as_floats_do_and_leave_the_model_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.nn.Module, "compile", lambda *_, **__: None)
    learner = Learner(Base.named(tiny_base(tmp_path, "llama")).load(), [], "rows")
    samples = drawn_samples(random.Random(0))
    exact = learner.featurise(samples)
    with integers.for_reading(learner.base.model, lambda: learner.featurise(samples[:10])):
        rounded = learner.featurise(samples)
    assert 0 < (rounded - exact).norm() < 0.1 * exact.norm()
    assert torch.equal(learner.featurise(samples), exact)


def test_variations_leave_every_answer_valid():
    given = list(map(practice.read_practice, practice.FILES[::4]))
    varied = list(map(Variations(given, random.Random(0)).of, given))
    for one in varied:
        for exercise in one.exercises:
            for call in exercise.calls:
                schema = one.catalog[call.name].compiled
                assert {m.name for m in schema.members if m.required} - call.parameters.keys() == set(exercise.missing)
                assert exercise.missing or not schema.violation(call.parameters)
    assert {f.name for one in varied for f in one.catalog} != {f.name for one in given for f in one.catalog}


@pytest.mark.parametrize("family", ["qwen3", "granite"])
def test_llama_cpp_and_torch_read_an_adapter_alike(tmp_path, embedder, family):
    adapted = adapt(Course(tiny_base(tmp_path / "base", family), epochs=0.01, max_steps=8), tmp_path)
    # So few steps change the model no more than rounding does.
    save_file({name: 4 * matrix for name, matrix in load_file(adapted.adapter).items()}, adapted.adapter)
    engine, tokens = Engine(adapted.write(tmp_path / "adapted.gguf"), disk_cache=False), list(range(60, 90))
    (ours,) = engine.run(score([Score(tokens, candidates=range(256))]))
    with torch.no_grad():
        changed, plain = (
            model.lm_head(answer_states(model, [Sample(tuple(tokens), (0,))]))[0].log_softmax(0)[:256].numpy()
            for model in (adapted.load(), Base.named(str(tmp_path / "base")).load())
        )
    assert np.abs(ours.candidates - changed).mean() < np.abs(plain - changed).mean() / 3
    (undone,) = without_adapter(engine).run(score([Score(tokens, candidates=range(256))]))
    assert np.abs(undone.candidates - plain).mean() < np.abs(plain - changed).mean() / 3
    with pytest.raises(ModelError, match="is for another model"):
        Base("other", adapted.checkpoint, Base.named("granite-4.0-350m").adapter).write(tmp_path / "other.gguf")


def test_it_goes_on_after_a_kill(tmp_path, embedder, monkeypatch, caplog):
    course = Course(tiny_base(tmp_path / "base", "llama"), epochs=0.01, max_steps=4)
    whole = adapt(course, tmp_path)

    def interrupt(_, done, note=""):
        if done == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(loop._Meter, "report", interrupt)
        adapt(course, tmp_path)
    with caplog.at_level("INFO", "gramcall"):
        assert adapt(course, tmp_path) == whole
    assert "Going on from the checkpoint" in caplog.text


def test_the_command_leaves_a_model_with_its_own_prompts_and_profile(tmp_path, embedder, monkeypatch):
    (tmp_path / embedder.name).symlink_to(embedder)
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path))
    monkeypatch.setattr(practice, "HELD_OUT", [path for path in practice.HELD_OUT if path.stem == "laundry-service"])
    adapt_command(tiny_base(tmp_path / "tiny", "llama"), epochs=0.01, max_steps=2)
    (weights,) = tmp_path.glob("tiny-adapted-*.gguf")
    caller = Caller(BASICS, model=weights)
    assert caller.runtime.profile.made_from["models"] == [weights.stem]
    assert isinstance(traced(caller, "Greet Ada")[1][0].prompts, AdaptedPrompts)
