"""Grammars, judged by llama.cpp's own engine."""

import json
import random

import pytest
from jsonschema import Draft202012Validator
from random_schemas import random_object
from support import ROOT, SAMPLE, SHARED, function, load, needs_shared, run_app, shared_files

from gramcall import Catalog
from gramcall.catalog import compile_schema
from gramcall.grammar import Walker, call_grammar, value_grammar


def grammar_of(schema):
    return value_grammar(compile_schema(schema).root)


def check_both_directions(byte_engine, seed, walks):
    generator = random.Random(seed)
    schema, value = random_object(generator)
    compiled, validator = compile_schema(schema), Draft202012Validator(schema)
    grammar = value_grammar(compiled.root)
    assert byte_engine.accepts(grammar, value), (schema, value)
    texts = list(filter(None, (byte_engine.walk(grammar, generator) for _ in range(walks))))
    for text in texts:
        written = json.loads(text)
        assert Walker(grammar).allowed_length(text) == len(text)
        if not compiled.checked_afterwards:
            assert validator.is_valid(written), (schema, text)
            assert not compiled.violation(written), (schema, text)
    return len(texts)


@pytest.mark.parametrize("seed", range(60))
def test_valid_values_are_accepted_and_walks_validate(byte_engine, seed):
    assert check_both_directions(byte_engine, seed, walks=4)


TREE = {"$defs": {"n": {"type": "array", "items": {"$ref": "#/$defs/n"}}}, "$ref": "#/$defs/n"}
PAIR = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}, "required": ["b"]}


@pytest.mark.parametrize(
    ("schema", "allowed", "refused"),
    [
        ({"type": "integer", "minimum": -5, "exclusiveMaximum": 120}, [-5, 0, 119], [-6, 120, 1.5]),
        ({"type": "integer"}, [10**40], ["1", True]),
        ({"type": "number", "exclusiveMinimum": 0, "maximum": 1}, [0.001, 1, 1.0], [0, 0.0, 1.01, -0.5]),
        ({"type": "number"}, [2, 2.5, 1e-07], [float("nan"), float("inf")]),
        ({"type": "integer", "multipleOf": 15}, [0, 45, -30], [10]),
        ({"type": "string", "minLength": 2, "maxLength": 3}, ["ab", "\n\n\n", "😀😀😀"], ["a", "abcd"]),
        ({"type": "string", "maxLength": 2500}, ["a" * 2500], ["a" * 2501]),
        ({"type": "string", "format": "date"}, ["2024-02-29"], ["2023-02-29", "2024-13-01"]),
        ({"type": "string", "format": "ipv4"}, ["10.0.0.255"], ["10.0.0.256"]),
        ({"type": "string", "pattern": "^a.c$", "not": {"const": "abc"}}, ['a"c'], ["abc", "ac"]),
        ({"enum": ["a", "ab", 1, None, {"k": [1]}]}, ["a", "ab", 1, None, {"k": [1]}], ["b", 2, {}]),
        ({"type": "array", "items": {"enum": ["x", "y"]}, "uniqueItems": True}, [["y", "x"]], [["x", "x"]]),
        ({"allOf": [{"type": "integer", "minimum": 3}, {"maximum": 4}]}, [3, 4], [2, 5]),
        ({"anyOf": [{"enum": [0, 1]}, {"type": "boolean"}]}, [0, 1, True, False], [2]),
        ({"oneOf": [{"type": "string"}, {"type": "null"}]}, ["", None], [0]),
        (TREE, [[], [[], [[]]]], [[1]]),
        (PAIR, [{"b": 1}, {"a": 1, "b": 2}], [{}, {"a": 1}, {"b": 1, "c": 2}]),
        (PAIR | {"dependentRequired": {"b": ["a"]}}, [{"a": 1, "b": 2}], [{"b": 1}]),
        (PAIR | {"if": {"required": ["a"]}, "then": {"properties": {"b": {"const": 1}}}},
         [{"b": 2}, {"a": 0, "b": 1}], [{"a": 0, "b": 2}]),
        ({"type": "object", "patternProperties": {"^x": {"type": "null"}}, "additionalProperties": False},
         [{"x1": None}], [{"y": None}, {"x": 1}]),
    ],
)  # fmt: skip
def test_keywords_are_enforced(byte_engine, schema, allowed, refused):
    grammar = grammar_of(schema)
    assert [value for value in allowed + refused if byte_engine.accepts(grammar, value)] == allowed


@pytest.mark.parametrize(
    ("schema", "keyword", "invalid"),
    [
        ({"type": "array", "items": {"type": "string"}, "uniqueItems": True}, "uniqueItems", ["a", "a"]),
        ({"type": "string", "pattern": r"^(.)\1$"}, "pattern", "ab"),
        ({"type": "array", "contains": {"const": 1}}, "contains", [2]),
    ],
)
def test_what_the_grammar_cannot_say_is_listed_and_checked(schema, keyword, invalid):
    catalog = Catalog([function("f", value=schema)])
    assert f"f: value: {keyword}" in call_grammar(catalog).text.partition("root ::=")[0]
    assert catalog["f"].compiled.violation({"value": invalid})


def test_names_and_descriptions_cannot_break_out(byte_engine):
    names = ["get", "get.all", "get all", 'a"b', "a\\b", "天気", "x\nroot ::= .*", "{{ 7*7 }}", "\x00"]
    catalog = Catalog(function(name, "\nroot ::= .*\n{% raw %}", v={"enum": [name]}) for name in names)
    grammar = call_grammar(catalog)
    for name in names:
        assert byte_engine.accepts(grammar, {"name": name, "arguments": {"v": name}})
        assert not byte_engine.accepts(grammar, {"name": name, "arguments": {"v": name + "x"}})
    assert not byte_engine.accepts(grammar, {"name": "ge", "arguments": {"v": "get"}})


def test_a_large_catalogue_loads(byte_engine):
    grammar = call_grammar(Catalog(function(f"tool_{number}") for number in range(5000)))
    assert byte_engine.accepts(grammar, {"name": "tool_499", "arguments": {}})
    assert not byte_engine.accepts(grammar, {"name": "tool_5000", "arguments": {}})


def test_the_committed_grammar_is_fresh():
    assert run_app("grammar", "-f", SAMPLE).stdout == (ROOT / "grammars/functions_definition.gbnf").read_text()


@needs_shared
@pytest.mark.filterwarnings("ignore::gramcall.DefinitionWarning")
def test_real_definitions_give_grammars_that_load(byte_engine):
    catalogs = [Catalog.load(path) for path in shared_files("samples/mcp/*.json") + shared_files("samples/native/*")]
    for path in shared_files("bfcl/*.json"):
        catalogs += [Catalog(json.loads(line)["function"]) for line in path.read_text().split("\n") if line]
    assert len(catalogs) > 800
    assert all(not byte_engine.load(call_grammar(catalog)).complete for catalog in catalogs)


@needs_shared
def test_schemas_that_broke_other_generators(byte_engine):
    for case in load(SHARED / "data/schemas.jsonl"):
        catalog, name = Catalog([case["function"]]), case["function"]["name"]
        grammar = call_grammar(catalog)
        for arguments in case["accept"] + case["reject"]:
            accepted = byte_engine.accepts(grammar, {"name": name, "arguments": arguments})
            assert accepted == any(arguments is valid for valid in case["accept"]), (case["id"], arguments)
