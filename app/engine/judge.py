"""llama.cpp's grammar sampler. A token is accepted only through `accept`, which checks it first: else it aborts."""

import ctypes
import re
import time
import weakref
from typing import Any

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from ..errors import CallError
from ..memory import MEGABYTE, MemoryCache
from .sampling import TOKEN_DATA
from .vocabulary import Vocabulary

_PARSED_BYTES = 32 * MEGABYTE
_COUNT = re.compile(r"(\d{1,9}),?}")


class Judge:
    # Spent on judging tokens, by all of them.
    seconds = 0.0

    def __init__(self, handle: Any, vocabulary: Vocabulary) -> None:
        self._handle, self._vocabulary = handle, vocabulary
        weakref.finalize(self, llama.llama_sampler_free, handle).atexit = False

    @classmethod
    def parse(cls, grammar: str, vocabulary: Vocabulary, rule: str = "root") -> "Judge":
        # An empty grammar, a NUL and a failed parse would each allow everything.
        usable = grammar.strip() and "\0" not in grammar
        handle = (
            llama.llama_sampler_init_grammar(vocabulary.handle, grammar.encode(), rule.encode()) if usable else None
        )
        if not handle:
            raise CallError("llama.cpp refused the grammar")
        return cls(handle, vocabulary)

    def clone(self) -> "Judge":
        return Judge(llama.llama_sampler_clone(self._handle), self._vocabulary)

    def allowed(self, tokens: NDArray[np.intp] | list[int]) -> NDArray[np.bool_]:
        data = np.zeros(len(tokens), TOKEN_DATA)
        data["id"] = tokens
        if data["id"].view(np.uint32).max() >= self._vocabulary.size:
            raise ValueError("a token is outside the vocabulary")
        array = llama.llama_token_data_array(data.ctypes.data_as(llama.llama_token_data_p), len(data), -1, False)
        started = time.perf_counter()
        llama.llama_sampler_apply(self._handle, ctypes.byref(array))
        Judge.seconds += time.perf_counter() - started
        mask: NDArray[np.bool_] = data["logit"] == 0
        return mask

    def accept(self, token: int) -> bool:
        if not self.allowed([token])[0]:
            return False
        llama.llama_sampler_accept(self._handle, token)
        return True

    @property
    def complete(self) -> bool:
        return bool(self.allowed([self._vocabulary.end])[0])


class Judges:
    """Parses each grammar once; a clone costs far less."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._parsed = MemoryCache[Judge](_PARSED_BYTES)

    def fresh(self, grammar: str) -> Judge:
        parsed = self._parsed.get(grammar, lambda: Judge.parse(grammar, self._vocabulary), lambda _: _size(grammar))
        return parsed.clone()


def _size(grammar: str) -> int:
    """An estimate, as llama.cpp does not tell: it keeps two words for a character, and a rule for each repetition."""
    return 1024 + 16 * len(grammar) + 128 * sum(map(int, _COUNT.findall(grammar)))
