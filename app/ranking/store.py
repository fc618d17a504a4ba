"""Where profiles are kept: a user's own beside the weights, and ours in the package."""

import logging
import re
from pathlib import Path

from ..errors import ModelError
from ..weights.locate import models_folder
from .profile import Profile, read_profile

SHIPPED = Path(__file__).parent / "profiles"
# For a model with no profile of its own, fitted on two families together.
POOLED = "pooled"
log = logging.getLogger("gramcall")


def file_name(model: str) -> str:
    """`model` is the name in its GGUF, which is the same for every type of weights."""
    return re.sub(r"[^\w.]+", "-", model.lower()).strip(".-")[:100] + ".profile.json"


def own_path(model: str) -> Path:
    return models_folder() / file_name(model)


def profile_of(model: str) -> Profile | None:
    """A user's own that an upgrade has made stale gives way to ours."""
    if (own := own_path(model)).exists():
        try:
            return read_profile(own)
        except ModelError as error:
            log.warning("%s", error)
    return read_profile(shipped) if (shipped := SHIPPED / file_name(model)).exists() else None


def pooled_profile() -> Profile:
    return read_profile(SHIPPED / file_name(POOLED))
