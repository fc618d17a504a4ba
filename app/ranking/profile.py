"""A model's profile: the weight of each feature, and a record of what they were fitted on."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ModelError
from ..storage.files import read_text, to_json
from .features import FEATURES
from .registry import Vector

FORMAT = 1


@dataclass(frozen=True)
class Profile:
    weights: Mapping[str, float]
    # The models, the data and the features that it was made from, and its figures on catalogues that were left out.
    made_from: Mapping[str, Any] = field(default_factory=dict)
    # A confidence is the ranker's probability to this power.
    caution: float = 1.0

    def __post_init__(self) -> None:
        if odd := self.weights.keys() ^ FEATURES.keys():
            raise ValueError(f"its features are not this release's: {', '.join(sorted(odd))}")

    @cached_property
    def vector(self) -> Vector:
        return np.array([self.weights[name] for name in FEATURES], float)

    def as_text(self) -> str:
        weights = {name: round(weight, 3) for name, weight in self.weights.items()}
        return to_json({"format": FORMAT, "made_from": self.made_from, "weights": weights}, 2) + "\n"


def read_profile(path: Path) -> Profile:
    try:
        stored = json.loads(read_text(path))
        if stored["format"] != FORMAT:
            raise ValueError(f"it is in format {stored['format']}, and this release reads {FORMAT}")
        return Profile({name: float(weight) for name, weight in stored["weights"].items()}, dict(stored["made_from"]))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelError(f"{path}: this profile cannot be used ({error}); `app model fit` makes it again") from error


def tuned_profile(caution: float) -> Profile:
    """For a model that was tuned on the user's own calls: its own probabilities, and no argument dropped."""
    own = dict.fromkeys(("decline_logprob", "name_logprob", "call_logprob", "unsearched_logprob"), 1.0)
    # Keeping an argument outweighs dropping it, at no gain to the hypothesis.
    keeping = {"required": 20.0, "optional": 20.0, "argument_count": -20.0}
    return Profile(dict.fromkeys(FEATURES, 0.0) | own | keeping, caution=caution)
