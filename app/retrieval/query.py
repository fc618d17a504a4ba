"""What every retriever is given, and gives."""

from dataclasses import dataclass
from typing import Protocol

from ..engine.context import Floats
from ..engine.jobs import Task


@dataclass(frozen=True)
class Query:
    text: str
    # The same request without its quoted values, where it has some.
    masked: str | None = None


class Retriever(Protocol):
    def scores(self, query: Query) -> Task[Floats]:
        """One for each function, higher is better. A task, since ToolGen asks the model."""
        ...
