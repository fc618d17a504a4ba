"""Downloads from Hugging Face. A file is moved into place only when it is whole; an interrupted one starts again."""

import hashlib
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

from ..errors import ModelError, UnavailableError
from .known import Source

_CHECKPOINT_FILES = [
    *("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja"),
    *("model*.safetensors", "model.safetensors.index.json", "1_Pooling/config.json"),
]
_REFUSALS = (401, 403, 404, 410, 451)
_ABANDONED_SECONDS = 24 * 3600


class _Silent(tqdm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]


@contextmanager
def _asking(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client raises its own errors, its HTTP library's and the system's
        reason = (str(error.__cause__ or error).strip().splitlines() or [type(error).__name__])[0]
        raise UnavailableError(f"{repository} could not be downloaded: {reason}") from error


def is_refusal(error: BaseException | None) -> bool:
    """Whether the hub itself said no, as opposed to a network or a disk that failed."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return error is not None and (status in _REFUSALS or is_refusal(error.__cause__))


def gguf_in(repository: str) -> str | None:
    """The repository's GGUF, Q8_0 for preference, or None if it has none."""
    with _asking(repository):
        files = [name for name in hub.list_repo_files(repository) if name.endswith(".gguf")]
    whole = [name for name in files if "mmproj" not in name and "-of-" not in name]
    return min(whole, key=lambda name: ("q8_0" not in name.lower(), "q4_k_m" not in name.lower(), name), default=None)


def download_gguf(source: Source, file: str, target: Path, progress: bool) -> None:
    prefix = f".{target.name}.download"
    _remove_abandoned(target.parent, prefix)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=prefix, ignore_cleanup_errors=True) as staging:
        with _asking(source.repository):
            where = {"revision": source.revision, "local_dir": staging, "tqdm_class": None if progress else _Silent}
            path = Path(hub.hf_hub_download(source.repository, file, **where))  # type: ignore[call-overload]
        with path.open("rb") as handle:
            if source.sha256 and (found := hashlib.file_digest(handle, "sha256").hexdigest()) != source.sha256:
                raise ModelError(f"{file} has the checksum {found}, not {source.sha256}; it was deleted, so try again")
        path.replace(target)


def _remove_abandoned(folder: Path, prefix: str) -> None:
    """A download that was killed leaves its folder behind."""
    for staging in folder.glob(f"{prefix}*"):
        with suppress(OSError):
            if time.time() - staging.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(staging)


def download_checkpoint(repository: str, revision: str | None, progress: bool) -> Path:
    """Safetensors stay in the hub client's own cache, where training finds them too."""
    with _asking(repository):
        bar = None if progress and sys.stderr.isatty() else _Silent
        folder = hub.snapshot_download(repository, revision=revision, allow_patterns=_CHECKPOINT_FILES, tqdm_class=bar)
    return Path(folder)
