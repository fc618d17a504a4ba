"""An examples file that changes a line at a time, while other processes may be adding to it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import portalocker

from ..errors import InputError
from ..storage.documents import LINES_SUFFIXES, holds_json_lines
from ..storage.files import check_writable, read_text, to_json


def takes_lines(path: Path) -> bool:
    """Whether it could still be read with a line added."""
    return path.suffix.lower() in LINES_SUFFIXES and (not path.is_file() or holds_json_lines(path, read_text(path)))


def check_collection(path: Path, inputs: list[Path]) -> None:
    if path.suffix.lower() not in LINES_SUFFIXES:
        raise InputError(f"{path}: examples are added a line at a time, so the name must end in .jsonl")
    check_writable(path, inputs)
    if not takes_lines(path):
        raise InputError(f"{path}: holds one JSON document, so no line can be added to it; name another file")


@contextmanager
def _locked(path: Path, mode: str) -> Iterator[IO[bytes]]:
    try:
        with path.open(mode) as file:
            with suppress(portalocker.LockException):  # some network and container disks have no locks
                portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE)
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error


def add_example(path: Path, row: dict[str, Any]) -> None:
    line = to_json(row).encode() + b"\n"
    with _locked(path, "a+b") as file:
        # An editor may have left the last line open.
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        file.write(line if file.read(1) in (b"", b"\n") else b"\n" + line)


def remove_example(path: Path, row: dict[str, Any]) -> None:
    """Takes back what `add_example` wrote."""

    def place_in(lines: list[str]) -> int:
        if not (places := [place for place, line in enumerate(lines) if line.rstrip() == to_json(row)]):
            raise InputError(f"{path}: has changed, and no longer holds the example that was added")
        return places[-1]

    remove_line(path, place_in)


def remove_line(path: Path, choose: Callable[[list[str]], int]) -> None:
    """In place: a new file would lose what is added to the old one, meanwhile or by a process that has it open."""
    with _locked(path, "r+b") as file:
        lines = file.readlines()
        place = choose([line.decode("utf-8-sig", "replace") for line in lines])
        start = sum(map(len, lines[:place]))
        file.seek(start + len(lines[place]))
        rest = file.read()
        file.seek(start)
        file.write(rest)
        file.truncate()
