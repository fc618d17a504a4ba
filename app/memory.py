"""Caches in memory, bounded by bytes. A bound on their entries is none, since a client decides how large each is."""

import gc
import sys
import threading
from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from types import ModuleType
from typing import Any, Generic, ParamSpec, TypeVar

from cachetools import LRUCache

V = TypeVar("V")
P = ParamSpec("P")
MEGABYTE = 2**20
# What the allocator and an instance's attributes take beyond what `getsizeof` says, roughly.
_OVERHEAD = 24
_ABSENT: Any = object()


def size_of(value: object, beside: Iterable[object] = (), most: int = sys.maxsize) -> int:
    """About how many bytes a value keeps alive, without code or the objects `beside` it. It stops at `most`."""
    seen, waiting, size = set(map(id, beside)), [value], 0
    while waiting and size <= most:
        part = waiting.pop()
        if id(part) in seen or callable(part) or isinstance(part, ModuleType):
            continue
        seen.add(id(part))
        size += _OVERHEAD + sys.getsizeof(part)
        waiting += gc.get_referents(part)
        # The collector lists neither a dictionary's text keys nor the array that a NumPy view is of.
        if isinstance(part, dict):
            waiting += part
        elif hasattr(type(part), "__array_interface__"):
            waiting.append(getattr(part, "base", None))
    return size


class MemoryCache(Generic[V]):
    """The entry that was used longest ago goes first. One that is larger than the whole cache is not kept."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes, self._lock = most_bytes, threading.Lock()
        self._entries = LRUCache[Hashable, tuple[V, int]](most_bytes, getsizeof=lambda entry: entry[1])

    def get(self, key: Hashable, make: Callable[[], V], size: Callable[[V], int] | None = None) -> V:
        """The value under `key`, made if it is not there. `size` is for one that `size_of` would get wrong."""
        with self._lock:
            value, _ = self._entries.get(key, (_ABSENT, 0))
        if value is _ABSENT:
            value = make()
            taken = size_of(key) + size(value) if size else size_of((key, value), most=self.most_bytes)
            if taken <= self.most_bytes:
                with self._lock:
                    self._entries[key] = (value, taken)
        return value


# Compiled schemas, automata, grammars and requests' embeddings.
SHARED = MemoryCache[Any](128 * MEGABYTE)


def remembered(function: Callable[P, V]) -> Callable[P, V]:
    """As `functools.cache`, within the bytes that all such functions share."""

    @wraps(function)
    def recalled(*args: P.args, **kwargs: P.kwargs) -> V:
        value: V = SHARED.get((function, args, *kwargs.items()), lambda: function(*args, **kwargs))
        return value

    return recalled
