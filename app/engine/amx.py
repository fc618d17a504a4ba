"""Whether llama.cpp may put weights in its extra buffers, which is where it uses AMX.

GCC 12 miscompiles the set-up of AMX's tiles unless it is given our flags, and the first batch then kills the process.
Nothing in the library tells such a build from a sound one, so a child process tries a batch.
"""

import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import llama_cpp as llama

from ..storage.cache import DiskCache, digest, file_identity

_VERDICTS = DiskCache("amx", 2**14)
_RUNS, _CRASHES = b"runs", b"crashes"
_TRIAL = ["-P", "-m", f"{__package__}.amx_trial"]
_TRIAL_SECONDS = 120
# llama.cpp writes its description into one static string.
_describing = threading.Lock()
log = logging.getLogger("gramcall")


def allows_extra_buffers(model: Path, gpu_layers: int) -> bool:
    with _describing:
        if b"AMX_INT8 = 1" not in llama.llama_print_system_info():
            return True
    try:
        # Only quantised weights on the CPU reach the tiles, so one model's verdict says nothing of another's.
        key = digest(*map(file_identity, [*_libraries(), model]), str(gpu_layers))
        verdict = _VERDICTS.get(key) or _try_batch(model, gpu_layers)
    except (OSError, subprocess.SubprocessError) as error:
        log.debug("AMX is off for %s, since it could not be tried: %s", model, error)
        return False
    _VERDICTS.put(key, verdict)
    return verdict == _RUNS


def _libraries() -> list[Path]:
    return sorted(llama.llama_cpp._base_path.glob("*ggml-cpu*"))


def _try_batch(model: Path, gpu_layers: int) -> bytes:
    """Raises if the trial ended in a way that says nothing about AMX."""
    if getattr(sys, "frozen", False) or not sys.executable:
        raise OSError("this program has no Python interpreter to start")
    command = [sys.executable, *_TRIAL, str(model.resolve()), str(gpu_layers)]
    imports = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
    with tempfile.TemporaryDirectory() as scratch:  # a core dump must not land in the user's folder
        trial = subprocess.run(
            command,
            cwd=scratch,
            env=os.environ | {"PYTHONPATH": imports, "GGML_NO_BACKTRACE": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TRIAL_SECONDS,
        )
    if -trial.returncode in (signal.SIGSEGV, signal.SIGILL):
        log.warning("This build of llama.cpp crashes on AMX, so %s runs without it, more slowly.", model.name)
        return _CRASHES
    trial.check_returncode()
    return _RUNS
