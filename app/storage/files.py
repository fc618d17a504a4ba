"""Text in, and files out that are either whole or untouched."""

import json
import os
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import InputError

STANDARD_STREAM = Path("-")
_UNSAFE = re.compile("[\x7f-\x9f\ud800-\udfff]")


def read_text(path: Path) -> str:
    too_large = InputError(f"{path}: larger than the limit of {limits.FILE_BYTES // 2**20} MiB; split it")
    try:
        if path == STANDARD_STREAM:
            data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        elif path.stat().st_size > limits.FILE_BYTES:
            raise too_large
        else:
            with path.open("rb") as file:
                data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if len(data) > limits.FILE_BYTES:
        raise too_large
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error


def to_json(value: Any, indent: int | None = None) -> str:
    """JSON that always encodes as UTF-8 and is safe in a terminal: lone surrogates and controls are escaped."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write; it takes the place of `path` only once the block has succeeded."""
    if path.exists() and not path.is_file():  # a device or a pipe must not be renamed over
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:80]}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield partial
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def check_writable(path: Path, others: list[Path]) -> None:
    """Refuse an output that cannot be written or that would overwrite one of `others`."""
    if path == STANDARD_STREAM:
        return
    for other in others:
        if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise InputError(f"{path}: writing it would overwrite {other}, which this command uses; name another file")
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if path.exists() and not path.is_file():
        return
    probe = path.resolve().with_name(f".{uuid.uuid4().hex[:8]}.probe")
    try:
        probe.parent.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path}: cannot be written: it is read-only")
