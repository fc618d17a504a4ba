"""Reads safetensors with numpy alone, which has no bfloat16."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError

Tensor = tuple[str, NDArray[np.float32]]
_STORED = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


def read_tensors(folder: Path) -> Iterator[Tensor]:
    files = sorted(folder.glob("*.safetensors"))
    if not files:
        raise ModelError(f"{folder}: holds no safetensors file")
    for path in files:
        yield from read_file(path)


def read_file(path: Path) -> Iterator[Tensor]:
    with path.open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        if header_size > path.stat().st_size:
            raise ModelError(f"{path}: not a safetensors file")
        for name, entry in json.loads(file.read(header_size)).items():
            if entry.get("dtype") not in _STORED:  # metadata, and buffers of positions
                continue
            start, end = entry["data_offsets"]
            file.seek(8 + header_size + start)
            stored = np.frombuffer(file.read(end - start), _STORED[entry["dtype"]]).reshape(entry["shape"])
            if entry["dtype"] == "BF16":
                yield name, (stored.astype(np.uint32) << 16).view(np.float32)
            else:
                yield name, stored.astype(np.float32)
