import json
import os

import pytest
from support import BASICS, WEATHER, function, load, run_app, save

from gramcall import Catalog, practice
from gramcall.calling.runtime import Runtime, Settings
from gramcall.calling.searching import search_all
from gramcall.engine.jobs import without_engine
from gramcall.retrieval.query import Query
from gramcall.storage.cache import INDEXES, DiskCache

ASKED = ("there is to see", "I should visit", "is worth doing")
VALVES = [function(f"valve_{n}", f"Open valve number {n} of the boiler.") for n in range(120)]


def best(functions, text, method="fused"):
    return search_all(Runtime(Settings(method=method)), Catalog(functions), [text], 1)[0][0]


@pytest.mark.parametrize(
    "definition",
    [
        function("fetchInvoiceTotal"),
        function("fetch_invoice_total"),
        function("x1", invoice={"type": "string", "description": "Whose total to fetch."}),
        function("x2") | {"examples": ["What is the total of this invoice?"]},
    ],
)
@pytest.mark.parametrize("method", ["bm25", "dense", "fused"])
def test_names_parameters_and_examples_are_read(embedder, definition, method):
    assert best([*BASICS, definition], "the invoice total", method) == definition["name"]


def test_meaning_is_found_without_shared_words(embedder):
    assert best(BASICS, "Will it rain tomorrow?") == "get_weather"


def test_a_request_is_found_inside_a_long_message(embedder):
    chatter = "The committee met again and went over the minutes at some length. " * 12
    assert best(BASICS, f"{chatter}What is the weather in Oslo? {chatter}") == "get_weather"


def test_a_request_at_the_end_of_very_many_sentences_is_found(embedder):
    assert best(BASICS, "We met. " * 100 + "What is the weather in Oslo?") == "get_weather"


@pytest.mark.parametrize("text", ["I am off to the coast. Will it rain there? Is it?", "Is it? Any storms coming?"])
def test_a_large_catalogue_is_searched_by_each_sentences_keywords(embedder, monkeypatch, text):
    monkeypatch.setattr("gramcall.retrieval.dense._CONTENDERS", 3)
    monkeypatch.setattr("gramcall.retrieval.dense.LARGE", 3)
    assert best(BASICS, text, "dense") == "get_weather"


def test_a_second_embedder_ranks_the_same_whether_it_has_read_everything_or_only_the_best(embedder, monkeypatch):
    def ranked(**settings):
        runtime = Runtime(Settings(**settings))
        matches = without_engine(runtime.index(catalog).rank(Query("Will it rain tomorrow?"), 2))
        return [match.function.name for match in matches], matches[0].score, matches[0].closeness

    catalog = Catalog([*VALVES, *BASICS])
    INDEXES.clear()
    with monkeypatch.context() as patch:
        patch.setattr("gramcall.retrieval.index._WORTH_WAITING_AGAIN", 0)
        lazily = ranked()
    wholly, by_one = ranked(), ranked(embedder="minilm")
    assert lazily[0] == wholly[0]
    assert lazily[1] == pytest.approx(wholly[1], abs=0.002) != by_one[1]
    assert (wholly[0][0], wholly[2]) == ("get_weather", by_one[2])


def test_without_the_second_embedder_a_large_catalogue_is_still_searched(embedder, monkeypatch, caplog):
    monkeypatch.setattr("gramcall.calling.runtime.SECOND_EMBEDDER", "./missing.gguf")
    assert best([*VALVES, *BASICS], "Will it rain tomorrow?") == "get_weather"
    assert "ranked by one embedder" in caplog.text


@pytest.mark.slow
def test_other_languages_are_understood_among_a_thousand_functions(embedder):
    functions = {f.name: f for path in practice.FILES for f in practice.read_practice(path).catalog}
    volcano = function("volcano_eruptions", "List the recent eruptions of a volcano.")
    catalog = Catalog([*(function(f.name, f.description) for f in functions.values()), volcano])
    assert len(catalog) > 1000
    asked = ["Когда извергался этот вулкан?", "この火山はいつ噴火しましたか", "Wann ist der Vulkan ausgebrochen?"]
    assert search_all(Runtime(Settings()), catalog, asked, 1) == [["volcano_eruptions"]] * 3


def test_only_what_changed_is_embedded_and_damage_is_mended(embedder):
    def embedded(functions):
        runtime = Runtime(Settings())
        before = runtime.embedder.work.tokens
        runtime.index(Catalog(functions))
        return runtime.embedder.work.tokens - before

    INDEXES.clear()
    whole = embedded(VALVES)
    assert embedded(VALVES[::-1]) == 0
    assert 0 < embedded([*VALVES[1:], function("valve_0", "Close it.")]) < whole / 50
    for path in INDEXES.folder.iterdir():
        path.write_bytes(path.read_bytes()[:-3] + b"bad")
    assert embedded(VALVES) == whole
    assert best(VALVES, "open valve 77") == "valve_77"


def test_a_function_without_examples_is_not_crowded_out_by_those_with_many(embedder):
    questions = [f"Can you tell me what {thing} in {city}?" for city in ("Rome", "Lima") for thing in ASKED]
    guide = function("city_guide", "Sights of a city.") | {"examples": questions}
    rivals = [guide, function("tides", "High and low water.") | {"examples": ["When is high tide?"] * 6}]
    assert best([*rivals, WEATHER], "What is the forecast in Rome?") == "get_weather"
    assert best([*rivals, WEATHER], "What should I see in Rome?") == "city_guide"


def test_a_cache_keeps_to_its_bound():
    cache = DiskCache("bounded", 2500)
    for key in "abcde":
        cache.put(key, bytes(1000))
    assert 1000 < cache.size() <= 2500


@pytest.mark.parametrize("size", [0, 5, 500])
def test_a_cache_entry_that_was_cut_short_is_a_miss(size):
    cache = DiskCache("cut", 2500)
    cache.put("key", bytes(1000))
    assert cache.get("key") == bytes(1000)
    os.truncate(cache.folder / "key", size)
    assert cache.get("key") is None


def test_the_search_command(embedder, tmp_path):
    functions, prompts = save(tmp_path / "f.json", BASICS), save(tmp_path / "p.jsonl", ["Add these", "Greet Ada"])
    row = json.loads(run_app("search", "-f", functions, "-k", 2, "Is it raining?").stdout)
    assert (row["prompt"], row["tools"][0], len(row["tools"])) == ("Is it raining?", "get_weather", 2)
    run_app("search", "-f", functions, "-k", 1, "--method", "bm25", "-i", prompts, "-o", "out.jsonl")
    assert [row["tools"] for row in load(tmp_path / "out.jsonl")] == [["add_numbers"], ["greet"]]
