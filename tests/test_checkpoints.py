"""Hybrid and sliding-window models: whatever the cache has been through, scores are a fresh engine's."""

import random

import numpy as np
import pytest
from random_models import write_model

from gramcall.engine.engine import Engine
from gramcall.engine.jobs import Generate, Proposal, Score, generate, score

TEXT = random.Random(0).choices(range(97, 123), k=400)


@pytest.fixture(params=["lfm2", "gemma3"])
def start(request, tmp_path):
    path = write_model(tmp_path / "model.gguf", request.param)
    return lambda disk=False: Engine(path, context_size=1024, threads=1, disk_cache=disk)


def scores(engine, tokens, keep=()):
    return engine.run(score([Score(tokens, candidates=range(256), keep=keep)]))[0].candidates


def assert_same(ours, fresh):
    np.testing.assert_allclose(ours, fresh, atol=1e-3)


def test_prefixes_in_memory(start):
    engine = start()
    for length, tail in [(300, [65]), (100, [66, 67]), (100, [68]), (300, [65, 69]), (299, [70])]:
        assert_same(scores(engine, TEXT[:length] + tail), scores(start(), TEXT[:length] + tail))
    before = engine.work.tokens
    scores(engine, [*TEXT[:100], 71])
    assert engine.work.tokens - before == 1


def test_prefixes_on_disk(start):
    scores(start(disk=True), TEXT, keep=(40, 300))
    engine = start(disk=True)
    assert_same(scores(engine, [*TEXT[:300], 65], keep=(40, 300)), scores(start(), [*TEXT[:300], 65]))
    assert engine.work.tokens == 1
    # The cells behind the window were not in the file.
    assert_same(scores(engine, [*TEXT[:200], 66]), scores(start(), [*TEXT[:200], 66]))


class WrongDrafts:
    def propose(self, output):
        return Proposal("", "0123456")

    def favour(self, output):
        return 0.0


def test_a_rejected_draft_leaves_nothing_behind(start):
    used = start()
    plain, drafted = (
        engine.run(generate(Generate(TEXT[:60], 12, "root ::= [a-z]+", guide, open_ended=True)))
        for engine, guide in ((start(), None), (used, WrongDrafts()))
    )
    assert (drafted.tokens, len(plain.tokens)) == (plain.tokens, 12)
    assert used.work.tokens > 72
    assert_same([pick.logprob for pick in drafted.picks], [pick.logprob for pick in plain.picks])
    assert_same(scores(used, TEXT[:60] + plain.tokens), scores(start(), TEXT[:60] + plain.tokens))


def test_many_branches_at_once(start):
    chance = random.Random(1)
    prompts = [TEXT[: chance.choice([30, 90, 200])] + chance.choices(range(65, 70), k=3) for _ in range(40)]
    together = start().run(score([Score(tokens, candidates=range(256)) for tokens in prompts]))
    for tokens, scored in list(zip(prompts, together, strict=True))[::4]:
        assert_same(scored.candidates, scores(start(), tokens))
