"""The practice data, what is learned from labelled requests, and `app model fit`."""

import itertools

import numpy as np
import pytest
from support import BASICS, function, traced

from gramcall import Call, practice
from gramcall.evaluation.drills import drills
from gramcall.evaluation.fitting import chosen_drills
from gramcall.ranking import features, store
from gramcall.ranking.learning import Case, Label, labelled, learn, loss
from gramcall.ranking.outcomes import Outcomes
from gramcall.ranking.profile import read_profile

# The first three are features of rows, and the last two of arguments.
WEIGHTS = np.array([1.5, -0.7, 0.0, 1.0, -2.0])
OWNERS = np.array([1, 1, 2])
FORECAST = function("get_forecast", "Get the forecast.", city="string", days={"type": "integer", "optional": True})


@pytest.mark.filterwarnings("error")
def test_the_practice_data_obeys_its_schemas():
    for given in map(practice.read_practice, practice.FILES):
        assert given.exercises, given.name
        for exercise in given.exercises + given.log:
            for call in exercise.calls:
                schema, place = given.catalog[call.name].compiled, (given.name, exercise.request.text)
                required = {member.name for member in schema.members if member.required}
                assert required - call.parameters.keys() == set(exercise.missing), place
                assert call.parameters.keys() <= {member.name for member in schema.members}, place
                assert not any(schema.violation(call.parameters, under=name) for name in call.parameters), place
                assert exercise.missing or not schema.violation(call.parameters), place


def test_every_catalogue_is_listed_and_an_adapted_profile_is_fitted_on_none_that_was_trained_on():
    assert sorted(practice.FILES) == sorted(practice.FILES[0].parent.glob("*.jsonl"))
    fitted_on = {drill.catalogue for drill in chosen_drills(3, is_adapted=True)}
    assert len(fitted_on) == 3
    assert fitted_on.isdisjoint(path.stem for path in practice.TRAINED_ON)


def test_drills_repeat_and_their_answers_are_among_their_functions():
    given = practice.read_practice(practice.FILES[0])
    first, second = ([(d.request, d.label, d.earlier) for d in drills(given)] for _ in range(2))
    assert first == second
    assert all(call.name in d.catalog and call not in d.earlier for d in drills(given) for call in d.label.calls)


def drawn_case(chance):
    """Three rows and three arguments, with the right outcome drawn from all of them by `WEIGHTS`."""
    rows, arguments = chance.normal(size=(3, 5)) * [1, 1, 1, 0, 0], chance.normal(size=(3, 5)) * [0, 0, 0, 1, 1]
    subsets = [np.array(kept) for kept in itertools.product([False, True], repeat=3)]
    outcomes = [(row, kept) for row in range(3) for kept in subsets if all(OWNERS[kept] == row)]
    odds = np.exp([(rows[row] + arguments[kept].sum(0)) @ WEIGHTS for row, kept in outcomes])
    row, kept = outcomes[chance.choice(len(outcomes), p=odds / odds.sum())]
    return Case(rows, arguments, OWNERS, np.ones(3, bool), np.arange(3) == row, kept, ~kept)


@pytest.fixture(scope="module")
def cases():
    chance = np.random.default_rng(0)
    return [drawn_case(chance) for _ in range(3000)]


def test_learning_recovers_the_weights_that_made_the_cases(cases):
    weights = learn(cases)
    assert weights == pytest.approx(WEIGHTS, abs=0.15)
    assert loss(cases, weights) <= loss(cases, WEIGHTS) < loss(cases, np.zeros(5))


def test_a_feature_that_is_left_out_stays_at_zero_and_costs_what_it_is_worth(cases):
    whole = loss(cases, learn(cases))
    for place, is_worth_it in ((0, True), (2, False)):
        weights = learn(cases, np.arange(5) != place)
        assert (weights[place], loss(cases, weights) > whole + 0.01) == (0, is_worth_it)


@pytest.mark.parametrize(
    ("label", "right", "kept"),
    [
        (Label([Call("get_forecast", {"city": "oslo", "days": 3})]), "hypothesis", ["city", "days"]),
        (Label([Call("get_forecast", {"city": "Oslo"})]), "hypothesis", ["city"]),
        (Label([Call("get_forecast", {})], ["city"]), "hypothesis", ["days"]),
        (Label([Call("get_forecast", {"city": "Lima"})]), "get_forecast", None),
        (Label([Call("greet", {"name": "Oslo"})]), "greet", None),
        (Label(), None, None),
    ],
)
def test_a_label_marks_the_outcome_that_gives_its_answer(scripted, label, right, kept):
    scripted.says("Oslo", ("get_forecast", {"city": "Oslo", "days": 3}))
    outcomes = Outcomes.of(traced(scripted.caller([FORECAST, *BASICS]), "Forecast for Oslo for 3 days")[1][0].evidence)
    case = labelled(outcomes, label)
    (row,) = itertools.compress(outcomes.rows, case.right_rows)
    assert ("hypothesis" if row.hypothesis else row.function and row.function.name) == right
    if kept:
        assert [one.argument.name for one in itertools.compress(outcomes.arguments, case.right_to_keep)] == kept
    assert labelled(outcomes, Label([Call("unlisted", {})])) is None


def test_the_command_writes_a_profile_that_is_then_used(app, scripted, embedder, tmp_path, monkeypatch):
    (tmp_path / embedder.name).symlink_to(embedder)
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path))
    monkeypatch.setattr("gramcall.calling.runtime.profile_of", store.profile_of)
    for drill in (drill for drill in chosen_drills(1) if drill.label.calls and drill.kind not in ("later", "lone")):
        scripted.says(drill.request.text, *((call.name, call.parameters) for call in drill.label.calls))
    assert scripted.caller().runtime.profile == store.pooled_profile()
    done = app("model", "fit", "--catalogues", 1)
    assert (done.code, done.out) == (0, ""), done.err
    profile = read_profile(tmp_path / "scripted.profile.json")
    made_from = [profile.made_from[key] for key in ("models", "practice", "features")]
    assert made_from == [["scripted"], practice.fingerprint(practice.FILES[:1]), features.fingerprint()]
    scripted.says("Greet Ada", ("greet", {"name": "Ada"}))
    caller = scripted.caller(BASICS)
    assert caller.runtime.profile == profile
    assert caller.call("Greet Ada").calls == (Call("greet", {"name": "Ada"}),)


def test_a_pooled_profile_needs_a_file_of_its_own(app):
    done = app("model", "fit", "one.gguf", "other.gguf")
    assert (done.code, "name its file with -o" in done.err) == (2, True)
