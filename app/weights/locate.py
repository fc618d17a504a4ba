"""From what the user called a model to a GGUF on disk."""

import logging
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import ModelError, UnavailableError
from ..storage.cache import cache_root, file_identity
from ..storage.files import write_text
from .known import DEFAULT_MODEL, FALLBACK_MODEL, KNOWN, PLAIN, Source, known_source

TRAINED_MANIFEST, TUNED_MANIFEST = "manifest.json", "tuning.json"
TRAINED_WEIGHTS = "model.gguf"
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_REFUSAL = f".{DEFAULT_MODEL}.unavailable"
_REFUSAL_SECONDS = 7 * 24 * 3600
# Users' disks hold Granite's Q6_K weights under its bare name.
_FILE_STEMS = {"granite-4.0-350m": "granite-4.0-350m-Q8_0", "granite-4.0-350m:Q6_K": "granite-4.0-350m"}
log = logging.getLogger("gramcall")


@dataclass(frozen=True)
class Located:
    name: str
    path: Path
    # Set for the output of `app train`.
    folder: Path | None = None


def models_folder() -> Path:
    """Where weights are written."""
    return Path(os.environ.get("APP_MODELS_DIR") or cache_root() / "models").expanduser()


def _local_folder() -> Path | None:
    """`./models`, unless the user chose a folder, or keeps source code in that one."""
    local = Path("models")
    usable = not os.environ.get("APP_MODELS_DIR") and local.is_dir() and not any(local.glob("*.py"))
    return local.resolve() if usable else None


def adopt_local_folder() -> None:
    """For the command alone: the library reads `./models`, but writes nothing into the working folder."""
    if local := _local_folder():
        os.environ["APP_MODELS_DIR"] = str(local)


def _find(file: str) -> Path:
    """Where the file is, or else where it would be written."""
    local = _local_folder()
    return local / file if local and (local / file).exists() else models_folder() / file


def stored_path(name: str) -> Path:
    """An adapted model is stored under its adapter's name, so that no other weights are taken for it."""
    base, colon, kind = name.partition(":")
    name = (KNOWN[base].adapter or base.removesuffix(PLAIN) if base in KNOWN else base) + colon + kind
    stem = _FILE_STEMS.get(name) or name.replace("/", "--").replace(":", "-")
    return _find(f"{stem}.gguf")


def _lately_refused() -> bool:
    for marker in (models_folder() / _REFUSAL, _find(_REFUSAL)):
        with suppress(OSError):
            if time.time() - marker.stat().st_mtime < _REFUSAL_SECONDS:
                return True
    return False


def locate(name: str | os.PathLike[str] | None = None, *, download: bool = True, retry: bool = False) -> Located:
    """With no name: APP_MODEL, else the default, else its stand-in. `retry` asks the hub for the default again."""
    if named := os.fspath(name or os.environ.get("APP_MODEL", "")):
        return _locate_named(named, download)
    if stored_path(DEFAULT_MODEL).exists():
        return _locate_named(DEFAULT_MODEL, download)
    if download and (retry or not _lately_refused()):
        from .hub import is_refusal

        try:
            return _locate_named(DEFAULT_MODEL, download)
        except UnavailableError as error:
            log.warning("%s\nUsing %s instead; `app model pull` asks for the default again.", error, FALLBACK_MODEL)
            refused = is_refusal(error)
        fallback = _stand_in(download)
        if refused:
            with suppress(OSError):
                write_text(models_folder() / _REFUSAL, "The hub refused it. `app model pull` asks again.\n")
        return fallback
    return _stand_in(download)


def _stand_in(download: bool) -> Located:
    """The fallback, or else any known model that is here."""
    try:
        return _locate_named(FALLBACK_MODEL, download)
    except ModelError:
        for source in KNOWN.values():
            if not source.embedder and stored_path(source.name).exists():
                return Located(source.name, stored_path(source.name))
        raise


def _locate_named(name: str, download: bool) -> Located:
    path = Path(name).expanduser()
    source = known_source(name) or next((s for s in KNOWN.values() if s.repository == name and not s.adapter), None)
    if not source:
        if (path / TRAINED_MANIFEST).is_file() or (path / TUNED_MANIFEST).is_file():
            return Located(name, path / TRAINED_WEIGHTS, path)
        if path.is_dir():
            raise ModelError(
                f"{name}: not a folder that `app train` or `app tune` finished; "
                "for safetensors, see `app model convert`"
            )
        if path.exists():
            return Located(path.name, path)
        if path.suffix == ".gguf" or not _REPOSITORY.fullmatch(name) or path.parent.is_dir():
            names = ", ".join(KNOWN)
            raise ModelError(
                f"{name}: no such model; give a GGUF file, a trained folder, a repository or one of {names}"
            )
        source = Source(name, name)
    try:
        return _stored(source, download)
    except ModelError as error:
        base, _, kind = source.name.partition(":")
        plain = (f"{base}{PLAIN}{ending}" for ending in ([f":{kind}"] if kind else ["", ":Q6_K"]))
        if not (source.adapter and (here := next((name for name in plain if stored_path(name).exists()), None))):
            raise
        log.warning("%s\nUsing %s meanwhile, which is right less often.", error, here)
        return Located(here, stored_path(here))


def _stored(source: Source, download: bool) -> Located:
    target = stored_path(source.name)
    if not target.exists():
        if not download:
            raise ModelError(f"{source.name} is not in {target.parent}; get it with `app model pull {source.name}`")
        from .locking import sole_writer

        with sole_writer(target):
            if not target.exists():
                _fetch(source, target)
    return Located(source.name, target)


def _fetch(source: Source, target: Path) -> None:
    from . import hub
    from .convert import convert

    progress = log.isEnabledFor(logging.INFO)
    log.info("Downloading %s from %s", source.name, source.repository)
    made = [folder for folder in target.parents if not folder.exists()]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if file := source.file or (None if source.revision else hub.gguf_in(source.repository)):
            hub.download_gguf(source, file, target, progress)
        else:
            checkpoint = hub.download_checkpoint(source.repository, source.revision, progress)
            log.info("Converting %s to GGUF", source.name)
            convert(checkpoint, target, source.model_name, source.quantisation, adapter=source.adapter_path)
    except OSError as error:
        raise ModelError(f"{target}: cannot be written: {error.strerror}; set APP_MODELS_DIR elsewhere") from error
    finally:
        with suppress(OSError):  # it stops at the first that holds something
            for folder in made:
                folder.rmdir()


def identity(name: str | None) -> str:
    """Changes when the name comes to mean other weights. It never downloads."""
    try:
        return file_identity(locate(name, download=False).path)
    except (ModelError, OSError):
        return name or ""


def locate_checkpoint(name: str) -> Path:
    """A folder of safetensors, for training and converting."""
    from . import hub

    if (Path(name) / "config.json").is_file():
        return Path(name)
    source = known_source(name) or next((s for s in KNOWN.values() if s.checkpoint.repository == name), None)
    if not source and (Path(name).exists() or not _REPOSITORY.fullmatch(name)):
        raise ModelError(f"{name}: expected a folder of safetensors, a repository or one of {', '.join(KNOWN)}")
    source = source.checkpoint if source else Source(name, name)
    return hub.download_checkpoint(source.repository, source.revision, log.isEnabledFor(logging.INFO))
