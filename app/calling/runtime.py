"""A loaded model with its dialect, embedder and indexes. Callers with the same settings share one."""

import logging
import os
import threading
import weakref
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..catalog import Catalog
from ..dialects import Dialect, dialect_for
from ..engine.embedder import Embedder
from ..engine.engine import DEFAULT_CONTEXT, Engine
from ..engine.jobs import T, Task
from ..errors import ModelError
from ..memory import MEGABYTE, MemoryCache, size_of
from ..mentions.words import is_foreign
from ..ranking.profile import Profile
from ..ranking.store import pooled_profile, profile_of
from ..retrieval.generative import ToolGen, read_manifest
from ..retrieval.index import Index
from ..teaching.tuning import Tuning, read_tuning
from ..weights.known import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, SECOND_EMBEDDER
from ..weights.locate import Located, locate
from .speaking import run_on, without_adapter

_INDEXES_BYTES = 64 * MEGABYTE
_THOUSANDS = 1000
log = logging.getLogger("gramcall")


@dataclass(frozen=True)
class Settings:
    model: str | None = None
    embedder: str | None = None
    method: str = "fused"
    threads: int | None = None
    gpu_layers: int = -1
    context_size: int = DEFAULT_CONTEXT
    download: bool = True
    disk_cache: bool = True


_engines: weakref.WeakValueDictionary[object, Engine] = weakref.WeakValueDictionary()
_embedders: weakref.WeakValueDictionary[object, Embedder] = weakref.WeakValueDictionary()
_speakers = weakref.WeakKeyDictionary[Engine, Engine]()
_loading = threading.RLock()


class Runtime:
    """Each part is loaded when first needed: a search by BM25 loads no model at all."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # An index lasts as long as anyone holds its catalogue. The latest are kept longer, for an equal catalogue.
        self._held = weakref.WeakKeyDictionary[Catalog, dict[bool, Index]]()
        self._latest = MemoryCache[Index](_INDEXES_BYTES)

    @cached_property
    def located(self) -> Located:
        return locate(self.settings.model, download=self.settings.download)

    @cached_property
    def engine(self) -> Engine:
        own = self.settings
        key = (self.located.path.resolve(), own.threads, own.gpu_layers, own.context_size, own.disk_cache)
        with _loading:
            engine = _engines[key] = _engines.get(key) or Engine(
                self.located.path,
                threads=own.threads,
                gpu_layers=own.gpu_layers,
                context_size=own.context_size,
                disk_cache=own.disk_cache,
            )
        return engine

    @cached_property
    def dialect(self) -> Dialect:
        return dialect_for(self.engine.model)

    @cached_property
    def _speaker(self) -> Engine:
        with _loading:
            if self.engine not in _speakers:
                _speakers[self.engine] = without_adapter(self.engine)
            return _speakers[self.engine]

    def in_words(self, task: Task[T]) -> Task[T]:
        """For a task that writes a reply, and no call."""
        return run_on(self._speaker, task) if self.dialect.is_adapted else task

    @property
    def model_name(self) -> str:
        """As its GGUF has it."""
        return self.engine.model.metadata("general.name") or self.located.path.stem

    @cached_property
    def profile(self) -> Profile:
        if own := profile_of(self.model_name):
            return own
        if not self._folder:
            name = self.settings.model or self.located.name
            log.info(
                "%s has no profile of its own, so its confidence may be off; `app model fit %s` makes one.", name, name
            )
        return pooled_profile()

    @cached_property
    def embedder(self) -> Embedder:
        return self._load_embedder(self.settings.embedder or DEFAULT_EMBEDDER)

    @cached_property
    def _multilingual(self) -> Embedder | None:
        return self._spare_embedder(MULTILINGUAL_EMBEDDER, "Requests in other languages are ranked as English.")

    @cached_property
    def _second(self) -> Embedder | None:
        return self._spare_embedder(SECOND_EMBEDDER, "This large catalogue is ranked by one embedder, a little worse.")

    def _spare_embedder(self, name: str, otherwise: str) -> Embedder | None:
        """One that helps the default. An embedder that was named works alone."""
        try:
            return None if self.settings.embedder else self._load_embedder(name)
        except ModelError as error:
            log.warning("%s\n%s", error, otherwise)
            return None

    def _load_embedder(self, name: str) -> Embedder:
        own = self.settings
        path = locate(name, download=own.download).path
        key = (path.resolve(), own.threads, own.gpu_layers)
        with _loading:
            embedder = _embedders[key] = _embedders.get(key) or Embedder(path, own.threads, own.gpu_layers)
        return embedder

    @cached_property
    def _folder(self) -> Path | None:
        # Only a folder is a trained model, and asking about a name could start a download.
        named = self.settings.model or os.environ.get("APP_MODEL")
        return self.located.folder if named and os.path.isdir(os.path.expanduser(named)) else None  # noqa: PTH111, PTH112

    @cached_property
    def tuning(self) -> Tuning | None:
        return read_tuning(self._folder) if self._folder else None

    @cached_property
    def toolgen(self) -> ToolGen | None:
        folder = None if self.tuning else self._folder
        return ToolGen(read_manifest(folder), self.engine.vocabulary, folder) if folder else None

    def index(self, catalog: Catalog, text: str = "") -> Index:
        """For `text`, which decides the embedder where none was named."""
        own = self.settings
        may_switch = not own.embedder and own.method in ("fused", "dense")
        other = self._multilingual if may_switch and text and is_foreign(text, self.embedder.knows) else None
        held, is_other = self._held.setdefault(catalog, {}), bool(other)

        def build() -> Index:
            if other:
                return Index(catalog, own.method, lambda: other, self.toolgen)
            return Index(catalog, own.method, lambda: self.embedder, self.toolgen, lambda: self._second)

        def size(index: Index) -> int:
            return size_of(index, beside=(*_embedders.values(), self.toolgen), most=_INDEXES_BYTES)

        if is_other in held:
            return held[is_other]
        if len(catalog) < _THOUSANDS:
            index = self._latest.get((catalog.fingerprint, is_other), build, size)
        else:  # not worth hashing, since whoever has one keeps it, nor worth embedding again for another language
            index = self.index(catalog).read_through(other) if other else build()
        if not index.is_whole:
            log.info("Of this large catalogue, only shortlists are embedded; `app cache index` does it all, once.")
        held[is_other] = index
        return index
