"""RoBERTa is llama.cpp's BERT, but for its positions, which start after the padding token's number."""

from collections.abc import Iterable, Iterator
from typing import Any

from .tensors import Tensor


def plain_config(config: dict[str, Any]) -> dict[str, Any]:
    """Any other model's is returned as it is."""
    if config.get("model_type") != "roberta":
        return config
    positions = config["max_position_embeddings"] - config["pad_token_id"] - 1
    return config | {"model_type": "bert", "max_position_embeddings": positions}


def plain_tensors(tensors: Iterable[Tensor], config: dict[str, Any]) -> Iterator[Tensor]:
    for name, weights in tensors:
        is_positions = name.endswith("position_embeddings.weight")
        yield name.removeprefix("roberta."), weights[-config["max_position_embeddings"] :] if is_positions else weights
