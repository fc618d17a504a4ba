"""llama.cpp's threads do not survive `fork`, and a child that waited for them would wait for ever."""

import os

from ..errors import ModelError

_used_by: int | None = None


def note_use() -> None:
    global _used_by
    _used_by = os.getpid()


def check() -> None:
    if _used_by not in (None, os.getpid()):
        raise ModelError(
            "this process was forked after a model had run, and cannot run one; make each Caller in the worker, "
            'and none before the fork (gunicorn: no --preload; multiprocessing: the "spawn" method)'
        )
