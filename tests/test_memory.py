import gc
import re
import tracemalloc
import weakref

import numpy as np
import pytest
import regex
from support import WEATHER, function

from gramcall import Catalog, memory
from gramcall.calling.runtime import Runtime, Settings
from gramcall.catalog import compile_schema
from gramcall.engine.judge import Judge, Judges
from gramcall.grammar import value_grammar, walker
from gramcall.memory import MEGABYTE, MemoryCache, size_of
from gramcall.schema.matching import matches


def left_behind(work):
    """The bytes that are still allocated once the work is done."""
    tracemalloc.start()
    try:
        work()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


@pytest.fixture
def small_budgets(monkeypatch):
    monkeypatch.setattr(memory, "SHARED", MemoryCache(MEGABYTE // 2))
    monkeypatch.setattr("gramcall.calling.runtime._INDEXES_BYTES", MEGABYTE // 2)
    monkeypatch.setattr(walker._budget, "most_bytes", MEGABYTE // 4)


def test_the_least_recently_used_goes_and_one_too_large_is_not_kept():
    cache, made = MemoryCache(2500), []
    for key in "abacabzza":
        cache.get(key, lambda key=key: made.append(key) or key * (9000 if key == "z" else 900))
    assert "".join(made) == "abcbzz"


@pytest.mark.parametrize(
    "make",
    [
        lambda: {str(n) * 500: None for n in range(200)},
        lambda: np.zeros(100_000)[:1],
        lambda: compile_schema({"properties": {f"p{n}": {"enum": [f"a{n}", n]} for n in range(300)}}),
        lambda: value_grammar(compile_schema({"type": "string", "pattern": "^[a-f]{150}x$"}).root),
    ],
)
def test_a_size_is_near_what_was_allocated(make, monkeypatch):
    monkeypatch.setattr(memory, "SHARED", MemoryCache(0))
    make()  # for what is imported on first use
    kept = []
    allocated = left_behind(lambda: kept.append(make()))
    assert allocated * 0.8 < size_of(kept) < allocated * 3


def test_a_stream_of_distinct_tool_lists_leaves_a_bounded_amount_behind(small_budgets):
    runtime = Runtime(Settings(method="bm25"))

    def serve(numbers):
        for number in numbers:
            choices = {"enum": [f"{number} {n} " + "x" * 1000 for n in range(40)]}
            catalog = Catalog([{"name": "pick", "parameters": {"type": "object", "properties": {"one": choices}}}])
            runtime.index(catalog)
            grammar = value_grammar(catalog["pick"].compiled.root)
            walker.Walker(grammar).feed(f'{{"one": "{number} 0 ' + "x" * 300)
            assert grammar.text

    serve([0])
    assert left_behind(lambda: serve(range(1, 40))) < 2 * MEGABYTE


def test_large_patterns_are_not_left_with_the_libraries(small_budgets):
    def check(numbers):
        for number in numbers:
            assert matches(rf"^\p{{L}}+{number}$", f"é{number}")

    check([0])
    assert not [key for library in (re, regex._main) for key in library._cache if len(str(key)) > 10_000]


def test_a_walker_goes_on_rightly_when_its_steps_are_forgotten(monkeypatch):
    monkeypatch.setattr(walker._budget, "most_bytes", 5000)
    grammar = value_grammar(compile_schema({"enum": ["ab" * 100 + "c", "ab" * 100 + "d"]}).root)
    assert walker.Walker(grammar).forced() == ('"' + "ab" * 100, False)
    assert len(grammar.memo["steps"]) < 20


def test_an_index_lasts_as_long_as_its_catalogue_however_large(small_budgets):
    runtime, large = Runtime(Settings(method="bm25")), Catalog([function("read", "word " * 200_000)])
    index = weakref.ref(runtime.index(large))
    small = runtime.index(Catalog([WEATHER]))
    assert runtime.index(large) is index()
    del large
    assert index() is None
    assert runtime.index(Catalog([WEATHER])) is small


def test_parsed_grammars_are_kept_by_their_size(scripted, monkeypatch):
    engine, parsed, parse = scripted.caller().engine, [], Judge.parse
    monkeypatch.setattr("gramcall.engine.judge._PARSED_BYTES", MEGABYTE // 2)
    monkeypatch.setattr(Judge, "parse", lambda text, vocabulary: parsed.append(text) or parse(text, vocabulary))
    judges, small = Judges(engine.vocabulary), [f'root ::= "{n}"' for n in range(100)]
    large = [f'root ::= "{n}" [a-z]{{0,1500}}' for n in range(4)]
    for grammar in small * 2 + large * 2:
        judges.fresh(grammar)
    assert parsed == small + large * 2
