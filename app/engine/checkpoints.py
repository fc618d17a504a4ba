"""The prefix cache for models whose sequences can be neither cut back nor shared in part.

A recurrent layer keeps only its latest state, and a sliding window gives up the cells behind it. So a sequence is
shared only whole, and is copied at each place that a later job, or a rejected draft, is likely to go back to.
"""

import numpy as np

from ..storage.cache import PREFIXES
from .context import Context
from .prefixes import WORTH_A_FILE, Prefixes

# Where two prompts part, a checkpoint must save this many tokens.
_WORTH_A_STOP = 8


class Checkpoints(Prefixes):
    merges = False

    def __init__(self, context: Context, on_disk: bool) -> None:
        super().__init__(context, on_disk)
        # For each busy sequence, the lengths at which it is still to be copied.
        self._stops: dict[int, set[int]] = {}

    @property
    def has_idle(self) -> bool:
        """The other sequences are for checkpoints."""
        return 3 * len(self._busy) < len(self.lengths)

    def longest(self, tokens: list[int]) -> tuple[int, int]:
        whole = np.where(self._shared(tokens) == self.lengths, self.lengths, 0)
        return int(whole.argmax()), int(whole.max())

    def claim(self, tokens: list[int], keep: tuple[int, ...]) -> int:
        branch, (source, length) = int(self._shared(tokens).max()), self.longest(tokens)
        slot = self._spare(source)
        self._busy.add(slot)
        self._go_back(slot, tokens)
        for _, end, key in reversed(self._segments(tokens, keep)):
            if self.lengths[slot] <= end - WORTH_A_FILE and (state := PREFIXES.get(key)):
                self._restore(slot, tokens, end, state)
                self._stored.add(key)
        stops = {*keep, len(tokens), branch * (branch >= length + _WORTH_A_STOP)}
        self._stops[slot] = {stop for stop in stops if stop > length and self.lengths[slot] <= stop <= len(tokens)}
        return slot

    def _restore(self, slot: int, tokens: list[int], end: int, state: memoryview) -> None:
        super().truncate(slot, 0)
        if self._context.restore(slot, state):
            self.extend(slot, tokens[:end])
        else:
            self._context.forget(slot)

    def _spare(self, source: int) -> int:
        self._used[source] = next(self._clock)
        return self._least_needed()

    def _go_back(self, slot: int, tokens: list[int]) -> None:
        super().truncate(slot, 0)
        source, length = self.longest(tokens)
        if length:
            self._copy(source, slot, length)

    def truncate(self, slot: int, length: int) -> None:
        """To the last checkpoint before `length`. Whoever needs the rest evaluates it again."""
        if length < self.lengths[slot]:
            self._go_back(slot, self._tokens[slot, :length].tolist())

    def before_step(self, slot: int, first_output: int, drafting: bool) -> int:
        length, stops = self.lengths[slot], self._stops[slot]
        stops |= {first_output} if drafting else set()
        if length and length in stops:
            spare = self._spare(slot)
            super().truncate(spare, 0)
            self._copy(slot, spare, length)
            self._used[spare] = next(self._clock)
        stops -= {stop for stop in stops if stop <= length}
        return min(stops, default=self._context.size)

    def _segments(self, tokens: list[int], keep: tuple[int, ...]) -> list[tuple[int, int, str]]:
        """A file holds a whole state."""
        return [(0, end, f"{key}-whole") for _, end, key in super()._segments(tokens, keep)]

    def store(self, slot: int, tokens: list[int], keep: tuple[int, ...]) -> None:
        for _, end, key in self._segments(tokens, keep):
            if key not in self._stored and WORTH_A_FILE <= end == self.lengths[slot]:
                self._put(key, slot)


def prefixes_for(context: Context, on_disk: bool) -> Prefixes:
    return (Checkpoints if context.model.is_recurrent or context.model.has_window else Prefixes)(context, on_disk)
