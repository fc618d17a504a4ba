import json
import os

import pytest
from support import BASICS, WEATHER, function, load, run_app, save

from gramcall import Catalog
from gramcall.calling.runtime import Runtime, Settings
from gramcall.calling.searching import search_all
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
    assert best(BASICS, text, "dense") == "get_weather"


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
