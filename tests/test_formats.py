"""Definitions as other tools write them, and schemas of older drafts."""

import re
from re import _parser

import pytest
from support import SHARED, function, load, needs_shared, save, shared_files

from gramcall import Catalog, DefinitionError, DefinitionWarning
from gramcall.grammar import call_grammar
from gramcall.schema.matching import matches

SERVICES = """
ring_bell:
  name: Ring the bell
  target: {entity: {domain: siren}}
  fields:
    times: {required: true, description: How often., selector: {number: {min: 1, max: 9}}}
    more:
      collapsed: true
      fields:
        tones: {selector: {select: {multiple: true, options: [low, {label: High, value: high}]}}}
reload:
"""
BODY = {"type": "object", "required": ["id", "kind"], "properties": {"id": {"type": "string", "readOnly": True}}}
BODY["properties"] |= {"kind": {"type": "string"}, "shelf": {"type": "integer"}}


def names(function):
    return [member.name + "!" * member.required for member in function.compiled.members]


def test_openapi_3():
    parameters = [{"$ref": "#/components/parameters/shelf"}, {"name": "Accept", "in": "header", "schema": {}}]
    body = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Jar"}}}}
    jar = BODY | {"properties": BODY["properties"] | {"inner": {"$ref": "#/components/schemas/Jar"}}}
    shelf = {"name": "shelf", "in": "path", "schema": {"type": "integer", "maximum": 5}}
    item = {
        "parameters": parameters,
        "put": {"summary": "Store a jar", "requestBody": body},
        "delete": {"operationId": "clear"},
    }
    components = {"schemas": {"Jar": jar}, "parameters": {"shelf": shelf}}
    store, clear = Catalog({"openapi": "3.1.0", "paths": {"/shelves/{shelf}": item}, "components": components})
    assert (store.name, store.description, names(clear)) == ("put_shelves_shelf", "Store a jar.", ["shelf!"])
    assert names(store) == ["shelf!", "kind!", "field_shelf", "inner"]
    assert store.compiled.violation({"shelf": 1, "kind": "a", "inner": {"kind": 2}}).path == ("inner", "kind")


def test_openapi_2():
    tags = {"name": "tags", "in": "query", "type": "array", "items": {"type": "string"}, "required": True}
    body = {"name": "jar", "in": "body", "schema": {"$ref": "#/definitions/Jar"}}
    paths = {
        "/jars": {
            "post": {"parameters": [tags, body]},
            "put": {"parameters": [{"name": "f", "in": "formData", "type": "file"}]},
        }
    }
    catalog = Catalog({"swagger": "2.0", "paths": paths, "definitions": {"Jar": BODY}})
    assert [*map(names, catalog)] == [["tags!", "kind!", "shelf"], ["f"]]


@pytest.mark.parametrize(
    ("parameter", "cause"), [({"$ref": "other.yaml#/a"}, "nothing is fetched"), ({"name": "a"}, "'in' is missing")]
)
def test_a_broken_operation_is_named(tmp_path, parameter, cause):
    path = save(tmp_path / "api.json", {"openapi": "3.0.0", "paths": {"/a": {"get": {"parameters": [parameter]}}}})
    with pytest.raises(DefinitionError, match=rf"api\.json: GET /a: .*{cause}"):
        Catalog.load(path)


def test_home_assistants_services(tmp_path):
    (tmp_path / "services.yaml").write_text(SERVICES)
    ring, reload = Catalog.load(tmp_path / "services.yaml")
    assert (ring.name, ring.description, names(reload)) == ("ring_bell", "Ring the bell", [])
    assert names(ring) == ["entity_id", "device_id", "area_id", "times!", "tones"]
    assert not ring.compiled.violation({"times": 9, "tones": ["high"]})
    assert ring.compiled.violation({"times": 10})


@pytest.mark.parametrize(
    "document",
    [
        {"title": "f", "type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]},
        [{"spec": function("f", a="string"), "function": {"type": "script", "sequence": []}}],
        [{"name": "f", "fields": {"a": {"type": "string"}}}],
        [{"name": "f", "parameters": {"a": "string"}, "returns": {"type": "number"}}],
    ],
)
def test_other_ways_to_say_the_same(document):
    assert [(f.name, names(f)) for f in Catalog(document)] == [("f", ["a!"])]


@pytest.mark.parametrize("key", ["paramters", "inputs", "wants", "properties"])
def test_parameters_under_an_unknown_key_are_an_error(key):
    with pytest.raises(DefinitionError, match=f"function 'f': the key '{key}'"):
        Catalog([{"name": "f", key: {"a": {"type": "string"}}}])


def test_a_function_may_still_have_none():
    others = {"outputSchema": BODY, "returns": {"type": "string"}, "tags": ["string"], "annotations": {"title": "text"}}
    catalog = Catalog([{"name": "f", **others}, {"name": "g", "parameters": {"type": "object", "properties": []}}])
    assert [*map(names, catalog)] == [[], []]


@needs_shared
@pytest.mark.parametrize(
    "path",
    [p for p in shared_files("faults/*") if p.suffix in (".json", ".yaml") and p.stem != "openapi-styles"],
    ids=lambda p: p.name,
)
def test_the_reported_definitions(path):
    if "misspelt" in path.name:
        with pytest.raises(DefinitionError, match="paramters"):
            Catalog.load(path)
    else:
        assert [len(names(f)) for f in Catalog.load(path)] == ["empty" not in path.name]


@needs_shared
def test_the_reported_schemas(byte_engine):
    for case in load(SHARED / "data/faults/schemas.jsonl"):
        grammar, name = call_grammar(Catalog([case["function"]])), case["function"]["name"]
        verdicts = [
            byte_engine.accepts(grammar, {"name": name, "arguments": a}) for a in case["accept"] + case["reject"]
        ]
        assert verdicts == [True] * len(case["accept"]) + [False] * len(case["reject"]), case["id"]


def accepted(byte_engine, schema, value, **around):
    (own,) = Catalog([{"name": "f", "parameters": {"type": "object", "properties": {"a": schema}, **around}}])
    verdict = byte_engine.accepts(call_grammar([own]), {"name": "f", "arguments": {"a": value}})
    assert verdict != bool(own.compiled.violation({"a": value}))
    return verdict


def test_what_stands_beside_a_ref_counts_only_after_draft_7(byte_engine):
    schema, around = {"$ref": "#/definitions/n", "maximum": 1}, {"definitions": {"n": {"type": "integer"}}}
    assert not accepted(byte_engine, schema, 5, **around)
    assert accepted(byte_engine, schema, 5, **around, **{"$schema": "http://json-schema.org/draft-07/schema#"})


def test_draft_4s_id_and_a_schema_with_no_type(byte_engine):
    assert not accepted(byte_engine, {"$ref": "#count"}, "x", definitions={"n": {"id": "#count", "type": "integer"}})
    assert accepted(byte_engine, {"additionalProperties": True, "required": []}, "x")


@pytest.mark.parametrize(
    ("text", "valid"), [("../a?b#c", True), ("", True), ("urn:a", True), (":a", False), ("a b", False)]
)
def test_uri_references(byte_engine, text, valid):
    assert accepted(byte_engine, {"type": "string", "format": "uri-reference"}, text) == valid


@pytest.mark.parametrize(
    ("schema", "path"),
    [
        ({"type": "object", "propertyNames": {"type": "number"}}, "a.*"),
        ({"items": {"enum": [1], "type": "string"}}, "a[]"),
    ],
)
def test_a_part_that_no_value_can_meet_is_warned_of(schema, path):
    with pytest.warns(DefinitionWarning, match=re.escape(path)):
        Catalog([function("f", a=schema)])


def test_a_formats_rules_are_named_after_it():
    day = {"type": "string", "format": "date"}
    rules = call_grammar(Catalog([function("f", a=day, b=day | {"description": "Another"})])).rules
    assert {name.rstrip("-0123456789") for name in rules} == {"root", "f-arguments", "date"}


def test_a_pattern_that_backtracks_is_still_judged_rightly():
    assert [matches("^(a|aa)+$|b$", "a" * 5000 + end) for end in "bc"] == [True, False]


def test_pythons_private_parser_still_gives_what_patterns_are_built_from():
    parsed = repr(_parser.parse(r"^(a|bc)+?[^\d-]{2}(?=.)(?<!x)[^y]\1\b\Z", re.ASCII))
    assert parsed == (
        "[(AT, AT_BEGINNING), (MIN_REPEAT, (1, MAXREPEAT, [(SUBPATTERN, (1, 0, 0, [(BRANCH, (None, [[(LITERAL, 97)], "
        "[(LITERAL, 98), (LITERAL, 99)]]))]))])), (MAX_REPEAT, (2, 2, [(IN, [(NEGATE, None), (CATEGORY, "
        "CATEGORY_DIGIT), (LITERAL, 45)])])), (ASSERT, (1, [(ANY, None)])), (ASSERT_NOT, (-1, [(LITERAL, 120)])), "
        "(NOT_LITERAL, 121), (GROUPREF, 1), (AT, AT_BOUNDARY), (AT, AT_END_STRING)]"
    )


def test_home_assistants_anchors_may_hold_anything(tmp_path):
    anchors = ".tones: &tones [low, high]\n.most: &most 9\n.shared: {fields: {}}\n"
    ring = "ring:\n  fields:\n    tone: {selector: {select: {options: *tones}}}\n"
    (tmp_path / "services.yaml").write_text(anchors + ring + "    times: {selector: {number: {max: *most}}}\n")
    (function,) = Catalog.load(tmp_path / "services.yaml")
    tone, times = function.parameters["properties"].values()
    assert (function.name, tone["enum"], times["maximum"]) == ("ring", ["low", "high"], 9)
