import json
from datetime import date
from typing import Literal

import pytest
from pydantic import BaseModel, Field
from support import ADD, GREET, function, needs_shared, save, shared_files

from gramcall import Catalog, DefinitionError, DefinitionWarning, InputError

SCHEMA = {"type": "object", "properties": {"n": {"type": "number"}}, "required": ["n"]}


@pytest.mark.parametrize(
    "document",
    [
        [{"name": "f", "parameters": {"n": {"type": "number"}}}],
        [{"Name": "f", "Parameters": {"n": "float"}}],
        [{"fn_name": "f", "args_names": ["n"], "args_types": {"n": "float"}}],
        {"f": {"parameters": {"n": "number"}}},
        {"tools": [{"type": "function", "function": {"name": "f", "parameters": SCHEMA}}]},
        [{"type": "function", "name": "f", "parameters": SCHEMA}],
        [{"name": "f", "input_schema": SCHEMA}],
        {"result": {"tools": [{"name": "f", "inputSchema": SCHEMA}]}},
        {"name": "f", "parameters": {"type": "dict", "properties": {"n": {"type": "float"}}, "required": ["n"]}},
    ],
)
def test_every_format_gives_the_same_function(tmp_path, document):
    assert Catalog.load(save(tmp_path / "f.json", document))["f"].parameters == SCHEMA


def test_files_as_people_save_them(tmp_path):
    (tmp_path / "a.json").write_text("\ufeff" + json.dumps([ADD], indent=1), newline="\r\n", encoding="utf-8")
    (tmp_path / "b.jsonl").write_text("\n" + json.dumps(GREET) + "\n\n")
    (tmp_path / "c.yaml").write_text("- name: vote\n  parameters:\n    answer: {enum: [yes, no]}\n")
    catalog = Catalog.load(tmp_path)
    assert [f.name for f in catalog] == ["add_numbers", "greet", "vote"]
    assert catalog["vote"].parameters["properties"]["answer"]["enum"] == ["yes", "no"]


def test_typed_functions_and_models():
    def book(city: str, day: date, size: Literal["s", "l"] = "s") -> None:
        """Book a room.

        Args:
            city: Where.
        """

    class Order(BaseModel):
        """Order things."""

        count: int = Field(ge=1)

    catalog = Catalog([book, Order])
    assert catalog["book"].description == "Book a room."
    assert catalog["book"].parameters["required"] == ["city", "day"]
    assert catalog["book"].parameters["properties"]["city"]["description"] == "Where."
    assert catalog["Order"].compiled.violation({"count": 0})


def test_numbers_are_floats_and_integers_are_not_at_any_depth():
    item = {"type": "object", "properties": {"x": "number", "n": "integer"}}
    schema = Catalog([function("f", items={"type": "array", "items": item})])["f"].compiled
    assert json.dumps(schema.conform({"items": [{"x": 2, "n": 2.0}]})) == '{"items": [{"x": 2.0, "n": 2}]}'
    assert schema.violation({"items": [{"x": 2}]})


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        ([ADD, ADD], "'add_numbers'.*duplicate"),
        ([function("f", a={"type": "strnig"})], "'f'.*parameters.a: unknown type"),
        ([function("f", a={"type": "integer", "minimum": 3, "maximum": 2})], "'f': a: no value satisfies"),
        ([function("f", a={"$ref": "other.json#/x"})], "'f'.*nothing is fetched"),
        ([function("f", a={"type": "string", "pattern": "("})], "'f'.*pattern"),
        ([function("f", a={"type": "string", "minLength": -1})], "'f'.*minLength"),
        ([{"description": "x"}], "function 1.*name"),
        ([], "defines no function"),
    ],
)
def test_an_unusable_definition_is_named(tmp_path, definitions, message):
    with pytest.raises(DefinitionError, match=f"f.json: .*{message}"):
        Catalog.load(save(tmp_path / "f.json", definitions))


def test_an_unsatisfiable_optional_property_is_left_out():
    with pytest.warns(DefinitionWarning, match="optional b"):
        catalog = Catalog([function("f", a="string", b={"type": "integer", "enum": ["x"], "optional": True})])
    assert [member.name for member in catalog["f"].compiled.members] == ["a"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("f.json", '[\n{"name": }]', "line 2, column 10"),
        ("f.json", "[" * 100_000, "nested deeper"),
        ("f.json", '[{"name": "f", "parameters": {"a": {"const": NaN}}}]', "not a JSON value"),
        ("f.yaml", "- name: [", "line 1.*not valid YAML"),
        ("f.json", " ", "empty"),
    ],
    ids=["syntax", "nesting", "nan", "yaml", "empty"],
)
def test_a_malformed_file_is_placed(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        Catalog.load(tmp_path / name)


@needs_shared
@pytest.mark.parametrize("path", shared_files("shapes/functions-*"), ids=lambda path: path.name)
def test_published_shapes_agree(path):
    catalog = Catalog.load(path)
    assert not catalog["fn_add_numbers"].compiled.violation({"a": 2.0, "b": 3.0})
    assert catalog["fn_add_numbers"].compiled.violation({"a": 2.0})
    assert not catalog["fn_greet"].compiled.violation({"name": "shrek"})
