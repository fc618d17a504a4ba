import pytest
from support import ADD, BASICS, function, load, run_app, save

from gramcall import Catalog
from gramcall.evaluation.cases import Case, bfcl_arguments
from gramcall.evaluation.metrics import ndcg, separation, share
from gramcall.storage.prompts import Entry


def test_a_missed_tool_still_counts_in_the_ideal_ranking():
    assert ndcg(["a", "x"], ["a", "b"], 5) == pytest.approx(0.613, abs=0.001)
    assert ndcg(["x", "a"], ["a"], 1) == 0


def test_intervals_and_separation():
    figure = share([True] * 8 + [False] * 2)
    assert [round(n) for n in (figure.percent, figure.low, figure.high)] == [80, 49, 94]
    assert separation([0.9, 0.4], [0.5, 0.1]) == 0.75


@pytest.mark.parametrize(
    ("got", "right"),
    [
        ({"city": "new york,NY"}, True),
        ({"city": "New York, NY", "days": 1}, True),
        ({"city": "New York, NY", "days": True}, False),
        ({"city": "New York, NY", "other": 1}, False),
        ({"days": 1}, False),
    ],
)
def test_bfcls_rules(got, right):
    assert bfcl_arguments(got, {"city": ["New York, NY"], "days": ["", 1]}) == right


@pytest.mark.parametrize(
    ("label", "got", "right"),
    [({}, {"unit": "kg"}, True), ({}, {"unit": "lb"}, False), ({"unit": "lb"}, {"unit": "kg"}, False), ({}, {}, True)],
)
def test_a_default_may_be_stated_where_the_label_leaves_it_out(label, got, right):
    catalog = Catalog([function("weigh", "Weigh it.", unit={"enum": ["kg", "lb"], "default": "kg", "optional": True})])
    case = Case(Entry(0, "", "Weigh it", {}), (("weigh", label),))
    assert case.is_right([{"name": "weigh", "parameters": got}], catalog) == right


def test_eval_scores_all_three_kinds_of_file(app, scripted, tmp_path):
    scripted.says("Add", ("add_numbers", {"a": 2, "b": 3}))
    scripted.says("Ada", ("greet", {"name": "Ada"}))
    labelled = [
        {"prompt": "Add 2 and 3", "name": "add_numbers", "parameters": {"a": 2, "b": [3, 4]}},
        {"prompt": "Greet Ada", "name": None},
    ]
    (tmp_path / "possible_answer").mkdir()
    question = {"id": "q", "question": [[{"role": "user", "content": "Add 2 and 3"}]], "function": [ADD]}
    save(tmp_path / "possible_answer/b.jsonl", [{"id": "q", "ground_truth": [{"add_numbers": {"a": [2], "b": [3]}}]}])
    queries = save(tmp_path / "q.jsonl", [{"prompt": "How is the weather?", "tools": ["get_weather"]}])
    files = [save(tmp_path / "l.json", labelled), save(tmp_path / "b.jsonl", [question]), queries]
    done = app("eval", *files, "-f", save(tmp_path / "f.json", BASICS), "-o", "report.json")
    calls, bfcl, search = load(tmp_path / "report.json")["sets"]
    percents = {name: figure["percent"] for name, figure in calls["figures"].items()}
    assert [percents[name] for name in ("valid", "wholly right", "wrongly called")] == [100, 50, 100]
    assert (bfcl["figures"]["wholly right"]["percent"], search["figures"]["NDCG@1"]["percent"]) == (100, 100)
    assert "entry 2: Greet Ada" in done.out


@pytest.mark.slow
def test_bench_runs_us_beside_stock(small, tmp_path):
    cases = [{"prompt": f"Add {n} and 3", "name": "add_numbers", "parameters": {"a": n, "b": 3}} for n in (1, 2)]
    files = ["-f", save(tmp_path / "f.json", [ADD]), "-i", save(tmp_path / "p.json", cases)]
    done = run_app("bench", *files, "--peer", "stock", "-o", "bench.json", "--chart", "chart.svg")
    assert done.returncode == 0, done.stderr
    standings = {row["name"]: row for row in load(tmp_path / "bench.json")["standings"]}
    assert (standings["gramcall"]["valid"], standings["gramcall"]["right_percent"]) == (2, 100)
    assert standings["gramcall"]["tokens_a_call"] < standings["gramcall, empty cache"]["tokens_a_call"]
    assert "llama-cpp-python" in (tmp_path / "chart.svg").read_text()


@pytest.mark.slow
def test_the_bare_model_is_the_plain_one_and_may_call_or_not(granite, plain_granite, tmp_path):
    cases = [{"prompt": "Add 2 and 3", "name": "add_numbers", "parameters": {"a": 2, "b": 3}}]
    cases += [{"prompt": "Who wrote Hamlet?", "name": None}]
    files = ["-f", save(tmp_path / "f.json", [ADD]), "-i", save(tmp_path / "p.json", cases)]
    done = run_app("bench", *files, "--model", "granite-4.0-350m", "--peer", "no-grammar", "-o", "bench.json")
    assert done.returncode == 0, done.stderr
    figures = load(tmp_path / "bench.json")
    assert figures["peer_model"] == "granite-4.0-350m-plain"
    assert [row["right_percent"] for row in figures["standings"] if row["name"] == "bare model"] == [100]


@pytest.mark.slow
def test_the_sample_is_right_on_granite(granite):
    assert run_app("model", "check", granite).stdout == "Dialect: granite\nWholly right: 12 of 12\n"
