"""Rows on disk as they are finished, in any order, so that a run can stop anywhere and go on."""

import json
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypedDict

import portalocker

from ..errors import InputError
from ..storage.files import STANDARD_STREAM, to_json

FORMAT = 1
_FINISHED = b'{"finished": true}\n'


class Row(TypedDict):
    result: dict[str, Any]
    details: dict[str, Any]


def _lock(file: IO[bytes], path: Path) -> None:
    try:
        portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE | portalocker.LockFlags.NON_BLOCKING)
    except portalocker.AlreadyLocked:
        file.close()
        raise InputError(f"{path}: another run is writing these results") from None
    except portalocker.LockException:
        pass  # some network and container disks have no locks, and a run must still work on them


class Journal:
    """`key` stands for the inputs and the flags: a journal with another key is started afresh."""

    def __init__(self, output: Path, key: str, count: int, retry_failed: bool = False) -> None:
        resumable = output != STANDARD_STREAM and (output.is_file() or not output.exists())
        self.path = output.with_name(f".{output.name[:200]}.journal") if resumable else None
        self._file: IO[bytes] = self.path.open("a+b") if self.path else tempfile.TemporaryFile()  # noqa: SIM115
        _lock(self._file, output)
        self._offsets = array("q", [-1]) * count
        self.failed: set[int] = set()
        header = json.dumps({"format": FORMAT, "key": key}).encode() + b"\n"
        self._file.seek(0)
        end = self._replay(retry_failed) if self._file.readline() == header else 0
        self._file.truncate(end)
        if not end:
            self._offsets, self.failed = array("q", [-1]) * count, set()
            self._append(header)
        for index in list(self.failed) if retry_failed else ():
            self._offsets[index] = -1
            self.failed.discard(index)

    def _replay(self, retry_failed: bool) -> int:
        """Where the sound part ends, or 0 if there is nothing to go on with."""
        end = self._file.tell()
        while (line := self._file.readline()).endswith(b"\n"):
            if line == _FINISHED:
                return end if retry_failed else 0
            try:
                self._record(json.loads(line), end)
            except (ValueError, LookupError, TypeError):
                break
            end += len(line)
        return end

    def _record(self, row: Row, offset: int) -> None:
        index = row["details"]["index"]
        self._offsets[index] = offset
        (self.failed.add if row["details"]["status"] == "failed" else self.failed.discard)(index)

    def _append(self, line: bytes) -> int:
        offset = self._file.seek(0, 2)
        self._file.write(line)
        self._file.flush()
        return offset

    def __contains__(self, index: int) -> bool:
        return self._offsets[index] >= 0

    def __len__(self) -> int:
        return sum(offset >= 0 for offset in self._offsets)

    def add(self, row: Row) -> None:
        self._record(row, self._append(to_json(row).encode() + b"\n"))

    def rows(self) -> Iterator[Row]:
        for offset in self._offsets:
            self._file.seek(offset)
            yield json.loads(self._file.readline())

    def finish(self) -> None:
        """Once the results are written, the journal is needed only to retry failures."""
        if self.failed:
            self._append(_FINISHED)
        else:
            self._remove()

    def _remove(self) -> None:
        if path := self.path:
            self.path = None
            try:
                path.unlink(missing_ok=True)
            except PermissionError:  # Windows deletes no open file
                self._file.close()
                path.unlink(missing_ok=True)

    def close(self) -> None:
        if not len(self):
            self._remove()
        with suppress(OSError):  # on a full disk the last line is lost, and is done again
            self._file.close()
