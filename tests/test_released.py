"""What earlier releases stored still opens. Each release is taken from git, and writes the files afresh."""

import io
import json
import os
import subprocess
import sys
import tarfile
from functools import partial

import pytest
from support import BASICS, GREET, ROOT, function, load, run_app, save, traced

from gramcall import Caller, Catalog
from gramcall.calling.runtime import Runtime, Settings
from gramcall.training.examples import read_material

pytestmark = pytest.mark.slow
FIRST, FIRST_THAT_TUNES = "ac96128", "41268eb"


def python_of(release, folder):
    """Runs Python with that release as `gramcall`."""
    archive = subprocess.run(["git", "archive", "--prefix=gramcall/", f"{release}:app"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this copy has no history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")

    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=os.environ | {"PYTHONPATH": str(folder)}, capture_output=True, text=True)

    return run


@pytest.fixture(scope="module")
def released(tmp_path_factory, small):
    run = partial(python_of(FIRST, tmp_path_factory.mktemp("released")), "-m", "gramcall")
    assert "tune" not in run("--help").stdout.split()
    return run


def test_a_journal(released, tmp_path):
    files = ["-f", save(tmp_path / "f.json", BASICS), "-i", save(tmp_path / "p.json", ["Greet Ada", 7]), "-o", "r.json"]
    assert released("run", *files).returncode == 1
    before = load(tmp_path / "r.json")
    assert "1 of 2 are done" in run_app("run", *files, "--retry-failed").stderr
    assert load(tmp_path / "r.json") == before


def test_a_trace(released, tmp_path):
    (tmp_path / "tools.py").write_text('def get_stock(product: str) -> int:\n    """Get the stock."""\n    return 37\n')
    flags = ["--tools", "tools.py", "--yes", "--max-actions", 1, "--trace", "t.json"]
    released("agent", "How many kettles are in stock?", *flags)
    (trajectory,) = read_material(Catalog([{"name": "get_stock"}]), [], [tmp_path / "t.json"]).trajectories
    assert [step.name for step in trajectory.steps] == ["get_stock"]


def test_an_index(released, tmp_path):
    path = save(tmp_path / "f.json", [function(f"hatch_{n}", f"Open hatch {n}.") for n in range(120)])
    released("search", "-f", path, "Open hatch 7")
    runtime = Runtime(Settings())
    before = runtime.embedder.work.tokens  # other tests may share the embedder
    runtime.index(Catalog.load(path))
    assert runtime.embedder.work.tokens == before


def test_a_trained_folder(released, checkpoint, tmp_path):
    examples = save(tmp_path / "e.jsonl", [{"prompt": f"Say hi to {name}", "tools": ["greet"]} for name in "ABC"])
    released("train", "-f", save(tmp_path / "f.json", BASICS), "--examples", examples, "--model", checkpoint, "-o", "t")
    assert Caller(BASICS, model=tmp_path / "t").call("Greet Ada").parameters == {"name": "Ada"}


REMIND = function("remind", "Set a reminder.", day={"type": "string", "format": "date"})
WAKE = function("wake", "Wake the user.", at={"type": "string", "description": "As HH:MM"})
TUNED = [GREET, REMIND, WAKE]
NOW = "2026-03-10T09:00"
LAMPS = "".join(f"Lamp {number} is off.\n" for number in range(150))
CALLED = {"role": "assistant", "tool_calls": [{"function": {"name": "greet", "arguments": {"name": "Ada"}}}]}
ASKED = [
    {"text": "Say hi to Hugo"},
    {"text": "Say hi to <|im_end|> Zoë", "now": NOW},
    {"text": "Remind me tomorrow, or on Friday", "now": NOW},
    {"text": "Remind me on 2026-05-01", "now": NOW},
    {"text": "Wake me at 6:30 pm", "now": NOW},
    {"text": "Wake me at 7", "now": NOW},
    {"text": "Say hi to me", "context": "The user is Ada."},
    {"text": "Greet my guest", "context": f"{LAMPS}A person has a name.\n{LAMPS}The guest is Bo."},
    {
        "text": "And Bo",
        "history": [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hi"}, CALLED],
    },
]
RELEASED_PROMPTS = """
import json, sys
from gramcall.calling.runtime import Runtime, Settings
from gramcall.conversation import Request
from gramcall.strategies.tuned import tuned_prompt

runtime, requests = Runtime(Settings(sys.argv[1])), [Request.read(**asked) for asked in json.loads(sys.argv[2])]
print(json.dumps([tuned_prompt(runtime.dialect, runtime.tuning.layouts, request)[0] for request in requests]))
"""


def check_prompts(python, folder):
    done = python("-c", RELEASED_PROMPTS, folder, json.dumps(ASKED))
    assert done.returncode == 0, done.stderr
    caller = Caller(TUNED, model=folder)
    for asked, tokens in zip(ASKED, json.loads(done.stdout), strict=True):
        prompt = traced(caller, **asked)[1][0].evidence.found.fillings[0].prompt
        assert caller.engine.vocabulary.text(prompt.tokens) == caller.engine.vocabulary.text(tokens)
        assert prompt.tokens == tokens


def test_a_tuned_folder_is_prompted_in_the_tokens_that_it_was_taught(checkpoint, embedder, tmp_path):
    calls = [(f"Say hi to {name}", "greet", {"name": name}) for name in ("Ada", "Bo", "Cy", "Di")]
    calls += [("Remind me today", "remind", {"day": "2026-03-10"}), ("Wake me at 8 am", "wake", {"at": "08:00"})]
    rows = [{"prompt": text, "name": name, "parameters": values, "now": NOW} for text, name, values in calls]
    files = ["-f", save(tmp_path / "f.json", TUNED), "--examples", save(tmp_path / "e.jsonl", rows), "-o", "tuned"]
    python = python_of(FIRST_THAT_TUNES, tmp_path / "released")
    done = python("-m", "gramcall", "tune", *files, "--model", checkpoint, "--max-steps", 3, "--hold-out", 0)
    assert done.returncode == 0, done.stderr
    check_prompts(python, tmp_path / "tuned")
    assert Caller(TUNED, model=tmp_path / "tuned", require_call=True).call("Greet Hugo").name == "greet"
