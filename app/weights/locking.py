"""Lets one process fetch a model while the others wait for it."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import portalocker

from ..storage.cache import cache_root, digest

log = logging.getLogger("gramcall")


@contextmanager
def sole_writer(target: Path) -> Iterator[None]:
    """Where no lock can be had, each process fetches a copy, and moves it into place only when it is whole."""
    lock = cache_root() / "locks" / digest(str(target.resolve()))
    with ExitStack() as held:
        with suppress(OSError, portalocker.LockException):
            lock.parent.mkdir(parents=True, exist_ok=True)
            file = held.enter_context(lock.open("ab"))
            try:
                portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE | portalocker.LockFlags.NON_BLOCKING)
            except portalocker.AlreadyLocked:
                log.info("Waiting for another run, which is fetching %s", target.name)
                portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE)
        yield
