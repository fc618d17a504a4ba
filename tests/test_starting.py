"""Starting and ending on machines unlike the one that runs the tests."""

import io
import json
import os
import subprocess
import sys
from dataclasses import asdict

import llama_cpp
import pytest

from gramcall import ModelError
from gramcall.engine import amx
from gramcall.engine.model import Model
from gramcall.evaluation import peers


class Machine:
    """Reports AMX, and notes whether each model is loaded with the extra buffers."""

    def __init__(self, folder, monkeypatch):
        self.library, self.model, self._trials = folder / "libggml-cpu.so", folder / "model.gguf", folder / "trials"
        for path in (self.library, self.model, self._trials):
            path.touch()
        self._monkeypatch = monkeypatch
        monkeypatch.setenv("APP_CACHE_DIR", str(folder / "cache"))
        monkeypatch.setattr(llama_cpp, "llama_print_system_info", lambda: b"CPU : AVX512 = 1 | AMX_INT8 = 1 | ")
        monkeypatch.setattr(llama_cpp.llama_cpp, "_base_path", folder)

    def trial_does(self, code):
        self._monkeypatch.setattr(amx, "_TRIAL", ["-c", f"import os; os.truncate({str(self._trials)!r}, 1); {code}"])

    def was_tried(self):
        tried = self._trials.stat().st_size > 0
        self._trials.write_bytes(b"")
        return tried

    def loads_with_amx(self):
        asked = []
        self._monkeypatch.setattr(
            llama_cpp, "llama_model_load_from_file", lambda _, parameters: asked.append(parameters.use_extra_bufts)
        )
        with pytest.raises(ModelError):
            Model(self.model)
        return asked == [True]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("code", "keeps"), [("pass", True), ("os.kill(os.getpid(), 11)", False), ("os.kill(os.getpid(), 4)", False)]
)
def test_amx_is_given_up_only_where_a_batch_crashes_and_is_tried_once(machine, caplog, code, keeps):
    machine.trial_does(code)
    assert (machine.loads_with_amx(), machine.was_tried()) == (keeps, True)
    assert (machine.loads_with_amx(), machine.was_tried()) == (keeps, False)
    assert ("crashes on AMX" in caplog.text) != keeps


def test_a_rebuilt_engine_gets_amx_back(machine):
    machine.trial_does("os.kill(os.getpid(), 11)")
    assert not machine.loads_with_amx()
    machine.library.write_text("rebuilt")
    machine.trial_does("pass")
    assert machine.loads_with_amx()


def test_one_model_does_not_vouch_for_another(machine, tmp_path):
    machine.trial_does("pass")
    assert machine.loads_with_amx()
    machine.model = tmp_path / "quantised.gguf"
    machine.model.touch()
    machine.trial_does("os.kill(os.getpid(), 11)")
    assert not machine.loads_with_amx()


@pytest.mark.parametrize("code", ["raise MemoryError", "os.kill(os.getpid(), 9)"])
def test_a_trial_that_proves_nothing_is_safe_and_is_not_remembered(machine, code):
    machine.trial_does(code)
    assert not machine.loads_with_amx()
    machine.trial_does("pass")
    assert machine.loads_with_amx()


def test_nothing_is_tried_without_amx(machine, monkeypatch):
    monkeypatch.setattr(llama_cpp, "llama_print_system_info", lambda: b"CPU : AVX2 = 1 | ")
    machine.trial_does("os.kill(os.getpid(), 11)")
    assert (machine.loads_with_amx(), machine.was_tried()) == (True, False)


def test_the_real_trial_runs_a_model_and_an_embedder(machine, small, embedder):
    assert not machine.loads_with_amx()  # its model is an empty file
    assert amx.allows_extra_buffers(embedder, -1)
    assert amx.allows_extra_buffers(small, -1)


LEAVES_WHILE_DECODING = """
import ctypes, sys, threading
from pathlib import Path
from gramcall.engine.batching import Piece
from gramcall.engine.context import Context
from gramcall.engine.model import Model

context, begun = Context(Model(Path(sys.argv[1])), 64, 1, 1, 64, embeddings=True), threading.Event()

def decode():
    while context.decode([Piece(0, 0, [0] * 64, 64)]):
        begun.set()

threading.Thread(target=decode, daemon=True).start()
begun.wait()
getenv = ctypes.CDLL(None).getenv
getenv.restype = ctypes.c_char_p
print(getenv(b"GGML_METAL_NO_RESIDENCY"))
"""


def test_a_program_may_end_with_a_model_in_use_and_metal_is_asked_for_no_residency_sets(embedder):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GGML_METAL")}
    command = [sys.executable, "-c", LEAVES_WHILE_DECODING, embedder]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, "b'1'\n"), done.stderr


def test_a_contestant_runs_without_the_resource_module(monkeypatch, capsys):
    race = peers.Race("plain-rate", "model.gguf", 1, [], [], [], [], [], 512)
    with monkeypatch.context() as windows:
        windows.setattr(peers, "_plain_rate", lambda race: None)
        windows.setattr(sys, "stdin", io.StringIO(json.dumps(asdict(race))))
        windows.setattr(sys, "platform", "win32")
        windows.setitem(sys.modules, "resource", None)
        peers.main()
    assert json.loads(capsys.readouterr().out) == {"peak_megabytes": None}
