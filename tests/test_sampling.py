import numpy as np
import pytest

from gramcall.engine.decoding import Generating
from gramcall.engine.jobs import Generate, Sampling
from gramcall.engine.sampling import draw

TOKENS = [40, 41, 42, 43]
LOGITS = np.log([0.5, 0.3, 0.15, 0.05]) + 5


def test_a_seeds_draw_holds_where_near_ties_change_places_and_follows_the_odds():
    def drawn(seed, gap):
        return draw(Sampling(1.0, seed=seed), [0, 1, 2], np.array([0, gap, np.log(2)]))

    one, other = ([drawn(seed, gap) for seed in range(400)] for gap in (1e-6, -1e-6))
    assert one == other
    assert np.bincount(one) / 400 == pytest.approx([0.25, 0.25, 0.5], abs=0.07)


def test_a_seed_draws_anew_at_each_position_whatever_the_candidates_order():
    sampling = Sampling(1.0, seed=3)
    drawn = [draw(sampling, TOKENS, LOGITS, [7] * n) for n in range(200)]
    assert set(drawn) == set(TOKENS)
    assert drawn == [draw(sampling, TOKENS[::-1], LOGITS[::-1], [7] * n) for n in range(200)]


@pytest.mark.parametrize(
    ("setting", "left"),
    [
        ({"top_k": 2}, {40, 41}),
        ({"top_k": 10**12}, {40, 41, 42, 43}),
        ({"top_p": 0.9}, {40, 41, 42}),
        ({"top_p": 0.0}, {40}),
        ({"min_p": 0.5}, {40, 41}),
        ({"min_p": 1.0}, {40}),
        ({"typical_p": 0.1}, {41}),
    ],
)
def test_a_draw_is_narrowed(setting, left):
    assert {draw(Sampling(1.0, seed=seed, **setting), TOKENS, LOGITS) for seed in range(200)} == left


@pytest.mark.parametrize(
    ("setting", "written", "wanted"),
    [
        ({}, [40, 40], 40),
        ({"presence_penalty": 0.3}, [40, 40], 40),
        ({"presence_penalty": 0.6}, [40], 41),
        ({"frequency_penalty": 0.3}, [40], 40),
        ({"frequency_penalty": 0.3}, [40, 40], 41),
        ({"frequency_penalty": -2}, [43, 43], 43),
        ({"repeat_penalty": 1.5}, [40, 41], 42),
        ({"repeat_penalty": 1.5, "penalty_window": 1}, [40, 41], 40),
        ({"repeat_penalty": 1.5, "penalty_window": 3}, [40, 41], 42),
        ({"repeat_penalty": 1.5, "penalty_window": 0}, [40], 40),
    ],
)
def test_penalties_count_at_a_temperature_of_0(setting, written, wanted):
    assert draw(Sampling(**setting), TOKENS, LOGITS, written) == wanted


def test_penalties_reach_past_the_best_few_tokens_and_spare_the_prompt(scripted):
    engine = scripted.caller().engine
    logits = np.full(engine.vocabulary.size, -20, np.float32)
    logits[48:98] = np.linspace(1, 0, 50)
    writing = Generating(Generate([48, 49], 40, sampling=Sampling(presence_penalty=2)), engine.vocabulary, None, 99)
    while not writing.result:
        writing.read([logits])
    assert writing.result.tokens == list(range(48, 88))
