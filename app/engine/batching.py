"""A batch is a tree: what several sequences go on with alike is evaluated once, for all of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Piece:
    """Tokens for one sequence. The last `outputs` of them give logits."""

    sequence: int
    start: int
    tokens: list[int]
    outputs: int
    # What the sequence holds already. With None, the piece shares nothing.
    stem: tuple[int, ...] | None = None


@dataclass
class Node:
    token: int
    position: int
    sequences: list[int] = field(default_factory=list)
    gives_logits: bool = False


def merged(pieces: Iterable[Piece]) -> tuple[list[Node], list[int]]:
    """The nodes, each after its parent; and which node each token of the pieces became."""
    nodes: list[Node] = []
    places: list[int] = []
    roots: dict[object, int] = {}
    children: dict[tuple[int, int], int] = {}
    for piece in pieces:
        place = roots.setdefault(piece.sequence if piece.stem is None else piece.stem, -1 - len(roots))
        for offset, token in enumerate(piece.tokens):
            if (place := children.setdefault((place, token), len(nodes))) == len(nodes):
                nodes.append(Node(token, piece.start + offset))
            nodes[place].sequences.append(piece.sequence)
            nodes[place].gives_logits |= offset >= len(piece.tokens) - piece.outputs
            places.append(place)
    return nodes, places
