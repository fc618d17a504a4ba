"""Granite 4's dense models are published as hybrids with no Mamba layer and no expert: llama.cpp's plain Granite."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from gguf import GGUFWriter

from .tensors import Tensor


def plain_config(config: dict[str, Any]) -> dict[str, Any]:
    """Any other model's is returned as it is."""
    layers = set(config.get("layer_types") or ())
    dense = layers <= {"attention", "full_attention"} and not config.get("num_local_experts")
    if config.get("model_type") == "granitemoehybrid" and dense and config.get("position_embedding_type") == "rope":
        return config | {"model_type": "granite", "intermediate_size": config["shared_intermediate_size"]}
    return config


def plain_tensors(tensors: Iterable[Tensor]) -> Iterator[Tensor]:
    """The shared expert is the feed-forward layer, with its two input matrices stacked."""
    for name, weights in tensors:
        if "shared_mlp.input_linear" in name:
            for half, part in zip(("gate_proj", "up_proj"), np.split(weights, 2), strict=True):
                yield name.replace("shared_mlp.input_linear", f"mlp.{half}"), part
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def write_scales(writer: GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])
