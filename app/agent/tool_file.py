"""A Python file's functions, run in a process of their own, which can hang, print or die without harm."""

import inspect
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import types
import weakref
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..catalog import Catalog
from ..errors import InputError
from .marks import is_read_only
from .tools import invoke, timed_out

_MODULE = "gramcall_tools"
_IMPORT_SECONDS = 120
# Not multiprocessing: its child runs the caller's own script again, and its workers may have no children.
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import _serve; _serve(sys.argv[1])"


class _Offer(NamedTuple):
    name: str
    # Or why there is none, which matters only if the tool is wanted.
    definition: dict[str, Any] | str
    read_only: bool


def _offer(name: str, tool: Any) -> _Offer:
    try:
        (function,) = Catalog([tool])
    except InputError as error:
        return _Offer(name, str(error), False)
    return _Offer(function.name, function.model_dump(), is_read_only(tool))


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _relay(pipe: IO[bytes], replies: "queue.SimpleQueue[Any]") -> None:
    """A pipe cannot be read with a time limit, and a queue can. None marks the end."""
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(pipe))
    replies.put(None)


def _serve(file: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The tools get other streams, so that they neither read nor write among the messages.
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    path, sys.stdout, sys.argv = Path(file), sys.stderr, [file]
    sys.path.insert(0, str(path.parent))
    try:
        module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
        module.__file__ = str(path)
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        own = [
            name for name, value in vars(module).items() if inspect.isfunction(value) and value.__module__ == _MODULE
        ]
        public = {name: vars(module)[name] for name in getattr(module, "__all__", own) if not name.startswith("_")}
        offers = [_offer(name, tool) for name, tool in public.items()]
    except (Exception, SystemExit) as error:
        _send(replies, f"{type(error).__name__}: {error}")
        return
    _send(replies, offers)
    tools = {offer.name: tool for offer, tool in zip(offers, public.values(), strict=True)}
    while True:
        try:
            name, arguments = pickle.load(calls)
        except EOFError:
            return
        _send(replies, invoke(tools[name], arguments))


class ToolFile:
    """Its public functions, or those in `__all__`."""

    destructive: frozenset[str] = frozenset()

    def __init__(self, path: Path) -> None:
        # Resolved now, since the process may be started again from another working folder.
        self._path, self._file = path, path.resolve()
        self._turn = threading.Lock()
        self._offers = self._start()
        if not self._offers:
            self.close()
            raise InputError(f"{path}: defines no public function")
        self.names = [offer.name for offer in self._offers]
        self.read_only = frozenset(offer.name for offer in self._offers if offer.read_only)

    def load(self, names: Collection[str]) -> Catalog:
        definitions = [offer.definition for offer in self._offers if offer.name in names]
        try:
            if faults := [definition for definition in definitions if isinstance(definition, str)]:
                raise InputError(faults[0])
            return Catalog(definitions)
        except InputError as error:
            raise InputError(f"{self._path}: cannot be loaded: {error}") from error

    def _start(self) -> list[_Offer]:
        command = [sys.executable, "-c", _BOOTSTRAP, str(self._file), *map(str, sys.path)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._kill = weakref.finalize(self, self._process.kill)  # also at exit, if nobody closes it
        assert self._process.stdin
        self._calls, self._replies = self._process.stdin, queue.SimpleQueue[Any]()
        threading.Thread(target=_relay, args=(self._process.stdout, self._replies), daemon=True).start()
        try:
            answer = self._replies.get(timeout=_IMPORT_SECONDS)
        except queue.Empty:
            answer = "importing it takes too long"
        if not isinstance(answer, list):
            self.close()
            raise InputError(f"{self._path}: cannot be loaded: {answer or 'importing it ended the process'}")
        return answer

    def run(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        """One call at a time, since the process answers in the order that it was asked."""
        if not self._turn.acquire(timeout=timeout):
            return f"Error: the tool was not run: another tool of its file was still running after {timeout:g} s."
        try:
            return self._run(name, arguments, timeout)
        finally:
            self._turn.release()

    def _run(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        observation = "Error: the tool's process died."
        try:
            if self._calls.closed:
                self._start()
            _send(self._calls, (name, arguments))
            if (reply := self._replies.get(timeout=timeout)) is not None:
                return str(reply)
        except queue.Empty:
            observation = timed_out(timeout)
        except (OSError, InputError):
            pass
        self._kill()
        self.close()
        return observation

    def close(self) -> None:
        with suppress(OSError):
            self._calls.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._kill()
        self._process.wait()
