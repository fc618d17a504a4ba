"""A loaded GGUF: its weights, metadata and vocabulary."""

import ctypes
import math
import os
import weakref
from collections import deque
from contextlib import suppress
from functools import cache
from pathlib import Path

import llama_cpp as llama

from ..errors import ModelError
from . import amx
from .vocabulary import Vocabulary

# Metadata of a ToolGen model: how many tokens it had before tools were added.
ORDINARY_TOKENS = "gramcall.ordinary_tokens"
# Metadata of a model that `app model adapt` trained: the version of the prompts that it was trained on.
ADAPTED, ADAPTED_FORMAT = "gramcall.adapted", "1"
_LOG_LEVEL_ERROR = 4
_errors: deque[str] = deque(maxlen=3)


@llama.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == _LOG_LEVEL_ERROR:
        _errors.append(text.decode(errors="replace").strip())


def last_error() -> str:
    return _errors[0] if _errors else "no reason given"


@cache
def _start_once() -> None:
    llama.llama_log_set(_keep_errors, ctypes.c_void_p())
    llama.llama_backend_init()


def start_backend() -> None:
    """Before each use that may fail, so that `last_error` is about that one."""
    _start_once()
    _errors.clear()


def usable_cores() -> int:
    """llama.cpp's threads spin at barriers, so one more than we may really use is a severe slowdown."""
    cpus = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    cores = len(cpus) or max((os.cpu_count() or 2) // 2, 1)
    with suppress(OSError):
        siblings = {Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/core_cpus").read_text() for cpu in cpus}
        cores = max(len(siblings), min(cores, 2)) if siblings else cores
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join(Path("/sys/fs/cgroup", name).read_text() for name in files).split())
            cores = min(cores, max(math.floor(quota / period), 1)) if quota > 0 else cores
    return cores


class Model:
    def __init__(
        self, path: Path, gpu_layers: int = -1, *, vocabulary_only: bool = False, extra_buffers: bool | None = None
    ) -> None:
        start_backend()
        parameters = llama.llama_model_default_params()
        parameters.n_gpu_layers = gpu_layers
        parameters.vocab_only = vocabulary_only
        if extra_buffers is None:
            extra_buffers = not vocabulary_only and amx.allows_extra_buffers(path, gpu_layers)
        parameters.use_extra_bufts = extra_buffers
        self.path = path
        self.handle = llama.llama_model_load_from_file(os.fsencode(path), parameters)
        if not self.handle:
            raise ModelError(f"{path}: not a model that llama.cpp can load: {last_error()}")
        self.close = weakref.finalize(self, llama.llama_model_free, self.handle)
        self.close.atexit = False  # another thread may still be using it
        self.is_recurrent = bool(
            llama.llama_model_is_recurrent(self.handle) or llama.llama_model_is_hybrid(self.handle)
        )
        self.has_window = not vocabulary_only and llama.llama_model_n_swa(self.handle) > 0
        self.vocabulary = Vocabulary(llama.llama_model_get_vocab(self.handle), int(self.metadata(ORDINARY_TOKENS) or 0))
        self.trained_context: int = llama.llama_model_n_ctx_train(self.handle)
        self.width: int = llama.llama_model_n_embd(self.handle)

    def metadata(self, key: str) -> str:
        size = llama.llama_model_meta_val_str(self.handle, key.encode(), None, 0)
        if size <= 0:
            return ""
        buffer = ctypes.create_string_buffer(size + 1)
        llama.llama_model_meta_val_str(self.handle, key.encode(), buffer, size + 1)
        return buffer.value.decode(errors="replace")
