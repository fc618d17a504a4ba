"""Which weights a model gets, and that ours are fresh."""

import json
import logging

import pytest
from scripted import TRUSTING
from support import WEATHER

from gramcall import ModelError, practice
from gramcall.ranking import features, store
from gramcall.ranking.profile import read_profile
from gramcall.weights.known import KNOWN

GRANITE = "granite-4.0-350m"


@pytest.fixture(autouse=True)
def _own_models_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path))


def stored(model, damage=lambda text: text):
    store.own_path(model).write_text(damage(TRUSTING.as_text()))
    return store.own_path(model)


def without_optional(text):
    document = json.loads(text)
    del document["weights"]["optional"]
    return json.dumps(document)


@pytest.mark.parametrize("name", [GRANITE, KNOWN[GRANITE].model_name, store.POOLED])
def test_we_ship_a_profile(name):
    assert any(read_profile(store.SHIPPED / store.file_name(name)).vector)


@pytest.mark.parametrize("path", sorted(store.SHIPPED.iterdir()), ids=lambda path: path.name)
def test_a_shipped_profile_is_made_from_todays_data_and_features(path):
    made_from, files = read_profile(path).made_from, practice.HELD_OUT if "adapted" in path.name else practice.FILES
    today = [practice.fingerprint(sorted(files[: made_from["catalogues"]])), features.fingerprint()]
    assert all(today)
    assert [made_from.get("practice"), made_from.get("features")] == today, "fit it again with `app model fit`"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace('"optional"', '"optoinal"'), "optional, optoinal"),
        (without_optional, "features are not this release's: optional"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "format 2"),
        (lambda text: text.replace('"optional": 6', '"optional": "much"'), "much"),
        (lambda text: text[:50], "cannot be used"),
        (lambda text: "[]", "cannot be used"),
    ],
)
def test_a_misspelt_missing_or_damaged_weight_is_an_error(damage, cause):
    with pytest.raises(ModelError, match=rf"mine\.profile\.json: .*{cause}.*`app model fit`"):
        read_profile(stored("mine", damage))


def test_a_users_own_profile_comes_first_and_a_stale_one_gives_way(caplog):
    shipped = store.profile_of(GRANITE)
    stored(GRANITE)
    assert store.profile_of(GRANITE).weights == TRUSTING.weights != shipped.weights
    path = stored(GRANITE, without_optional)
    assert store.profile_of(GRANITE) == shipped
    assert str(path) in caplog.text
    stored("mine", without_optional)
    assert store.profile_of("mine") is None


def test_a_models_name_cannot_lead_out_of_the_folder(tmp_path):
    assert {store.own_path(name).parent for name in ("../up", "/etc/x", "Org/Model 7B", "..")} == {tmp_path}


def test_a_model_with_no_profile_gets_the_pooled_one_and_is_told_once(scripted, caplog):
    scripted.profile = None
    with caplog.at_level(logging.INFO, "gramcall"):
        caller = scripted.caller([WEATHER])
        caller.call_many(["Weather in Oslo", "Weather in Lima"])
    assert caller.runtime.profile == store.pooled_profile()
    assert caplog.text.count("`app model fit ") == 1


def test_a_model_with_a_profile_is_told_nothing(scripted, caplog):
    with caplog.at_level(logging.INFO, "gramcall"):
        scripted.caller([WEATHER]).call("Weather in Oslo")
    assert caplog.text == ""
