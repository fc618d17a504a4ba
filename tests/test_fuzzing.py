"""Mangled definitions and random patterns end in a grammar or in our own error. Raise FUZZ_ROUNDS for a long run."""

import json
import os
import random

import pytest
from random_schemas import random_object
from test_grammar import check_both_directions

from gramcall import Catalog, InputError
from gramcall.catalog import compile_schema
from gramcall.catalog.spellings import KEYWORDS
from gramcall.grammar import call_grammar, value_grammar
from gramcall.schema.matching import matches

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 300))
KEYS = [*sorted(KEYWORDS), "name", "parameters", "tools", "function", "api_list", "args_names", "nullable"]
ODD = [
    None,
    True,
    False,
    0,
    -1,
    3,
    2.5,
    10**30,
    1e300,
    1e-300,
    "",
    "#",
    "#/properties",
    "list[",
    "object",
    "(",
    "\ud800",
]
ODD += [[], [[]], ["a"], [{}], [None], {}, {"a": {}}, {"a": ["b"]}, {"$ref": "#"}, {"type": "null"}, {"not": {}}]
PIECES = [
    *'ab1-.*+?|()[]^$\\"é{}',
    r"\d",
    r"\W",
    r"\s",
    r"\b",
    r"\1",
    "{2}",
    "{1,3}",
    "{2,}",
    "(?:",
    "(?=",
    "(?!",
    "[^",
]
PIECES += ["[a-c]", "(a|b)", r"\p{L}", r"\u0041", r"\x00", r"\n", "(?i)", "(?<n>", "{300}", "*?"]


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


@pytest.mark.filterwarnings("ignore::gramcall.DefinitionWarning")
def test_mangled_definitions(byte_engine):
    loaded = 0
    for seed in range(ROUNDS):
        generator = random.Random(seed)
        document = json.loads(json.dumps([{"name": "f", "parameters": random_object(generator, 2)[0]}]))
        for _ in range(generator.randint(1, 3)):
            target, odd = generator.choice(list(containers(document))), json.loads(json.dumps(generator.choice(ODD)))
            if isinstance(target, dict):
                target[generator.choice(generator.choice([KEYS, list(target) or KEYS]))] = odd
            else:
                target.append(odd)
        try:
            catalog = Catalog(document)
        except InputError:
            continue
        if catalog:
            assert byte_engine.walk(call_grammar(catalog), generator, 200) != "", document
            loaded += 1
    assert loaded > ROUNDS / 10


def test_random_patterns(byte_engine):
    walked = 0
    for seed in range(ROUNDS):
        generator = random.Random(seed)
        pattern = "".join(generator.choices(PIECES, k=generator.randint(1, 6)))
        try:
            schema = compile_schema({"type": "string", "pattern": pattern})
        except InputError:
            continue
        text = byte_engine.walk(value_grammar(schema.root), generator, 400)
        if text and not schema.checked_afterwards:
            assert matches(pattern, json.loads(text)), (pattern, text)
            walked += 1
    assert walked > ROUNDS / 10


def test_many_walks(byte_engine):
    assert sum(check_both_directions(byte_engine, 1000 + seed, 10) for seed in range(ROUNDS // 10)) > ROUNDS * 0.9
