"""What the first release stored still opens. That release is taken from git, and writes the files afresh."""

import io
import os
import subprocess
import sys
import tarfile

import pytest
from support import BASICS, ROOT, function, load, run_app, save

from gramcall import Caller, Catalog
from gramcall.calling.runtime import Runtime, Settings
from gramcall.training.examples import read_material

pytestmark = pytest.mark.slow
RELEASE = "ac96128"


@pytest.fixture(scope="module")
def released(tmp_path_factory, small):
    archive = subprocess.run(["git", "archive", "--prefix=gramcall/", f"{RELEASE}:app"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this copy has no history")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")

    def run(*arguments):
        command = [sys.executable, "-m", "gramcall", *map(str, arguments)]
        return subprocess.run(command, env=os.environ | {"PYTHONPATH": str(folder)}, capture_output=True, text=True)

    assert "tune" not in run("--help").stdout.split()
    return run


def test_a_journal(released, tmp_path):
    files = ["-f", save(tmp_path / "f.json", BASICS), "-i", save(tmp_path / "p.json", ["Greet Ada", 7]), "-o", "r.json"]
    assert released("run", *files).returncode == 1
    before = load(tmp_path / "r.json")
    assert "1 of 2 are done" in run_app("run", *files, "--retry-failed").stderr
    assert load(tmp_path / "r.json") == before


def test_a_trace(released, tmp_path):
    flags = ["--tools", ROOT / "examples/tools.py", "--yes", "--max-actions", 1, "--trace", "t.json"]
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
