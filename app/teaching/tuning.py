"""The record that `app tune` leaves beside its weights."""

import json
import math
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ..catalog import Function
from ..errors import ModelError
from ..retrieval.generative import fingerprint
from ..weights.locate import TUNED_MANIFEST

FORMAT = 1
_BY_CHANCE = 0.05


class Tuning(BaseModel):
    format: int = FORMAT
    base: str
    # Of each function that had examples, as it was defined then.
    fingerprints: dict[str, str]
    # For each function, the parameters whose values its examples did not spell out.
    implied: dict[str, list[str]] = {}
    # The layouts in which dates and times are worked out for the model.
    layouts: list[str] = []
    # Whether any example taught declining.
    declines: bool = True
    # Confidence is the model's own probability of the call, to this power.
    caution: float = 1.0
    report: dict[str, Any] = {}

    def knows(self, function: Function) -> bool:
        return self.fingerprints.get(function.name) == fingerprint(function)


def verdict(gained: int, lost: int) -> str:
    """On the held-out examples that tuning made right and made wrong, by an exact two-sided sign test."""
    changed = gained + lost
    chance = 2 * sum(math.comb(changed, count) for count in range(min(gained, lost) + 1)) / 2**changed
    counts = f"{gained} became right and {lost} wrong"
    if chance >= _BY_CHANCE:
        return f"{counts}, which is too few to tell whether tuning helps"
    if gained > lost:
        return f"{counts}: tuning helped"
    return f"warning: {counts}, so tuning did harm; check the examples, add more, or use them with --examples"


def read_tuning(folder: Path) -> Tuning | None:
    if not (path := folder / TUNED_MANIFEST).exists():
        return None
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != FORMAT:
            raise ModelError(f"{path}: is in format {document['format']}, and this release reads {FORMAT}; upgrade")
        return Tuning.model_validate(document)
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = error.errors()[0] if isinstance(error, ValidationError) else error
        raise ModelError(f"{path}: is damaged ({cause!s:.120}); tune again") from error
