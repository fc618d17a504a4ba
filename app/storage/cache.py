"""A bounded store of bytes by key. A damaged or missing entry is a miss, and a failed write is no error."""

import hashlib
import mmap
import os
import shutil
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from .files import replacing

FORMAT = b"gramcall-cache-1"


def cache_root() -> Path:
    return Path(os.environ.get("APP_CACHE_DIR") or platformdirs.user_cache_dir("gramcall"))


def digest(*parts: str | bytes) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        hasher.update(len(data).to_bytes(8) + data)
    return hasher.hexdigest()[:32]


def file_identity(path: Path) -> str:
    """Changes whenever the file does, without reading gigabytes."""
    status = path.stat()
    return digest(str(path.resolve()), f"{status.st_size} {status.st_mtime_ns} {status.st_ino}")


def _header(key: str, payload: bytes | memoryview) -> bytes:
    return FORMAT + zlib.crc32(payload, zlib.crc32(key.encode())).to_bytes(4)


@dataclass(frozen=True)
class DiskCache:
    name: str
    budget: int

    @property
    def folder(self) -> Path:
        return cache_root() / self.name

    def get(self, key: str) -> memoryview | None:
        """Mapped, not read: malloc would keep an entry's worth of memory for each thread that ever read one."""
        path = self.folder / key
        try:
            with path.open("rb") as file:
                entry = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except (OSError, ValueError):  # an empty file cannot be mapped
            return None
        header, payload = entry[: len(FORMAT) + 4], entry[len(FORMAT) + 4 :]
        if header != _header(key, payload):
            return None
        with suppress(OSError):
            path.touch()
        return payload

    def put(self, key: str, payload: bytes | memoryview) -> None:
        with suppress(OSError):
            with replacing(self.folder / key) as partial, partial.open("wb") as file:
                file.write(_header(key, payload))
                file.write(payload)
            kept = 0
            for entry in sorted(os.scandir(self.folder), key=lambda entry: -entry.stat().st_mtime_ns):
                kept += entry.stat().st_size
                if kept > self.budget:
                    Path(entry).unlink()

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.folder.glob("*"))

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


PREFIXES = DiskCache("prefixes", 2**30)
INDEXES = DiskCache("indexes", 2**30)
