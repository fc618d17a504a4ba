"""A Python file's functions, run in a process of their own, which can hang, print or die without harm."""

import inspect
import multiprocessing
import os
import signal
import sys
import types
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ..catalog import Catalog
from ..errors import InputError
from .tools import invoke, timed_out

_MODULE = "gramcall_tools"
_IMPORT_SECONDS = 120


def _serve(path: Path, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # standard output is the answer's alone
    sys.stdout = sys.stderr
    sys.path.insert(0, str(path.resolve().parent))
    try:
        module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
        module.__file__ = str(path)
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        own = [
            name for name, value in vars(module).items() if inspect.isfunction(value) and value.__module__ == _MODULE
        ]
        catalog = Catalog(vars(module)[name] for name in getattr(module, "__all__", own) if not name.startswith("_"))
    except (Exception, SystemExit) as error:
        pipe.send(f"{type(error).__name__}: {error}")
        return
    pipe.send([function.model_dump() for function in catalog])
    while True:
        try:
            name, arguments = pipe.recv()
        except EOFError:
            return
        pipe.send(invoke(catalog[name].origin, arguments))


class ToolFile:
    """Its public functions, or those in `__all__`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.catalog = Catalog(self._start())
        if not self.catalog:
            self.close()
            raise InputError(f"{path}: defines no public function")

    def _start(self) -> list[dict[str, Any]]:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(self._path, theirs), daemon=True)
        self._process.start()
        theirs.close()
        try:
            answer = self._pipe.recv() if self._pipe.poll(_IMPORT_SECONDS) else "importing it takes too long"
        except EOFError:
            answer = "importing it ended the process"
        if isinstance(answer, str):
            self.close()
            raise InputError(f"{self._path}: cannot be loaded: {answer}")
        return list(answer)

    def run(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        try:
            if self._pipe.closed:
                self._start()
            self._pipe.send((name, arguments))
            if self._pipe.poll(timeout):
                return str(self._pipe.recv())
            observation = timed_out(timeout)
        except (EOFError, OSError, InputError):
            observation = "Error: the tool's process died."
        self._process.kill()
        self.close()
        return observation

    def close(self) -> None:
        self._pipe.close()
        self._process.join(2)
        self._process.kill()
