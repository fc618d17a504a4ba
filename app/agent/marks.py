"""How a Python tool declares that it changes nothing."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Tool = TypeVar("_Tool", bound=Callable[..., Any])
_MARK = "_gramcall_read_only"


def read_only(tool: _Tool) -> _Tool:
    """Declare that a tool changes nothing, so that an agent may run it without approval, and to look a value up."""
    try:
        setattr(tool, _MARK, True)
    except AttributeError:  # a bound method takes no attributes
        return cast(_Tool, read_only(functools.partial(tool)))
    return tool


def is_read_only(tool: object) -> bool:
    # Not getattr: a subclass does not inherit the promise.
    if _MARK in getattr(tool, "__dict__", ()):
        return True
    return isinstance(tool, functools.partial) and is_read_only(tool.func)
