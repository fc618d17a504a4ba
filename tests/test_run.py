"""`app run` and `app call`, from outside."""

import json
import re
import resource
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from support import ADD, APP, BASICS, ROOT, SAMPLE, load, run_app, save

SUMS = [f"Add {n} and {n + 100}" for n in range(40)]


@pytest.fixture
def functions(tmp_path, small):
    return save(tmp_path / "functions.json", BASICS)


@pytest.mark.slow
def test_the_sample(model, tmp_path):
    prompts = ROOT / "data/input/function_calling_tests.json"
    done = run_app("run", "-f", SAMPLE, "-i", prompts, "-o", "new/folder/out.json", "--model", "granite-4.0-350m")
    results = load(tmp_path / "new/folder/out.json")
    assert (done.returncode, done.stdout) == (0, "")
    assert "Model: granite-4.0-350m" in done.stderr
    assert (tmp_path / re.search(r"Grammar: (\S+)", done.stderr)[1]).is_file()
    assert [result["prompt"] for result in results] == [entry["prompt"] for entry in load(prompts)]
    names = ["get_weather", "set_thermostat", "send_email", "book_table", "move_file", None]
    assert [result["name"] for result in results] == [name for name in names for _ in range(2)]
    assert results[3]["parameters"] == {"room": "freezer", "degrees": -18.0}
    assert results[9]["parameters"] == {"source": r"C:\scans\page1.png", "destination": r"D:\done"}


def test_a_file_named_like_the_sample_leaves_the_samples_grammar_alone(small, tmp_path):
    for folder in ("data/input", "mine"):
        (tmp_path / folder).mkdir(parents=True)
        save(tmp_path / folder / SAMPLE.name, [ADD])
    run_app("run", "-f", f"mine/{SAMPLE.name}", "-i", save(tmp_path / "p.json", [""]))
    assert [path.name for path in (tmp_path / "grammars").iterdir()] == ["mine-functions_definition.gbnf"]


@pytest.mark.slow
def test_every_entry_gets_one_result_and_failures_can_be_retried(functions, tmp_path):
    long = "Add 2 and 3. " + "Thank you. " * 200
    own = {"prompt": "Add 1 and 2", "functions": [ADD | {"name": "plus"}]}
    entries = [{"prompt": "Add 4 and 5", "id": 7}, {"prompt": " "}, {"prompt": 5}, {"prompt": long}, own]
    command = ["run", "-f", functions, "-i", save(tmp_path / "p.jsonl", entries), "-o", "out.jsonl", "--keep", "id"]
    command += ["--details", "details.jsonl"]
    assert run_app(*command, "--context-size", 600).returncode == 1
    results, details = load(tmp_path / "out.jsonl"), load(tmp_path / "details.jsonl")
    assert results[0] == {"prompt": "Add 4 and 5", "name": "add_numbers", "parameters": {"a": 4, "b": 5}, "id": 7}
    assert [row["status"] for row in details] == ["ok", "blank", "failed", "failed", "ok"]
    assert [row["index"] for row in details] == list(range(5))
    assert "context holds 600" in details[3]["reason"]
    assert results[4]["name"] == "plus"
    assert "3 of 5 are done" in run_app(*command, "--retry-failed").stderr
    assert load(tmp_path / "details.jsonl")[3]["status"] != "failed"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_run_goes_on_and_the_old_results_stay_whole(functions, tmp_path, stop):
    command = ["run", "-f", functions, "-i", save(tmp_path / "p.json", SUMS), "-o", save(tmp_path / "o.json", ["old"])]
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([APP, *command], stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        next(line for line in process.stderr if line.startswith("[3/"))
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert load(tmp_path / "o.json") == ["old"]
    assert "Going on" in run_app(*command).stderr
    assert [row["parameters"] for row in load(tmp_path / "o.json")] == [{"a": n, "b": n + 100} for n in range(40)]
    assert not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_a_full_disk_loses_nothing_and_other_flags_start_afresh(functions, tmp_path):
    command = ["run", "-f", functions, "-i", save(tmp_path / "p.json", [" "] * 200), "-o", "o.json"]

    def fill_the_disk():
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

        done = subprocess.run([APP, *command], preexec_fn=limit, capture_output=True, text=True)
        assert done.returncode == 2
        assert "will go on from here" in done.stderr

    fill_the_disk()
    assert "Going on" in run_app(*command).stderr
    assert len(load(tmp_path / "o.json")) == 200
    fill_the_disk()
    assert "Going on" not in run_app(*command, "--multi").stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-i", "absent.json"], "absent.json: cannot be read"),
        (["-i", "broken.json"], "broken.json, line 1, column 2"),
        (["-o", "p.json"], "would overwrite"),
        (["-o", "p.json/out.json"], "cannot be written"),
        (["--now", "soon"], "ISO 8601"),
        (["--keep", "id"], "no entry"),
        (["--model", "nonesuch"], "no such model"),
    ],
)
def test_unusable_input_is_refused_before_the_model_loads(tmp_path, flags, message):
    (tmp_path / "broken.json").write_text("[,]")
    old = save(tmp_path / "o.json", ["old"])
    done = run_app("run", "-f", SAMPLE, "-i", save(tmp_path / "p.json", ["Hi"]), "-o", old, *flags)
    assert (done.returncode, load(old), load(tmp_path / "p.json")) == (2, ["old"], ["Hi"])
    assert message in done.stderr
    assert "Model:" not in done.stderr


def test_pipes_carry_data_and_escape_codes_do_nothing(functions):
    prompt = "Greet \x1b[2J[bold]Ada\x9b"
    done = run_app("run", "-f", functions, "-i", "-", "-o", "-", "--multi", stdin=json.dumps([prompt]))
    assert [(row["prompt"], list(row)) for row in json.loads(done.stdout)] == [(prompt, ["prompt", "calls"])]
    assert not {"\x1b", "\x9b"} & set(done.stdout + done.stderr)


def test_call_explains_itself(functions):
    done = run_app("call", "-f", functions, "--explain", "Add 2 and 3")
    assert done.stdout == '{"prompt": "Add 2 and 3", "name": "add_numbers", "parameters": {"a": 2.0, "b": 3.0}}\n'
    assert all(part in done.stderr for part in ("| add_numbers", "Hypotheses", "b: kept at", "ok, confidence"))
    assert "root ::=" in Path(re.search(r"Grammar: (\S+)", done.stderr)[1]).read_text()


def test_flags_with_no_command_run_a_file(functions, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    command = [sys.executable, "-m", "app", "--functions_definition", functions, "--input", "-", "--output", "-"]
    done = subprocess.run(command, input="Add 2 and 3\n", capture_output=True, text=True)
    assert json.loads(done.stdout)[0]["name"] == "add_numbers"


def test_help_imports_nothing_heavy():
    script = "import sys, gramcall.cli; print({'numpy', 'pydantic', 'llama_cpp', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
