"""Starts the new rows from the sentence embedder, so that a tool is found by words that it was never trained on."""

import random
from collections.abc import Callable

import torch

from ..engine.context import Floats
from .learners import Learner

_MOST_SAMPLES = 4000
# As a share of the states' mean variance.
_RIDGE = 0.03
# Logits for a cosine of one.
_SHARPNESS = 40.0


@torch.no_grad()
def distil(
    learner: Learner, texts: dict[tuple[int, ...], str], tools: Floats, embed: Callable[[list[str]], Floats]
) -> None:
    """Ridge regression maps a prompt's hidden state to its text's vector. A tool's row is its own vector, mapped back.

    Each row also gets the ordinary tokens' total, so that it starts level with them.
    """
    prompts = sorted(prompt for prompt in learner.features if prompt in texts)
    if len(prompts) < learner.start.shape[1]:  # too few to fix the map, so the rows stay their names' means
        return
    prompts = random.Random(0).sample(prompts, min(len(prompts), _MOST_SAMPLES))
    features = torch.stack([learner.features[prompt] for prompt in prompts]).double()
    states, vectors = features[:, :-1], torch.from_numpy(embed([texts[prompt] for prompt in prompts]))
    products = states.T @ states
    products += (_RIDGE * torch.linalg.eigvalsh(products)[:-1].mean() + 1e-6) * torch.eye(len(products))
    mapping = torch.linalg.solve(products, states.T @ torch.cat([vectors, features[:, -1:]], 1))
    rows = _SHARPNESS * torch.from_numpy(tools).double() @ mapping[:, :-1].T + mapping[:, -1]
    learner.start[1:] = rows.to(learner.start)  # the first row is Finish
