"""Ranking alone, for many requests."""

from collections.abc import Sequence

from .. import limits
from ..catalog import Catalog
from ..engine.jobs import Task, without_engine
from ..retrieval.shortlist import query_for
from .runtime import Runtime


def search_all(runtime: Runtime, catalog: Catalog, texts: Sequence[str], count: int) -> list[list[str]]:
    """The names of the best functions for each text. The language model is loaded only for ToolGen."""
    for index in {runtime.index(catalog, text) for text in ("", *texts)}:
        index.expect(len(texts))

    def names(text: str) -> Task[list[str]]:
        if not text.strip():
            return []
        matches = yield from runtime.index(catalog, text).rank(query_for(text[: limits.PROMPT_CHARACTERS]), count)
        return [match.function.name for match in matches]

    if runtime.toolgen:
        return runtime.engine.run_each(map(names, texts))
    return [without_engine(names(text)) for text in texts]
