"""The playground's Python, with no browser."""

import json
from pathlib import Path

import pytest
from support import GREET, function, load, save

from gramcall import Catalog
from gramcall.memory import MemoryCache
from gramcall.server.playground import definitions
from gramcall.server.playground.labels import Labels
from gramcall.server.playground.notebook import Notebook
from gramcall.storage.prompts import PromptFile

# Its words come before the place of each fault.
DECOY = function("get_all", "Like get, with a city and a town.", city="string", town="string")
NEVER = {"type": "integer", "minimum": 2, "maximum": 1, "optional": True}


def indented(*functions):
    return json.dumps([DECOY, *functions], indent=2)


@pytest.mark.parametrize(
    ("name", "text", "there"),
    [
        ("f.json", indented(function("get", "A city.", city="strng")), '"city": "strng"'),
        ("f.json", indented(function("get", town=NEVER)), '"town": {'),
        ("f.json", indented(function("get", a={"type": "object", "properties": {"a": "strng"}})), '"a": "strng"'),
        ("f.json", indented(function("get", a={"type": "integer", "minimun": 1})), '"a": {'),
        ("f.json", indented({"name": "get", "description": 3}), '"description": 3'),
        ("f.json", indented({"name": "get", "paramters": {"city": "string"}}), '"paramters"'),
        ("f.json", indented(function("it's", city="strng")).replace("  ", "\t"), '"city": "strng"'),
        ("f.json", '[\n{"name": "a"}, // b\n{"description": "b"},\n]', '"description"'),
        ("f.json", '[\n{"name": "a"}\n{"name": "b"}]', '"b"'),
        ("f.json", '{"name": "a",\n"description": "b",\n"description": "c"}', '"c"'),
        ("f.jsonl", '{"name": "a"}\n\n{"name": "b"}\n{"name": "a", "description": "c"}', '"c"'),
        ("f.yaml", "all:\n  description: get\nget:\n  parameters:\n    city: strng", "strng"),
        ("f.yaml", "- name: all\n  parameters: [{name: get}]\n- name: get\n  description: 3", "description"),
    ],
)
def test_a_message_has_the_line_of_its_fault(name, text, there):
    report = definitions.checked(text, Path(name))
    (problem,) = report["errors"] + report["warnings"]
    assert there in text.split("\n")[problem["line"] - 1], problem


def test_catalogues_are_kept_by_their_bytes(monkeypatch):
    monkeypatch.setattr(definitions, "_latest", MemoryCache(100_000))
    for description, is_kept in (("short", True), ("long " * 30_000, False)):
        first, second = (definitions.catalog_of(json.dumps([function("f", description)]), Path("f")) for _ in "12")
        assert (first is second) == is_kept


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({"name": "greet", "parameters": {"name": "Ada"}}, 1),
        ({"calls": [{"name": "greet"}, {"name": "greet"}]}, 2),
        ({"name": None}, 0),
        ({"calls": []}, 0),
        ({"name": None, "status": "failed"}, None),
        ({"name": "", "parameters": {}}, None),
        ({"name": "Ada"}, None),
        ({"calls": 3}, None),
    ],
)
def test_what_counts_as_an_expected_answer(fields, count):
    file = PromptFile(Path("p.json"), text=json.dumps([{"prompt": "Hi"} | fields]))
    case = Labels(file, Catalog([GREET])).case(next(iter(file)))
    assert (case and len(case.calls)) == count


def test_saving_twice_adds_once_and_an_undo_leaves_the_latest_answer_in_force(tmp_path):
    old, new = ({"prompt": "Hi", "name": "greet", "parameters": {"name": name}} for name in ("Ada", "Bo"))
    notebook = Notebook([path := save(tmp_path / "e.jsonl", [])])
    for row in (old, new, new):
        notebook.add(row, Catalog([GREET]))
    notebook.remove(0, "Hi")
    notebook.restore(0, old)
    assert load(path) == [old, new]
