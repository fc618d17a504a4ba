"""Where profiles are kept: a user's own beside the weights, and ours in the package."""

import re
from pathlib import Path

from ..weights.locate import models_folder
from .profile import Profile, read_profile

SHIPPED = Path(__file__).parent / "profiles"
# For a model with no profile of its own, fitted on two families together.
POOLED = "pooled"


def file_name(model: str) -> str:
    """`model` is the name in its GGUF, which is the same for every type of weights."""
    return re.sub(r"[^\w.]+", "-", model.lower()).strip(".-")[:100] + ".profile.json"


def own_path(model: str) -> Path:
    return models_folder() / file_name(model)


def profile_of(model: str) -> Profile | None:
    path = next((path for path in (own_path(model), SHIPPED / file_name(model)) if path.exists()), None)
    return path and read_profile(path)


def pooled_profile() -> Profile:
    return read_profile(SHIPPED / file_name(POOLED))
