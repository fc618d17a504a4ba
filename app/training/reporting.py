"""Scores a trained folder on the examples that were held out, and settles how far fusion trusts it."""

from pathlib import Path

import torch

from ..calling.runtime import Runtime, Settings
from ..calling.searching import search_all
from ..catalog import Catalog
from ..evaluation.metrics import mean_ndcg
from ..retrieval.generative import Manifest, ToolGen
from .examples import Example
from .export import write_manifest
from .learners import Learner
from .samples import Sample

_LEAST_WEIGHT, _MOST_WEIGHT = 0.01, 0.04
# With so many examples for each tool, the weight is midway.
_HALF_TRUSTED = 8


def fusion_weight(examples: int, tools: int) -> float:
    return round(_LEAST_WEIGHT + (_MOST_WEIGHT - _LEAST_WEIGHT) * examples / (examples + _HALF_TRUSTED * tools), 4)


@torch.no_grad()
def first_choices(learner: Learner, toolgen: ToolGen, examples: list[Example]) -> list[str]:
    """What the unquantised model finds first, for atomic identifiers, to compare the export with."""
    names, choices = list(toolgen.manifest.tools), []
    for start in range(0, len(examples) if len(learner.start) else 0, 16):
        features = learner.featurise(
            [Sample(tuple(toolgen.prompt(e.prompt)), ()) for e in examples[start : start + 16]]
        )
        logits = learner.tool_logits(features[:, :-1].to(learner.start.device))[:, 1:]  # the first row is Finish
        choices += [names[index] for index in logits.argmax(1).tolist()]
    return choices


def report(folder: Path, manifest: Manifest, catalog: Catalog, held: list[Example], by_torch: list[str]) -> None:
    def search(method: str) -> list[list[str]]:
        return search_all(Runtime(Settings(str(folder), method=method)), catalog, [e.prompt for e in held], 5)

    def ndcg(found: list[list[str]], k: int = 5) -> float:
        return round(100 * mean_ndcg(found, [example.tools for example in held], k), 1)

    def fused(weight: float) -> float:
        write_manifest(folder, manifest.model_copy(update={"weight": weight}))
        return ndcg(search("fused"))

    alone = search("toolgen")
    manifest.report |= {"held_out": len(held)} | {f"ndcg@{k}": ndcg(alone, k) for k in (1, 3, 5)}
    if by_torch:
        agreeing = sum(names[0] == name for names, name in zip(alone, by_torch, strict=True))
        manifest.report["agrees_with_torch"] = round(100 * agreeing / len(held), 1)
    # The model has the most say with which fusion is no worse than without it.
    without = fused(0.0)
    tried = ((weight, fused(weight)) for weight in (manifest.weight, manifest.weight / 3))
    manifest.weight, manifest.report["fused_ndcg@5"] = next((t for t in tried if t[1] >= without), (0.0, without))
    write_manifest(folder, manifest)
