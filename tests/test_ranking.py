"""The ranker and its registry of features, under weights that are set here."""

import itertools
import math
import random

import numpy as np
import pytest
from scripted import TRUSTING
from support import BASICS, WEATHER, function, traced

from gramcall import Edit
from gramcall.ranking import registry
from gramcall.ranking.features import FEATURES
from gramcall.ranking.outcomes import Outcomes
from gramcall.ranking.profile import Profile, tuned_profile
from gramcall.ranking.ranker import rank

OPTIONAL = {"type": "string", "optional": True}
FORECAST = function("get_forecast", "Get the forecast.", city="string", note=OPTIONAL)
TEXT = "Forecast for Oslo or Lima, briefly"


def forecast(**arguments):
    return "get_forecast", arguments


def weighing(**weights):
    return Profile({**TRUSTING.weights, **weights})


@pytest.fixture
def evidence(scripted):
    """Of a model that is in doubt about the function, a required value and an optional one."""
    calls = [forecast(city="Oslo"), forecast(city="Oslo", note="briefly"), forecast(city="Lima")]
    others = [(0.2, ("get_weather", {"city": "Oslo"})), (0.1, "Hm.")]
    scripted.wavers("Oslo", *zip((0.35, 0.21, 0.14), calls, strict=True), *others)
    return traced(scripted.caller([FORECAST, *BASICS]), TEXT)[1][0].evidence


def test_a_feature_is_registered_once_by_its_name_and_counts_in_its_own_scope(monkeypatch):
    monkeypatch.setattr(registry, "FEATURES", {})

    @registry.feature("decline")
    def length(evidence):
        return len(evidence)

    @registry.feature("argument")
    def is_empty(evidence):
        return not evidence

    assert list(registry.FEATURES) == ["length", "is_empty"]
    assert (registry.measured("decline", "abc").tolist(), registry.measured("argument", "").tolist()) == (
        [3, 0],
        [0, 1],
    )
    with pytest.raises(ValueError, match="two features called length"):
        registry.feature("function")(length)


def test_every_feature_is_a_finite_number(evidence):
    outcomes = Outcomes.of(evidence)
    for table in (outcomes.features, outcomes.argument_features):
        assert table.shape[1] == len(FEATURES)
        assert np.isfinite(table).all()


def listed_one_by_one(outcomes, weights):
    """The probability of each function with each set of arguments, by listing every subset."""
    totals = {}
    for place, row in enumerate(outcomes.rows):
        own = np.flatnonzero((outcomes.owners == place) & outcomes.keepable)
        for kept in (list(c) for size in range(len(own) + 1) for c in itertools.combinations(own, size)):
            values = {outcomes.arguments[i].argument.name: outcomes.arguments[i].argument.value for i in kept}
            key = (row.function and row.function.name, row.hypothesis and repr(values))
            score = (outcomes.features[place] + outcomes.argument_features[kept].sum(0)) @ weights
            totals[key] = totals.get(key, 0) + math.exp(score)
    return {key: total / sum(totals.values()) for key, total in totals.items()}


def test_under_any_weights_the_probabilities_are_those_of_the_outcomes(evidence):
    for seed in range(20):
        chance = random.Random(seed)
        profile = Profile({name: chance.gauss(0, 0.3) for name in FEATURES})
        ranking, wanted = rank(evidence, profile), listed_one_by_one(Outcomes.of(evidence), profile.vector)
        probabilities = [answer.probability for answer in ranking.answers]
        assert probabilities == sorted(probabilities, reverse=True)
        assert sum(probabilities) <= 1 + 1e-9
        (decline,) = [answer.probability for answer in ranking.answers if not answer.function]
        assert decline == pytest.approx(wanted[None, None])
        assert decline + sum(share for _, share in ranking.functions) == pytest.approx(1)
        for call in (answer for answer in ranking.answers if answer.is_call):
            assert call.probability == pytest.approx(wanted[call.function.name, repr(call.values)])


def test_a_tuned_models_own_probabilities_stand_to_the_power_of_its_caution(evidence):
    plain, cautious = (rank(evidence, tuned_profile(caution)).answers for caution in (1.0, 2.0))
    assert [a.values for a in plain[:2]] == [{"city": "Oslo"}, {"city": "Oslo", "note": "briefly"}]
    assert [a.probability for a in plain[:5]] == pytest.approx([0.35, 0.21, 0.2, 0.14, 0.1], abs=0.005)
    assert [a.probability for a in cautious] == pytest.approx([a.probability**2 for a in plain])


def test_a_function_that_is_asked_for_cannot_be_declined(evidence):
    ranking = rank(evidence, tuned_profile(1.0), may_decline=False)
    assert [answer.probability for answer in ranking.answers if not answer.function] == [0]
    assert sum(share for _, share in ranking.functions) == pytest.approx(1)


def test_the_deciding_features_are_those_that_pull_most(evidence):
    zero = dict.fromkeys(FEATURES, 0.0)
    deciding = rank(evidence, Profile(zero | {"required": 3.0, "decline_logprob": -0.5})).deciding
    assert dict(deciding[:2]) == pytest.approx({"required": 3, "decline_logprob": 0.5 * math.log(0.1)}, abs=0.01)


def test_dropping_an_optional_argument_is_an_edit(scripted):
    scripted.says("Oslo", forecast(city="Oslo", note="briefly"))
    assert scripted.caller([FORECAST]).call(TEXT).edits == ()
    scripted.profile = weighing(optional=-6)
    result = scripted.caller([FORECAST]).call(TEXT)
    assert result.parameters == {"city": "Oslo"}
    assert result.edits == (Edit("note", "briefly", None, "the request does not give it"),)


def test_an_empty_optional_value_is_dropped(scripted):
    scripted.says("Oslo", forecast(city="Oslo", note=""))
    result = scripted.caller([FORECAST]).call(TEXT)
    assert (result.parameters, result.edits) == (
        {"city": "Oslo"},
        (Edit("note", "", None, "the request does not give it"),),
    )


def test_an_optional_value_that_its_schema_refuses_is_dropped_with_the_cause(scripted):
    tags = {"type": "array", "items": "string", "uniqueItems": True, "optional": True}
    scripted.says("Oslo", forecast(city="Oslo", tags=["Lima", "Lima"]))
    result = scripted.caller([function("get_forecast", "Get the forecast.", city="string", tags=tags)]).call(TEXT)
    assert result.parameters == {"city": "Oslo"}
    assert [(edit.parameter, "non-unique" in edit.why) for edit in result.edits] == [("tags", True)]


def test_a_required_value_that_is_likelier_wrong_than_right_is_asked_for(scripted):
    scripted.says("Oslo", ("get_weather", {"city": "Oslo"}))
    scripted.profile = weighing(required=-6)
    assert scripted.caller([WEATHER]).call(TEXT).missing == ("city",)
    assert scripted.caller([WEATHER], require_call=True).call(TEXT).parameters == {"city": "Oslo"}


def test_a_value_of_the_models_own_making_is_the_rankers_to_weigh(scripted):
    post = function("post", "Post a message.", message="string")
    scripted.wavers("Post", (0.8, ("post", {"message": "Dear all"})), (0.2, ("post", {"message": "hi"})))
    evidence = traced(scripted.caller([post]), "Post 'hi'")[1][0].evidence
    profiles = (TRUSTING, weighing(reworded=-8, invented=-8, words_taken=8))
    assert [rank(evidence, profile).answers[0].values["message"] for profile in profiles] == ["Dear all", "hi"]
