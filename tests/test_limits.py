"""Large and awkward input gives the right answer, or is refused. `benchmarks/growth.py` times it."""

import json
import random

import pytest
from support import function

from gramcall import Catalog, DefinitionError, InputError, limits
from gramcall.calling.runtime import Runtime, Settings
from gramcall.calling.searching import search_all
from gramcall.grammar import value_grammar
from gramcall.storage.documents import check_count, read_document


def test_every_range_of_integers_holds_its_own_and_no_others(byte_engine):
    chance = random.Random(0)
    for _ in range(60):
        low, high = sorted(chance.randint(-(10 ** chance.randint(0, 4)), 10 ** chance.randint(0, 4)) for _ in "ab")
        bounds = dict(chance.sample([("minimum", low), ("exclusiveMaximum", high + 0.5)], chance.randint(1, 2)))
        schema = Catalog([function("f", a={"type": "integer", **bounds})])["f"].compiled
        grammar = value_grammar(schema.members[0].node)
        for value in {0, *(edge + step for edge in (low, high, 100, -100) for step in (-1, 0, 1)), 10**6, -(10**6)}:
            assert byte_engine.accepts(grammar, value) != bool(schema.violation({"a": value})), (bounds, value)
        assert not any(byte_engine.accepts_text(grammar, text) for text in ("-0", "01", ""))


def test_values_are_counted_before_they_are_parsed(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_VALUES", 10)
    monkeypatch.setattr("gramcall.storage.documents._CHUNK", 7)
    texts = [',,\\",,', "\\", '",'] * 4
    check_count(json.dumps(texts[:10]), "a.json")
    with pytest.raises(InputError, match=r"a\.json: holds more than the limit of 10 values"):
        check_count(json.dumps(texts[:11]), "a.json")


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="256 MiB"):
        read_document(tmp_path / "big.json")


@pytest.mark.parametrize(
    ("limit", "schema"),
    [
        (limits.PROPERTIES, lambda n: {"type": "object", "properties": {f"p{i}": "string" for i in range(n)}}),
        (limits.SCHEMA_ALTERNATIVES, lambda n: {"anyOf": [{"const": i} for i in range(n)]}),
        (limits.SCHEMA_ALTERNATIVES, lambda n: {"oneOf": [{"const": i, "title": "A"} for i in range(n)]}),
        (limits.MINIMUM_SIZE, lambda n: {"type": "string", "minLength": n}),
    ],
)
def test_a_schema_at_a_limit_loads_and_one_past_it_does_not(limit, schema):
    assert Catalog([function("f", a=schema(limit))])["f"].compiled.members
    with pytest.raises(DefinitionError, match="limit"):
        Catalog([function("f", a=schema(limit + 1))])


def test_an_enum_of_thousands_is_chosen_from_and_not_shown(scripted):
    scripted.says("Reserve bay-9876", ("reserve", {"bay": "bay-9876"}))
    reserve = function("reserve", "Reserve a bay.", bay={"enum": [f"bay-{n}" for n in range(10_000)], "optional": True})
    assert scripted.caller([reserve]).call("Reserve bay-9876").parameters == {"bay": "bay-9876"}


def test_a_large_catalogue_answers_before_it_is_embedded(embedder, monkeypatch):
    monkeypatch.setattr("gramcall.retrieval.index._WORTH_WAITING_FOR", 20)
    monkeypatch.setattr("gramcall.retrieval.index._EMBEDDED_A_REQUEST", 4)
    catalog = Catalog(
        [*(function(f"sluice_{n}", f"Open sluice {n}.") for n in range(40)), function("dim", "Dim a lamp.")]
    )
    runtime = Runtime(Settings())
    assert (search_all(runtime, catalog, ["Dim the lamp"], 1), runtime.index(catalog).is_whole) == ([["dim"]], False)
    runtime.index(catalog).expect(len(catalog))
    assert search_all(Runtime(Settings()), catalog, ["It is too bright in here"], 1) == [["dim"]]
