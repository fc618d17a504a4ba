"""Examples from spreadsheets, and `app review`."""

import csv
import random

import pytest
from support import load, run_app, save

from gramcall import Call, Catalog, InputError
from gramcall.batch.output import write_sheet
from gramcall.evaluation.cases import read_cases
from gramcall.teaching.examples import read_examples

TYPES = {"count": "integer", "price": "number", "code": "string", "note": ["string", "null"]}
SHIP = {"name": "ship", "parameters": {"type": "object", "properties": {k: {"type": v} for k, v in TYPES.items()}}}
CATALOG = Catalog([SHIP])


def sheet(folder, *rows, delimiter=",", encoding="utf-8"):
    with (folder / "s.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return folder / "s.csv"


def read_cell(folder, parameter, cell, delimiter=","):
    path = sheet(folder, ["prompt", "name", f"parameters.{parameter}"], ["Ship it", "ship", cell], delimiter=delimiter)
    return read_examples(path, CATALOG)[0].calls[0].parameters[parameter]


def result(prompt, *counts, status="ok", **kept):
    calls = [{"name": "ship", "parameters": {"count": count}} for count in counts]
    return {"result": {"prompt": prompt, "calls": calls} | kept, "details": {"status": status, "confidence": 0.5}}


def review(folder, results, typed):
    functions = save(folder / "f.json", [SHIP])
    done = run_app("review", results, "-f", functions, "--examples", "e.jsonl", stdin=typed)
    return done, (load(folder / "e.jsonl") if (folder / "e.jsonl").exists() and not done.returncode else [])


@pytest.mark.parametrize(
    ("parameter", "cell", "value"),
    [
        ("count", "2,000", 2000),
        ("count", "-12\u202f000", -12000),
        ("count", "3.000.000", 3000000),
        ("count", "4,0", 4),
        ("count", "1.25E+2", 125),
        ("price", "2,5", 2.5),
        ("price", "0,125", 0.125),
        ("price", "1.125", 1.125),
        ("price", "$3,400.75", 3400.75),
        ("price", "3.400,75 €", 3400.75),
        ("price", "1e+30", 1e30),
        ("price", "1,5E-07", 1.5e-7),
        ("code", "2,000", "2,000"),
        ("note", "null", None),
        ("note", "NULL", None),
        ("note", "'null", "null"),
    ],
)
def test_an_ordinary_cell_is_read(tmp_path, parameter, cell, value):
    assert repr(read_cell(tmp_path, parameter, cell)) == repr(value)


@pytest.mark.parametrize(
    ("parameter", "cell", "delimiter", "cause"),
    [
        ("price", "3,400", ",", "write 3400 or 3.4000"),
        ("price", "3.400", ";", "thousands or a fraction"),
        ("count", "2.000", ",", "thousands or a fraction"),
        ("count", "9.87654E+11", ",", "shortened"),
        ("code", "9,87654E+11", ";", "shortened"),
        ("code", "null", ",", "cannot be null"),
    ],
)
def test_an_ambiguous_cell_is_refused_by_row_and_cause(tmp_path, parameter, cell, delimiter, cause):
    with pytest.raises(InputError, match=rf"s\.csv, line 2: parameters\.{parameter}: .*{cause}"):
        read_cell(tmp_path, parameter, cell, delimiter)


def test_what_is_written_is_read_back(tmp_path):
    chance = random.Random(0)
    texts = ["null", "NULL", "true", "9.87654E+11", "1,000", None]
    values = [{"price": round(chance.uniform(-9, 9), 3) * 10.0 ** chance.choice([0, 0, 2, 20, -9])} for _ in range(99)]
    rows = [
        {"prompt": f"P{number}", "name": "ship", "parameters": value | {"note": chance.choice(texts)}}
        for number, value in enumerate(values)
    ]
    write_sheet(tmp_path / "s.csv", lambda: ({"result": r, "details": {"status": "ok", "confidence": 1}} for r in rows))
    assert read_examples(tmp_path / "s.csv", CATALOG) == read_examples(rows, CATALOG)


@pytest.mark.parametrize("column", ["Parameters.note", "PARAMETERS.NOTE", "parameter. note"])
def test_a_parameters_column_is_found_however_it_is_typed(tmp_path, column):
    (example,) = read_examples(sheet(tmp_path, ["Prompt", "Name", column], ["Ship it", "ship", "glass"]), CATALOG)
    assert example.calls == (Call("ship", {"note": "glass"}),)


@pytest.mark.parametrize(
    "answer",
    [
        {"calls": [{"function": "ship", "parameters": {}}]},
        {"name": None, "function": "ship"},
        {"name": "ship", "arguments": {"count": 2}},
    ],
)
def test_a_misspelt_key_is_refused(tmp_path, answer):
    with pytest.raises(InputError, match=r'line 1: .*"(name|parameters)"'):
        read_examples(save(tmp_path / "e.jsonl", [{"prompt": "Ship 2"} | answer]), CATALOG)


def test_a_value_that_json_cannot_hold_does_not_empty_the_call(tmp_path):
    rows = [{"prompt": "Ship it", "name": "ship", "parameters": {"count": 2, "price": float("nan")}}]
    with pytest.raises(InputError, match="line 1, parameters: nan is not a JSON value"):
        read_examples(save(tmp_path / "e.jsonl", rows), CATALOG)


def test_a_misspelt_label_is_not_scored_as_declining(tmp_path):
    with pytest.raises(InputError, match="needs a label"):
        read_cases(save(tmp_path / "c.jsonl", [{"prompt": "Ship 2", "calls": [{"function": "ship"}]}]))


@pytest.mark.parametrize(
    "rows",
    [
        [["prompt", "status", "confidence", "name"], ["Average", "", "0.7", ""]],
        [["prompt", "name", "parameters.count"], ["Gesamt", "", "12"]],
        [["prompt", "name"], ["Total", ""]],
    ],
)
def test_a_row_of_totals_does_not_teach_declining(tmp_path, rows):
    with pytest.raises(InputError, match=r"line 2: .*not a result"):
        read_examples(sheet(tmp_path, *rows), CATALOG)


def test_a_sheet_still_teaches_declining(tmp_path):
    header = ["prompt", "status", "name", "parameters.count"]
    path = sheet(tmp_path, header, ["A", "no_match", "", ""], ["B", "ok", "", "3"], ["Total", "", "null", ""])
    assert [example.calls for example in read_examples(path, CATALOG)] == [(), (), ()]
    assert read_examples(sheet(tmp_path, ["prompt", "name"], ["Thanks", ""]), CATALOG)[0].calls == ()


def test_a_sheet_of_several_calls_may_be_sorted(tmp_path):
    rows = [result("A", 1, 2, 3), result("B", 4), result("C", 5, 6), result("C", 5, 6), result("D")]
    write_sheet(tmp_path / "s.csv", lambda: rows)
    header, *lines = csv.reader((tmp_path / "s.csv").read_text("utf-8-sig").splitlines())
    for seed in range(20):
        random.Random(seed).shuffle(lines)
        examples = read_examples(sheet(tmp_path, header, *lines), CATALOG)
        counts = {one.request.text: [call.parameters["count"] for call in one.calls] for one in examples}
        assert counts == {"A": [1, 2, 3], "B": [4], "C": [5, 6], "D": []}
    _, added = review(tmp_path, "s.csv", "a\n" * 4)
    assert {row["prompt"]: len(row.get("calls", ())) for row in added} == {"A": 3, "B": 0, "C": 2, "D": 0}


def test_a_call_that_could_belong_to_two_answers_is_refused(tmp_path):
    rows = [["A", 1, "ship", 1], ["A", 1, "ship", 2], ["B", 1, "ship", 3], ["A", 2, "ship", 4]]
    with pytest.raises(InputError, match="line 5: its prompt has several answers"):
        read_examples(sheet(tmp_path, ["prompt", "call", "name", "parameters.count"], *rows), CATALOG)


def test_kept_fields_are_not_overwritten(tmp_path):
    rows = [result("A", 1, Status="open", call="inbound", confidence="high", id=7)]
    write_sheet(tmp_path / "s.csv", lambda: rows)
    (line,) = csv.DictReader((tmp_path / "s.csv").read_text("utf-8-sig").splitlines())
    kept = {"kept.Status": "open", "kept.call": "inbound", "kept.confidence": "high", "id": "7"}
    assert line.items() >= (kept | {"status": "ok", "call": "1"}).items()


def test_a_kept_field_of_json_results_is_not_taken_for_the_answer(tmp_path):
    rows = [{"prompt": "A", "name": None, "parameters": {}, "Name": "Wen", "function": "sales"}]
    assert read_examples(save(tmp_path / "r.json", rows), CATALOG)[0].calls == ()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_sheet_that_is_not_utf8_is_told_how_to_be_saved(tmp_path, encoding):
    with pytest.raises(InputError, match=r'Excel.*"CSV UTF-8"'):
        read_examples(sheet(tmp_path, ["prompt", "name"], ["Café", "null"], encoding=encoding), CATALOG)


def test_review_accepts_nothing_that_has_no_answer(tmp_path):
    write_sheet(tmp_path / "s.csv", lambda: [result("A", status="incomplete"), result("B", status="failed")])
    done, added = review(tmp_path, "s.csv", "a\ns\na\nd\n")
    assert added == [{"prompt": "B", "name": None, "parameters": {}}]
    assert done.stderr.count("no answer to accept") == 2


def test_review_writes_only_what_obeys_the_schema_and_reads_what_is_typed(tmp_path):
    write_sheet(tmp_path / "s.csv", lambda: [result("A", "many")])
    done, added = review(tmp_path, "s.csv", "a\nc\n\n\n3,400\nc\n\n2,000\n\n\nnull\n")
    assert "breaks the schema" in done.stderr
    assert "thousands or a fraction" in done.stderr
    assert added == [{"prompt": "A", "name": "ship", "parameters": {"count": 2000, "note": None}}]


def test_review_tells_the_same_words_in_two_settings_apart(tmp_path):
    write_sheet(tmp_path / "s.csv", lambda: [result("Again", 1, context="one"), result("Again", 2, context="two")])
    review(tmp_path, "s.csv", "a\nq\n")
    _, added = review(tmp_path, "s.csv", "a\n")
    assert [(row["context"], row["parameters"]["count"]) for row in added] == [("one", 1), ("two", 2)]


def test_review_adds_no_line_to_a_json_list(tmp_path):
    write_sheet(tmp_path / "s.csv", lambda: [result("A", 1)])
    (tmp_path / "e.jsonl").write_text(listed := '[\n  {"prompt": "B", "name": null}\n]\n')
    done, _ = review(tmp_path, "s.csv", "a\n")
    assert "one JSON document" in done.stderr
    assert (tmp_path / "e.jsonl").read_text() == listed
