"""Writes the trained folder: a quantised GGUF, the catalogue, its examples and the manifest."""

import json
import shutil
import tempfile
from pathlib import Path

import torch

from ..catalog import Catalog
from ..engine.model import ORDINARY_TOKENS
from ..retrieval.generative import CATALOG_FILE, EXAMPLES_FILE, Manifest
from ..storage.files import to_json, write_text
from ..weights.convert import convert
from ..weights.locate import TRAINED_MANIFEST, TRAINED_WEIGHTS, TUNED_MANIFEST
from .base import Base
from .examples import Example
from .learners import Learner


@torch.no_grad()
def write_weights(learner: Learner, spellings: list[str], start: Base, target: Path) -> None:
    checkpoint, base = start.checkpoint, learner.merged_base().cpu()
    ordinary = base.lm_head.weight.shape[0]
    if spellings:
        base.resize_token_embeddings(ordinary + len(spellings), mean_resizing=False)
        base.get_input_embeddings().weight[ordinary:] = learner.start.cpu()
        base.lm_head.weight[ordinary:] = learner.rows.cpu()  # where the two are tied, this one stands
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export") as scratch:
        folder = Path(scratch)
        base.save_pretrained(folder)
        for file in ("tokenizer_config.json", "chat_template.jinja"):
            if (checkpoint / file).exists():
                shutil.copyfile(checkpoint / file, folder / file)
        tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
        taken = tokenizer["model"]["vocab"]  # a spelling that is there twice aborts llama.cpp
        tokenizer["added_tokens"] += [
            {"id": number, "content": text + (" tool" if text in taken else ""), "special": True}
            for number, text in enumerate(spellings, ordinary)
        ]
        (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
        convert(folder, target, start.name, None, start.metadata | {ORDINARY_TOKENS: str(ordinary)})


def write_folder(folder: Path, weights: Path, manifest: Manifest, catalog: Catalog, examples: list[Example]) -> None:
    """The manifest goes first and comes back last, so that parts of two trainings are never read together."""
    by_tool: dict[str, list[str]] = {}
    for example in examples:
        for name in example.tools:
            by_tool.setdefault(name, []).append(example.prompt)
    for record in (TRAINED_MANIFEST, TUNED_MANIFEST):
        (folder / record).unlink(missing_ok=True)
    weights.replace(folder / TRAINED_WEIGHTS)
    write_text(folder / CATALOG_FILE, to_json([function.model_dump() for function in catalog]))
    write_text(folder / EXAMPLES_FILE, to_json(by_tool))
    write_manifest(folder, manifest)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_text(folder / TRAINED_MANIFEST, manifest.model_dump_json())
