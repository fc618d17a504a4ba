"""Tools that the agent can run. Whatever goes wrong in one is text for the model, never an exception."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Collection, Iterable
from typing import Any, Protocol

from ..catalog import Catalog
from ..catalog.python import arguments_model
from ..conversation import outcome_text
from .marks import is_read_only


class Listing(Protocol):
    """Names all the tools of a source, and defines only those that are wanted."""

    names: list[str]
    # Those that are declared to change nothing, and those that may destroy something.
    read_only: frozenset[str]
    destructive: frozenset[str]

    def load(self, names: Collection[str]) -> Catalog: ...


class Tools(Listing, Protocol):
    """A source of tools."""

    def run(self, name: str, arguments: dict[str, Any], timeout: float) -> str: ...

    def close(self) -> None: ...


def timed_out(timeout: float) -> str:
    return f"Error: the tool gave no answer within {timeout:g} s."


def in_time(work: Callable[[], str], timeout: float) -> str:
    """Work that outlasts its time is abandoned, since a thread cannot be stopped."""
    results: list[str] = []
    thread = threading.Thread(target=lambda: results.append(work()), daemon=True)
    thread.start()
    thread.join(timeout)
    return results[0] if results else timed_out(timeout)


def invoke(function: Callable[..., Any], arguments: dict[str, Any]) -> str:
    """Call with the arguments as the annotations want them (a date, an enum, a model), and put the result in words."""
    try:
        model = arguments_model(function)
        result: Any = model.model_validate(arguments)
        if model is not function:
            values = {str(field.alias): getattr(result, name) for name, field in model.model_fields.items()}
            parameters = inspect.signature(function).parameters.values()
            positional = [values.pop(p.name) for p in parameters if p.kind is p.POSITIONAL_ONLY]
            result = function(*positional, **values)
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
        return outcome_text(result)
    except (Exception, SystemExit) as error:
        return f"Error: {type(error).__name__}: {error}"


class PythonTools:
    """Functions of this process."""

    destructive: frozenset[str] = frozenset()

    def __init__(self, functions: Iterable[Callable[..., Any]]) -> None:
        self._catalog = Catalog(functions)
        self.names = [function.name for function in self._catalog]
        self.read_only = frozenset(function.name for function in self._catalog if is_read_only(function.origin))

    def load(self, names: Collection[str]) -> Catalog:
        return Catalog(function for function in self._catalog if function.name in names)

    def run(self, name: str, arguments: dict[str, Any], timeout: float) -> str:
        return in_time(lambda: invoke(self._catalog[name].origin, arguments), timeout)

    def close(self) -> None:
        pass
