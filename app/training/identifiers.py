"""The four ways of giving each tool an identifier. No identifier is the start of another."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..catalog import Function
from ..engine.context import Floats
from ..engine.vocabulary import Vocabulary
from ..mentions.words import spaced
from ..retrieval.generative import FINISH

INDEXINGS = ("atomic", "semantic", "numeric", "hierarchical")
_BRANCHES = 10


@dataclass
class Identifiers:
    tools: dict[str, list[int]]
    finish: list[int]
    # For each new token: its spelling, and the tokens of its name, whose mean its embedding starts as.
    added: list[tuple[str, list[int]]] = field(default_factory=list)


def identify(
    functions: Sequence[Function], indexing: str, vocabulary: Vocabulary, vectors: Callable[[], Floats], seed: int
) -> Identifiers:
    names = [function.name for function in functions]
    if indexing == "atomic":
        spellings = _distinct(f"<<{name.encode('unicode_escape').decode()}>>" for name in [FINISH, *names])
        starts = [vocabulary.encode_plain(f" {spaced(name)}") for name in [FINISH, *names]]
        tools = {name: [vocabulary.size + number] for number, name in enumerate(names, 1)}
        return Identifiers(tools, [vocabulary.size], list(zip(spellings, starts, strict=True)))
    if indexing == "semantic":
        texts = [" ".join(name.split()) for name in names]
    elif indexing == "numeric":
        texts = [" ".join(str(number).zfill(len(str(len(names) - 1)))) for number in range(len(names))]
    else:
        texts = [" ".join(map(str, path)) for path in _tree_paths(vectors(), np.random.default_rng(seed))]
    finish, *others = (
        vocabulary.encode_plain(text) + vocabulary.encode_plain("\n") for text in _distinct([FINISH, *texts])
    )
    return Identifiers(dict(zip(names, others, strict=True)), finish)


def _distinct(texts: Iterable[str]) -> list[str]:
    taken: dict[str, None] = {}
    for text in texts:
        while text in taken:
            text += "'"
        taken[text] = None
    return list(taken)


def _tree_paths(vectors: Floats, random: np.random.Generator) -> list[list[int]]:
    """Cluster into ten, and each cluster again, until a cluster holds one tool."""
    paths: list[list[int]] = [[] for _ in vectors]
    groups = [np.arange(len(vectors))]
    while groups:
        members = groups.pop()
        labels = np.arange(len(members)) if len(members) <= _BRANCHES else _clusters(vectors[members], random)
        for label in np.unique(labels).tolist():
            cluster = members[labels == label]
            for member in cluster:
                paths[member].append(label)
            groups += [cluster] if len(cluster) > 1 else []
    return paths


def _clusters(vectors: Floats, random: np.random.Generator) -> np.ndarray:
    centres = vectors[random.choice(len(vectors), _BRANCHES, replace=False)]
    for _ in range(15):
        labels: np.ndarray = (vectors @ centres.T).argmax(axis=1)
        centres = np.eye(_BRANCHES, dtype=np.float32)[labels].T @ vectors
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)
    # Identical vectors cannot be told apart, so they are dealt out.
    return labels if len(np.unique(labels)) > 1 else np.arange(len(vectors)) % _BRANCHES
