"""Drawing one token. llama.cpp's samplers weigh and narrow the candidates, and the seed's noise picks among them."""

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from .jobs import Sampling

TOKEN_DATA = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
# Under this, dividing by the temperature could overflow.
_COLDEST = 1e-6


def draw(sampling: Sampling, tokens: Sequence[int], logits: NDArray[Any], written: Sequence[int] = ()) -> int:
    """One of `tokens`, each of which has its logit. `written` is the output so far, without the prompt."""
    penalised = sampling.penalised(written)
    if not (sampling.temperature > 0 or penalised):
        return tokens[int(logits.argmax())]
    left = _sampled(sampling, tokens, logits, penalised)
    scores = left["logit"].astype(np.float64)
    if sampling.temperature > 0:
        # Each token at each position has its own noise (Gumbel-max), so that a seed's draw holds where rounding
        # reorders near-ties. llama.cpp's own draw walks the sorted list, and so would not.
        random = np.random.default_rng(None if sampling.seed is None else (sampling.seed, len(written)))
        scores += random.gumbel(size=left["id"].max() + 1)[left["id"]]
    return int(left["id"][scores.argmax()])


def _sampled(sampling: Sampling, tokens: Sequence[int], logits: NDArray[Any], penalised: Sequence[int]) -> NDArray[Any]:
    """The candidates that the samplers leave, with their new logits."""
    data = np.zeros(len(tokens), TOKEN_DATA)
    data["id"], data["logit"] = tokens, logits
    array = llama.llama_token_data_array(data.ctypes.data_as(llama.llama_token_data_p), len(data), -1, False)
    chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
    try:
        for sampler in _samplers(sampling, tokens, penalised):
            llama.llama_sampler_chain_add(chain, sampler)
        for token in penalised:
            llama.llama_sampler_accept(chain, token)
        llama.llama_sampler_apply(chain, ctypes.byref(array))
        # A sampler may point the array at a buffer of its own, which goes with the chain.
        return np.frombuffer(ctypes.string_at(array.data, array.size * TOKEN_DATA.itemsize), TOKEN_DATA)
    finally:
        llama.llama_sampler_free(chain)


def _samplers(sampling: Sampling, tokens: Sequence[int], penalised: Sequence[int]) -> Iterator[Any]:
    if penalised:
        penalties = (sampling.repeat_penalty, sampling.frequency_penalty, sampling.presence_penalty)
        yield llama.llama_sampler_init_penalties(max(*tokens, *penalised) + 1, len(penalised), *penalties)
    if sampling.temperature > 0:
        yield llama.llama_sampler_init_temp(max(sampling.temperature, _COLDEST))
        yield llama.llama_sampler_init_top_k(min(sampling.top_k, len(tokens)))
        yield llama.llama_sampler_init_typical(sampling.typical_p, 1)
        yield llama.llama_sampler_init_top_p(sampling.top_p, 1)
        yield llama.llama_sampler_init_min_p(sampling.min_p, 1)
