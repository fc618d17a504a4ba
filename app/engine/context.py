"""llama.cpp's context, with a guard before each call that could abort the process."""

import ctypes
import mmap
import os
import threading
import time
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from ..errors import CallError, ModelError
from . import forking
from .batching import Piece, merged
from .model import Model, last_error

Floats = NDArray[np.float32]
# Each context uses every core, and two at once would spin against each other.
_computing = threading.Lock()


@dataclass
class Work:
    tokens: int = 0
    seconds: float = 0.0
    # The part of each that gave logits. A batch's time is divided by its tokens.
    outputs: int = 0
    output_seconds: float = 0.0


def _free(handle: Any, batch: Any, _: Model) -> None:
    llama.llama_batch_free(batch)
    llama.llama_free(handle)


class Context:
    def __init__(
        self, model: Model, size: int, threads: int, sequences: int, batch: int, *, embeddings: bool = False
    ) -> None:
        parameters = llama.llama_context_default_params()
        parameters.n_ctx = max(size, batch)
        parameters.n_batch = parameters.n_ubatch = batch
        parameters.n_seq_max = min(sequences, batch)
        parameters.n_threads = parameters.n_threads_batch = threads
        parameters.kv_unified = True
        parameters.embeddings = embeddings
        self.model = model
        self.handle = llama.llama_init_from_model(model.handle, parameters)
        if not self.handle:
            raise ModelError(f"{model.path}: no context of {size} tokens could be made: {last_error()}")
        self.size, self.sequences = size, parameters.n_seq_max
        self.batch_size: int = llama.llama_n_batch(self.handle)
        self.work = Work()
        self._memory = llama.llama_get_memory(self.handle)
        self._batch = llama.llama_batch_init(self.batch_size, 0, self.sequences)
        self._places: list[int] = []
        self.close = weakref.finalize(self, _free, self.handle, self._batch, model)
        self.close.atexit = False  # another thread may still be decoding

    @property
    def has_cache(self) -> bool:
        return bool(self._memory)

    @property
    def pools(self) -> bool:
        return bool(llama.llama_pooling_type(self.handle) > 0)

    def add_lora(self, path: Path) -> None:
        """It is freed with the model."""
        if not (lora := llama.llama_adapter_lora_init(self.model.handle, os.fsencode(path))):
            raise ModelError(f"{self.model.path}: llama.cpp refused its adapter: {last_error()}")
        llama.llama_set_adapters_lora(
            self.handle, (llama.llama_adapter_lora_p_ctypes * 1)(lora), 1, (ctypes.c_float * 1)(1.0)
        )

    def decode(self, pieces: list[Piece]) -> bool:
        """False if the cache has no room, in which case it is unchanged."""
        batch, (nodes, self._places) = self._batch, merged(pieces)
        if not 0 < len(nodes) <= self.batch_size:
            raise ValueError(f"a batch must hold 1 to {self.batch_size} tokens")
        for index, node in enumerate(nodes):
            batch.token[index], batch.pos[index], batch.logits[index] = node.token, node.position, node.gives_logits
            batch.n_seq_id[index] = len(node.sequences)
            for number, sequence in enumerate(node.sequences):
                batch.seq_id[index][number] = sequence
        batch.n_tokens = len(nodes)
        with _computing:
            started = time.perf_counter()
            forking.note_use()
            status = llama.llama_decode(self.handle, batch)
            seconds, outputs = time.perf_counter() - started, sum(node.gives_logits for node in nodes)
        self.work.seconds += seconds
        self.work.output_seconds += seconds * outputs / len(nodes)
        self.work.outputs += outputs * (status == 0)
        if status not in (0, 1):
            raise CallError(f"llama.cpp could not evaluate a batch (status {status})")
        self.work.tokens += len(nodes) * (status == 0)
        return bool(status == 0)

    def logits(self, index: int) -> Floats:
        """For a token, counted through all the pieces. A view, which the next `decode` overwrites."""
        return _view(llama.llama_get_logits_ith(self.handle, self._places[index]), self.model.vocabulary.size)

    def embedding(self, sequence: int) -> Floats:
        return _view(llama.llama_get_embeddings_seq(self.handle, sequence), self.model.width).copy()

    def forget(self, sequence: int, start: int = 0) -> None:
        llama.llama_memory_seq_rm(self._memory, sequence, start, -1)

    def forget_all(self) -> None:
        llama.llama_memory_clear(self._memory, False)

    def share(self, source: int, target: int, start: int, end: int) -> None:
        llama.llama_memory_seq_cp(self._memory, source, target, start, end)

    def save(self, sequence: int) -> memoryview:
        """In pages of its own, which go back to the system when it is dropped."""
        state = memoryview(mmap.mmap(-1, llama.llama_state_seq_get_size(self.handle, sequence)))
        return state[: llama.llama_state_seq_get_data(self.handle, _address(state), len(state), sequence)]

    def restore(self, sequence: int, state: memoryview) -> bool:
        """From memory, since llama.cpp's own file reader aborts on a damaged file."""
        return bool(llama.llama_state_seq_set_data(self.handle, _address(state), len(state), sequence))


def _address(data: memoryview) -> Any:
    return np.frombuffer(data, np.uint8).ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))


def _view(pointer: Any, size: int) -> Floats:
    if not pointer:
        raise CallError("llama.cpp gave no output for a token")
    floats = (ctypes.c_float * size).from_address(ctypes.addressof(pointer.contents))
    return np.frombuffer(memoryview(floats), np.float32)
