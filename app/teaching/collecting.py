"""An examples file that grows a line at a time."""

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..storage.documents import LINES_SUFFIXES
from ..storage.files import check_writable, to_json


def check_collection(path: Path, inputs: list[Path]) -> None:
    if path.suffix.lower() not in LINES_SUFFIXES:
        raise InputError(f"{path}: examples are added a line at a time, so the name must end in .jsonl")
    check_writable(path, inputs)


def add_example(path: Path, row: dict[str, Any]) -> None:
    with path.open("a+b") as file:
        # An editor may have left the last line open.
        file.seek(max(file.tell() - 1, 0))
        file.write(b"\n" * (file.read(1) not in (b"", b"\n")) + to_json(row).encode() + b"\n")
