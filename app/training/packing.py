"""A batch as one tree of tokens: a start that several rows share is evaluated once, and nothing is padded."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

import torch
import transformers
from torch import Tensor, nn

ATTENTION = "tree"
# So many tokens attend at once, to those that any of them sees.
_BLOCK = 128


@dataclass(frozen=True)
class Tree:
    """Its tokens stand in depth-first order."""

    tokens: Tensor
    positions: Tensor
    # For each row, where its tokens stand.
    places: list[list[int]]
    # For each block: where the tokens that it sees stand, and which of its own sees which.
    blocks: list[tuple[Tensor, Tensor]]


def packed(rows: Sequence[tuple[int, ...]], device: torch.device) -> Tree:
    tokens, positions, ends, path = list[int](), list[int](), dict[int, int](), list[int]()
    places, previous = dict[tuple[int, ...], list[int]](), tuple[int, ...]()
    for row in sorted(set(rows)):
        shared = len(commonprefix([previous, row]))
        path = path[:shared] + list(range(len(tokens), len(tokens) + len(row) - shared))
        tokens += row[shared:]
        positions += range(shared, len(row))
        ends |= dict.fromkeys(path, len(tokens))
        places[row], previous = path, row
    order, end, blocks = torch.arange(len(tokens)), torch.tensor(list(ends.values())), []
    for block in order.split(_BLOCK):
        sees = (order <= block[:, None]) & (block[:, None] < end)
        seen = sees.any(0).nonzero()[:, 0]
        blocks.append((seen.to(device), sees[:, seen].to(device)))
    return Tree(
        torch.tensor([tokens], device=device),
        torch.tensor([positions], device=device),
        [places[row] for row in rows],
        blocks,
    )


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _attention(
    _: nn.Module, query: Tensor, key: Tensor, value: Tensor, *masks: Any, scaling: float, tree: Tree, **others: Any
) -> tuple[Tensor, None]:
    attend = nn.functional.scaled_dot_product_attention
    parts = [
        attend(own, key.index_select(2, seen), value.index_select(2, seen), sees, scale=scaling, enable_gqa=True)
        for own, (seen, sees) in zip(query.split(_BLOCK, 2), tree.blocks, strict=True)
    ]
    return torch.cat([part.transpose(1, 2) for part in parts], 1), None


transformers.AttentionInterface.register(ATTENTION, _attention)
