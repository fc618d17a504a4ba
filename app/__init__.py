"""Function calling with a tiny local model: a request and functions in, a call that obeys its schema out."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import (
    CallError,
    CallTimeoutError,
    DefinitionError,
    DefinitionWarning,
    GramcallError,
    InputError,
    ModelError,
    PromptTooLongError,
    UnavailableError,
)

if TYPE_CHECKING:
    from .agent.agent import Agent
    from .agent.marks import read_only
    from .agent.trajectory import Step, Trajectory
    from .calling.caller import Caller
    from .calling.dialogue import Conversation
    from .calling.result import Edit, Result, Source
    from .catalog import Catalog, Function
    from .conversation import Call
    from .testing import FakeCaller

__all__ = [
    "Agent",
    "Call",
    "CallError",
    "CallTimeoutError",
    "Caller",
    "Catalog",
    "Conversation",
    "DefinitionError",
    "DefinitionWarning",
    "Edit",
    "FakeCaller",
    "Function",
    "GramcallError",
    "InputError",
    "ModelError",
    "PromptTooLongError",
    "Result",
    "Source",
    "Step",
    "Trajectory",
    "UnavailableError",
    "read_only",
]

# Imported when first used, so that `app --help` does not load llama.cpp.
_HOMES = {
    "Agent": ".agent.agent",
    "Call": ".conversation",
    "Caller": ".calling.caller",
    "Catalog": ".catalog",
    "Conversation": ".calling.dialogue",
    "Edit": ".calling.result",
    "FakeCaller": ".testing",
    "Function": ".catalog",
    "Result": ".calling.result",
    "Source": ".calling.result",
    "Step": ".agent.trajectory",
    "Trajectory": ".agent.trajectory",
    "read_only": ".agent.marks",
}

logging.getLogger("gramcall").addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
