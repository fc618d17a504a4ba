"""Which tokens each sequence of the KV cache holds. Idle sequences are the prefix cache; the disk backs it."""

from itertools import accumulate, count, pairwise

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from ..storage.cache import PREFIXES, digest, file_identity
from .context import Context

# An idle sequence that differs by no more than this is continued in place. A longer tail may be a branch still in use.
_SMALL_TAIL = 1
WORTH_A_FILE = 16
# Attention scans every cell in use, whoever's it is, so idle sequences may add only this many to the busy ones'.
_IDLE_CELLS = 384
# Unless they would take longer to evaluate again than they could ever cost.
_TOO_LONG_TO_DROP = 1200


class Prefixes:
    # Whether one evaluated token may serve several sequences.
    merges = True

    def __init__(self, context: Context, on_disk: bool) -> None:
        self._context = context
        self._scratch = slots = context.sequences - 1
        self._tokens = np.full((slots, context.size), -1, np.int32)
        # A cell is numbered by the tokens up to it, so a shared one has the same number in each sequence.
        self._cells = np.full((slots, context.size), -1, np.int64)
        self.lengths = [0] * slots
        self._busy: set[int] = set()
        self._used = [0] * slots
        self._clock = count(1)
        self._stored: set[str] = set()
        self._identity = digest(file_identity(context.model.path), llama.__version__) if on_disk else None

    @property
    def has_idle(self) -> bool:
        return len(self._busy) < len(self.lengths)

    def _shared(self, tokens: list[int]) -> NDArray[np.intp]:
        differs = np.ones((len(self.lengths), len(tokens) + 1), bool)
        differs[:, :-1] = self._tokens[:, : len(tokens)] != np.array(tokens, np.int32)
        shared: NDArray[np.intp] = differs.argmax(axis=1)
        return shared

    def longest(self, tokens: list[int]) -> tuple[int, int]:
        """The sequence that can give the longest start of `tokens`, and that length."""
        shared = self._shared(tokens)
        length = int(shared.max())
        return min(map(int, np.flatnonzero(shared == length)), key=lambda s: (s in self._busy, self.lengths[s])), length

    def claim(self, tokens: list[int], keep: tuple[int, ...]) -> int:
        """A sequence that holds as much of `tokens` as memory or the disk has."""
        source, length = self.longest(tokens)
        self._used[source] = next(self._clock)
        slot = source
        if source in self._busy or self.lengths[source] - length > _SMALL_TAIL:
            slot = self._least_needed()
        if slot == source:
            self.truncate(slot, length)
        else:
            self.truncate(slot, 0)
            self._copy(source, slot, length)
        self._busy.add(slot)
        for start, end, key in self._segments(tokens, keep):
            if start <= self.lengths[slot] <= end - WORTH_A_FILE:
                self._load(slot, tokens, start, end, key)
        return slot

    def cells_in(self, starts: list[tuple[int, int]]) -> int:
        """How many the starts of these sequences take together."""
        return len(np.unique(np.concatenate([[], *(self._cells[slot, :length] for slot, length in starts)])))

    def _least_needed(self) -> int:
        return min(set(range(len(self.lengths))) - self._busy, key=lambda s: (self.lengths[s] > 0, self._used[s]))

    def _copy(self, source: int, empty: int, length: int) -> None:
        self._context.share(source, empty, 0, length)
        self._tokens[empty, :length] = self._tokens[source, :length]
        self._cells[empty, :length] = self._cells[source, :length]
        self.lengths[empty] = length

    def before_step(self, slot: int, first_output: int, drafting: bool) -> int:
        """The length up to which the sequence may be evaluated in one batch."""
        return self._context.size

    def release(self, slot: int) -> None:
        self._busy.discard(slot)
        self._used[slot] = next(self._clock)

    def extend(self, slot: int, tokens: list[int]) -> None:
        span = slice(self.lengths[slot], self.lengths[slot] + len(tokens))
        last = int(self._cells[slot, span.start - 1]) if span.start else 0
        self._tokens[slot, span] = tokens
        self._cells[slot, span] = list(accumulate(tokens, lambda *pair: hash(pair), initial=last))[1:]
        self.lengths[slot] += len(tokens)

    def truncate(self, slot: int, length: int) -> None:
        if length < self.lengths[slot]:
            self._context.forget(slot, length)
            self._tokens[slot, length:] = self._cells[slot, length:] = -1
            self.lengths[slot] = length

    def evict(self) -> bool:
        idle = [slot for slot, length in enumerate(self.lengths) if length and slot not in self._busy]
        if idle:
            self.truncate(min(idle, key=self._used.__getitem__), 0)
        return bool(idle)

    def trim(self) -> None:
        """Drop the idle sequences that were used longest ago, down to their allowance of cells."""
        kept, allowance = sorted(self._busy), _IDLE_CELLS
        idle = [
            slot
            for slot, length in enumerate(self.lengths)
            if 0 < length < _TOO_LONG_TO_DROP and slot not in self._busy
        ]
        for slot in sorted(idle, key=self._used.__getitem__, reverse=True):
            length = self.lengths[slot]
            own = length - int((self._cells[kept, :length] == self._cells[slot, :length]).any(axis=0).sum())
            if own > allowance:
                self.truncate(slot, 0)
            else:
                kept.append(slot)
                allowance -= own

    def clear(self) -> None:
        self._context.forget_all()
        self._tokens[:] = self._cells[:] = -1
        self.lengths = [0] * len(self.lengths)
        self._busy.clear()

    def _segments(self, tokens: list[int], keep: tuple[int, ...]) -> list[tuple[int, int, str]]:
        """A file holds only the cells after the previous one's, and is named by all the tokens up to its end."""
        if not self._identity:
            return []
        spans = [(start, end) for start, end in pairwise((0, *keep)) if start < end <= len(tokens)]
        return [(a, b, digest(self._identity, str(a), np.array(tokens[:b], np.int32).tobytes())) for a, b in spans]

    def _load(self, slot: int, tokens: list[int], start: int, end: int, key: str) -> None:
        state = PREFIXES.get(key)
        if state and self._context.restore(self._scratch, state):
            self._context.share(self._scratch, slot, max(start, self.lengths[slot]), end)
            self.extend(slot, tokens[self.lengths[slot] : end])
            self._stored.add(key)
        self._context.forget(self._scratch)

    def store(self, slot: int, tokens: list[int], keep: tuple[int, ...]) -> None:
        for start, end, key in self._segments(tokens, keep):
            if key not in self._stored and end - start >= WORTH_A_FILE and end <= self.lengths[slot]:
                self._context.share(slot, self._scratch, start, end)
                self._put(key, self._scratch)
                self._context.forget(self._scratch)

    def _put(self, key: str, sequence: int) -> None:
        PREFIXES.put(key, self._context.save(sequence))
        self._stored = self._stored | {key} if len(self._stored) < 4096 else {key}
