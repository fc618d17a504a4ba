"""The ToolGen paper's comparisons, at the scale of one catalogue and one small model."""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..calling.runtime import Runtime, Settings
from ..calling.searching import search_all
from ..catalog import Catalog
from ..engine.jobs import Generate, Task, generate
from ..evaluation.metrics import mean_ndcg
from .examples import Example, Material
from .identifiers import INDEXINGS
from .train import Recipe, train

# Every so-manyth tool loses its example requests in the comparison of unseen tools.
_UNSEEN_EVERY = 5
log = logging.getLogger("gramcall")


@dataclass(frozen=True)
class Line:
    name: str
    queries: int
    ndcg: tuple[float, float]
    # The share of first choices that name no tool.
    invented: float | None = None


def _scored(name: str, found: list[list[str]], queries: list[Example], invented: float | None = None) -> Line:
    truth = [query.tools for query in queries]
    line = Line(name, len(queries), (100 * mean_ndcg(found, truth, 1), 100 * mean_ndcg(found, truth, 5)), invented)
    note = "" if invented is None else f", {invented:.1f}% invented"
    log.info("%s: NDCG@1 %.1f, NDCG@5 %.1f%s", name, *line.ndcg, note)
    return line


def _search(name: str, settings: Settings, catalog: Catalog, queries: list[Example]) -> Line:
    found = search_all(Runtime(settings), catalog, [query.prompt for query in queries], 5)
    invented = 100 * sum(names[0] not in catalog for names in found) / len(found) if settings.model else None
    return _scored(name, found, queries, invented)


def _free(name: str, folder: Path, queries: list[Example]) -> Line:
    """Greedy decoding with no trie, which gives one answer."""
    runtime = Runtime(Settings(str(folder)))
    toolgen = runtime.toolgen
    assert toolgen
    names = {tuple(tool.tokens): tool_name for tool_name, tool in toolgen.manifest.tools.items()}

    def first_choice(text: str) -> Task[list[str]]:
        job = Generate(toolgen.prompt(text), max(map(len, names)), special=range(toolgen.vocabulary.size))
        job.watch = lambda output: "\n" in output
        name = names.get(tuple((yield from generate(job)).tokens))
        return [name] if name else []

    found = runtime.engine.run_each(first_choice(query.prompt) for query in queries)
    return _scored(name, found, queries, 100 * sum(not tools for tools in found) / len(found))


def compare(material: Material, queries: list[Example], base: str, steps: int) -> Iterator[Line]:
    """`steps` is each stage's budget where the base model is trained, the same for all four indexings."""
    catalog, features = material.catalog, dict[Any, Any]()
    for name, method in (("BM25", "bm25"), ("Embeddings", "dense")):
        yield _search(name, Settings(method=method), catalog, queries)
    examples = {f.name: [e.prompt for e in material.examples if f.name in e.tools] for f in catalog}
    taught = Catalog(function.model_dump() | {"examples": examples[function.name]} for function in catalog)
    yield _search("Embeddings, given the same examples", Settings(method="dense"), taught, queries)

    unseen = set(sorted(function.name for function in catalog)[::_UNSEEN_EVERY])
    without = replace(material, examples=[example for example in material.examples if not unseen & set(example.tools)])
    about_unseen = [query for query in queries if set(query.tools) <= unseen] or queries
    rows, whole = Recipe(base, tune="rows", hold_out=0), Recipe(base, tune="all", max_steps=steps, hold_out=0)
    variants = [
        *(
            (f"{kind.capitalize()}, all weights", material, replace(whole, indexing=kind), queries)
            for kind in INDEXINGS
        ),
        ("Atomic, new rows", material, rows, queries),
        ("… without memorisation", material, replace(rows, skip=("memorisation",)), queries),
        ("… without retrieval training", material, replace(rows, skip=("retrieval",)), queries),
        ("… tools with no example requests", without, rows, about_unseen),
        ("… the same, without memorisation", without, replace(rows, skip=("memorisation",)), about_unseen),
    ]
    for name, data, recipe, asked in variants:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "model")
            train(data, recipe, folder, features)
            yield _search(name, Settings(str(folder), method="toolgen"), catalog, asked)
            if recipe is rows:
                yield _search("… fused with embeddings and BM25", Settings(str(folder)), catalog, asked)
            if data is material and not recipe.skip:
                yield _free("… decoded freely", folder, asked)
