"""An adapter is a pair of thin matrices for each weight that it changes. Their product is added to that weight."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import ModelError
from .tensors import Tensor, read_file

# The endings of a pair's names.
DOWN, UP = ".down", ".up"


def with_adapter(tensors: Iterable[Tensor], adapter: Path | None) -> Iterator[Tensor]:
    pairs = dict(read_file(adapter)) if adapter else {}
    for name, weights in tensors:
        if name + UP in pairs and weights.shape == (len(pairs[name + UP]), pairs[name + DOWN].shape[1]):
            weights = weights + pairs.pop(name + UP) @ pairs.pop(name + DOWN)
        yield name, weights
    if pairs:
        raise ModelError(f"{adapter}: is for another model; it does not fit {next(iter(pairs)).rpartition('.')[0]}")
