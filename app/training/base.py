"""The model that a training starts from: its safetensors, with our adapter where its name has one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from ..engine.model import ADAPTED, ADAPTED_FORMAT
from ..weights.adapters import with_adapter
from ..weights.convert import convert
from ..weights.known import known_source
from ..weights.locate import locate_checkpoint
from .packing import ATTENTION


@dataclass(frozen=True)
class Base:
    # As its GGUF has it.
    name: str
    checkpoint: Path
    adapter: Path | None = None

    @classmethod
    def named(cls, name: str) -> "Base":
        if source := known_source(name):
            return cls(source.model_name, locate_checkpoint(name), source.adapter_path)
        return cls(Path(name).name, locate_checkpoint(name))

    @property
    def metadata(self) -> dict[str, str]:
        """What the GGUF of a model that is trained from it must still say."""
        return {ADAPTED: ADAPTED_FORMAT} if self.adapter else {}

    def write(self, target: Path) -> Path:
        convert(self.checkpoint, target, self.name, adapter=self.adapter)
        return target

    @torch.no_grad()
    def load(self) -> Any:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        model = transformers.AutoModelForCausalLM.from_pretrained(
            self.checkpoint, dtype=torch.float32, attn_implementation=ATTENTION
        )
        tensors = ((name, weights.numpy()) for name, weights in model.state_dict().items())
        for name, weights in with_adapter(tensors, self.adapter) if self.adapter else ():
            model.get_parameter(name).copy_(torch.from_numpy(weights))
        return model
