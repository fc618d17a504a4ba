"""How each model family writes tools, calls and results."""

from ..engine.model import Model
from .dialect import Dialect
from .granite import Granite
from .qwen3 import Qwen3
from .smollm2 import SmolLM2, SmolLM2Large

__all__ = ["Dialect", "dialect_for"]

_SMOLLM2_LARGE_WIDTH = 2048


def dialect_for(model: Model) -> Dialect:
    """Chosen from the GGUF's metadata, never from the file's name."""
    template = model.metadata("tokenizer.chat_template")
    if "<tool_call>" in template and '"arguments"' in template.replace("\\", "") and "<function=" not in template:
        return Granite(model) if "<|start_of_role|>" in template else Qwen3(model)
    if model.metadata("general.architecture") == "llama" and model.metadata("tokenizer.ggml.pre") == "smollm":
        return SmolLM2Large(model) if model.width >= _SMOLLM2_LARGE_WIDTH else SmolLM2(model)
    return Dialect(model)
