"""llama.cpp's own quantiser, for the weight types that the gguf package cannot write."""

import ctypes
import os
from pathlib import Path

import llama_cpp as llama

from ..errors import ModelError
from .model import last_error, start_backend, usable_cores

MIXED = "MIXED"
# It is Q6_K but for these matrices, whose inputs Q6_K rounds so coarsely that answers would depend on the batch.
# F16 is faster than Q8_0 too, and larger.
_FINER = ((rb"(attn_[kv]|ffn_down)\.weight", llama.GGML_TYPE_F16), (rb"attn_q\.weight", llama.GGML_TYPE_Q8_0))


def quantise(source: Path, target: Path, quantisation: str) -> None:
    """A tensor whose rows do not fit the type's blocks gets a finer one."""
    start_backend()
    parameters = llama.llama_model_quantize_default_params()
    parameters.nthread = usable_cores()
    parameters.ftype = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{'Q6_K' if quantisation == MIXED else quantisation}")
    if quantisation == MIXED:
        entry = llama.llama_model_tensor_override
        entries = [*(entry(*finer) for finer in _FINER), entry()]  # an empty one ends the list
        parameters.tt_overrides = (entry * len(entries))(*entries)
    if llama.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(parameters)):
        raise ModelError(f"{target}: cannot be written as {quantisation}: {last_error()}")
