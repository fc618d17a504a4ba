"""How each model family writes tools, calls and results."""

from ..engine.model import Model
from .dialect import Dialect
from .function_gemma import FunctionGemma
from .granite import Granite
from .lfm2 import Lfm2
from .llama3 import Llama3
from .qwen3 import Qwen3
from .qwen35 import Qwen35
from .smollm2 import SmolLM2, SmolLM2Large
from .xlam import Xlam

__all__ = ["Dialect", "dialect_for"]

# The first that recognises the model is taken.
_DIALECTS = (FunctionGemma, Lfm2, Qwen35, Xlam, Granite, Qwen3, Llama3, SmolLM2Large, SmolLM2)


def dialect_for(model: Model) -> Dialect:
    """Chosen from the GGUF's metadata, never from the file's name."""
    template = model.metadata("tokenizer.chat_template").replace("\\", "")
    return next((dialect for dialect in _DIALECTS if dialect.recognises(template, model)), Dialect)(model)
