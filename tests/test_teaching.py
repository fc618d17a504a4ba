"""Examples, spreadsheets, review and the teacher."""

import csv
import random

import pytest
from servers import teacher
from support import ADD, BASICS, GREET, WEATHER, function, load, run_app, save

from gramcall import Call, Caller, Catalog, DefinitionWarning, InputError
from gramcall.batch.output import write_sheet
from gramcall.dialects.tuned import TunedPrompts
from gramcall.teaching.examples import read_examples
from gramcall.teaching.swapping import multiplied


def example(prompt, called=None, /, **parameters):
    return {"prompt": prompt, "name": called, "parameters": parameters}


def row(result, confidence=0.5, status="ok"):
    return {"result": result, "details": {"status": status, "confidence": confidence}}


def test_a_request_equal_to_an_example_gets_its_answer(scripted):
    scripted.says("Greet Ada", ("greet", {"name": "Ada"}))
    caller = scripted.caller(BASICS, examples=[example("The usual", "add_numbers", a=1, b=2)])
    assert repr(caller.call(" The  usual").parameters) == "{'a': 1.0, 'b': 2.0}"
    caller.teach("Greet Ada", None)
    assert caller.call("Greet Ada").status == "no_match"
    caller.teach("Greet Ada", "greet", {"name": "Lady Lovelace"})
    assert caller.call("Greet Ada").parameters == {"name": "Lady Lovelace"}


def test_examples_inside_a_definition_count(scripted):
    inside = [{"prompt": "Home", "parameters": {"city": "Oslo"}}, {"prompt": "Away", "parameters": {"city": 3}}]
    with pytest.warns(DefinitionWarning, match="Away"):
        catalog = Catalog([WEATHER | {"examples": inside}])
    assert scripted.caller(list(catalog)).call("Home").calls == (Call("get_weather", {"city": "Oslo"}),)


def test_examples_steer_other_requests_and_their_values_do_not_leak(granite):
    texts = {"brolly needed in Leeds?": "Leeds", "is a brolly needed in Bath": "Bath", "brolly for York?": "York"}
    taught = [example(text, "get_weather", city=city) for text, city in texts.items()]
    result = Caller(BASICS, model=granite, examples=taught).call("brolly needed in Hull?")
    assert result.calls == (Call("get_weather", {"city": "Hull"}),)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (example("Hi", "greet", name=3), "breaks the schema of greet"),
        (example("Hi", "wave"), "no function is called 'wave'"),
        (example("Hi", "greet", name="A", mood="B"), "no parameter 'mood'"),
        ({"prompt": "Hi"}, 'needs "name"'),
    ],
)
def test_a_bad_example_is_refused_with_its_line(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"e\.jsonl, line 2: .*{cause}"):
        read_examples(save(tmp_path / "e.jsonl", [example("Bye"), line]), Catalog(BASICS))


def test_any_text_survives_a_sheet_and_none_is_a_formula(tmp_path):
    chance, pieces = random.Random(0), [*"='+-@\",;\t\n 07é", "TRUE", "null"]
    texts = ["".join(chance.choices(pieces, k=chance.randint(0, 4))) for _ in range(300)]
    catalog = Catalog([function("f", name="string", n="integer", tags="list[str]", on="boolean")])
    results = [example(f"{t}x", "f", name=t, n=(-7) ** (i % 25), tags=[t], on=True) for i, t in enumerate(texts)]
    write_sheet(tmp_path / "r.csv", lambda: map(row, results))
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for line in csv.DictReader(file) for cell in (line["prompt"], line["parameters.name"])]
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)
    assert read_examples(tmp_path / "r.csv", catalog) == read_examples(results, catalog)


def test_a_sheet_keeps_several_calls_and_teaches_nothing_by_a_failure(tmp_path):
    calls = [{"name": "greet", "parameters": {"name": name}} for name in ("A", "B")]
    rows = [row({"prompt": "Both", "calls": calls}), row({"prompt": "Lost", "calls": []}, 0, "failed")]
    write_sheet(tmp_path / "r.csv", lambda: rows)
    (read,) = read_examples(tmp_path / "r.csv", Catalog(BASICS))
    assert read.calls == tuple(Call(**call) for call in calls)


def test_run_writes_a_sheet_from_several_columns(tmp_path, small):
    (tmp_path / "p.csv").write_text("id,subject,body\n7,Hello,again\n")
    taught = save(tmp_path / "e.jsonl", [example("Hello\nagain", "greet", name="=Ada")])
    flags = ["--prompt-field", "subject,body", "--keep", "id", "--examples", taught]
    run_app("run", "-f", save(tmp_path / "f.json", BASICS), "-i", "p.csv", "-o", "r.csv", *flags)
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        (line,) = csv.DictReader(file)
    assert (line["id"], line["status"], line["name"], line["parameters.name"]) == ("7", "ok", "greet", "'=Ada")


def test_review_takes_the_least_sure_first_and_goes_on_later(tmp_path):
    results = [example("Sure", "greet", name="A"), example("Sum", "greet", name="B"), example("Eh", "greet", name="C")]
    write_sheet(tmp_path / "r.csv", lambda: map(row, results, (0.9, 0.1, 0.5)))
    command = ["review", "r.csv", "-f", save(tmp_path / "f.json", BASICS), "--examples", "e.jsonl"]
    run_app(*command, stdin="c\nadd_numbers\nx\n2\nc\nadd_numbers\n1\n2\nd\nq\n")
    run_app(*command, stdin="a\n")
    assert load(tmp_path / "e.jsonl") == [example("Sum", "add_numbers", a=1, b=2), example("Eh"), results[0]]


def test_an_example_is_taught_with_its_keys_in_the_order_that_the_grammar_has():
    inner = {"type": "object", "properties": {"x": {"type": "integer"}, "y": {"type": "integer"}}}
    catalog = Catalog([function("move", "Move a piece.", piece="string", to=inner)])
    given = {"prompt": "Move to 1, 2 the rook", "name": "move", "parameters": {"to": {"y": 2, "x": 1}, "piece": "rook"}}
    (example,) = read_examples([given], catalog)
    assert TunedPrompts.answer(example.calls[0]) == 'move {"piece": "rook", "to": {"x": 1, "y": 2}}\n'


def test_swapped_values_stay_true_to_their_requests():
    rows = [example(f"Weather in {city}?", "get_weather", city=city) for city in ("Oslo", "Lima")]
    rows += [example("Is Riga cold", "get_weather", city="Riga"), example("Add 2 and 30", "add_numbers", a=2, b=30)]
    more = multiplied(read_examples(rows, Catalog(BASICS)), Catalog(BASICS), 12)
    assert len({one.request.text for one in more}) == 12
    for one in more:
        assert all(str(value).removesuffix(".0") in one.request.text for value in one.calls[0].parameters.values())


def test_the_teachers_drafts_are_checked_and_marked(tmp_path):
    def reply(question):
        return [example("Hi Ada", name="Ada"), example("Hi 3", name=3)] if "this function" in question else ["No"]

    with teacher(reply) as flags:
        done = run_app("examples", "-f", save(tmp_path / "f.json", [GREET]), *flags, "-o", "e.jsonl")
    marked = [one | {"drafted": True} for one in (example("Hi Ada", "greet", name="Ada"), example("No"))]
    assert load(tmp_path / "e.jsonl") == marked
    assert "Left out 'Hi 3'" in done.stderr


@pytest.mark.slow
def test_a_tuned_folder_runs_and_takes_a_new_function(tmp_path, checkpoint, embedder):
    names = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo"]
    rows = [
        *(example(f"Say hi to {name}", "greet", name=name) for name in names),
        example("Greet Gil", "greet", name="Gil"),
    ]
    files = [
        "-f",
        save(tmp_path / "f.json", [GREET]),
        "--examples",
        save(tmp_path / "e.jsonl", [*rows, example("Why?")]),
    ]
    done = run_app(
        "tune", *files, "--model", checkpoint, "-o", "tuned", "--max-steps", 12, "--epochs", 20, "--hold-out", 0.13
    )
    assert "1 held-out examples" in done.stderr
    caller = Caller([GREET, ADD], model=tmp_path / "tuned", require_call=True)
    results = caller.call_many(["Say hi to Hugo", "Add the numbers 2 and 3"])
    assert [result.calls for result in results] == [
        (Call("greet", {"name": "Hugo"}),),
        (Call("add_numbers", {"a": 2, "b": 3}),),
    ]
