"""What every retriever is given."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Query:
    text: str
    # The same request without its quoted values, where it has some.
    masked: str | None = None
