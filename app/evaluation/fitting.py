"""Fits a profile: the pipeline is run on the practice data, and the features' weights are learned from its traces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import practice
from ..calling.options import Options
from ..calling.pipeline import decide
from ..calling.runtime import Runtime
from ..errors import CallError, ModelError
from ..ranking import features
from ..ranking.learning import Case, labelled, learn, loss
from ..ranking.outcomes import Outcomes
from ..ranking.profile import Profile
from ..ranking.registry import FEATURES, Vector
from .drills import Drill, drills

_FOLDS = 4
_SET_ASIDE = 30


@dataclass(frozen=True)
class Observed:
    catalogue: str
    case: Case


def chosen_drills(catalogues: int, is_adapted: bool = False) -> list[Drill]:
    """An adapted model is put only to the catalogues that it was not trained on. They are few, and it is fast."""
    files, set_aside = (practice.HELD_OUT, 0) if is_adapted else (practice.FILES, _SET_ASIDE)
    return [drill for path in files[:catalogues] for drill in drills(practice.read_practice(path), set_aside)]


def observe(runtime: Runtime, given: Sequence[Drill], step: Callable[[], None] = lambda: None) -> Iterator[Observed]:
    # The search does not depend on the profile, and the one in use may be the stale one that is being replaced.
    runtime.profile = Profile(dict.fromkeys(FEATURES, 0.0))
    tasks = (
        decide(runtime, drill.request, drill.catalog, Options(examples=drill.examples), drill.earlier)
        for drill in given
    )
    for index, pending in runtime.engine.run_all(tasks):
        drill = given[index]
        step()
        if isinstance(pending.error, CallError):  # such as a prompt that this model's context does not hold
            continue
        if case := labelled(Outcomes.of(pending.result().evidence), drill.label):
            yield Observed(drill.catalogue, case)


def held_out_loss(observed: Sequence[Observed], kept: Vector | float = 1.0) -> float:
    """In nats a case, on catalogues that were left out of the fit. `kept` is 0 for each feature to go without."""
    names, total = sorted({one.catalogue for one in observed}), 0.0
    for fold in range(min(_FOLDS, len(names))):
        left_out = set(names[fold::_FOLDS])
        fitted, tested = (
            [one.case for one in observed if (one.catalogue in left_out) == side] for side in (False, True)
        )
        total += loss(tested, learn(fitted or tested, kept)) * len(tested)
    return total / len(observed)


def fit_profile(observed: Sequence[Observed], models: Sequence[str]) -> Profile:
    if not observed:
        raise ModelError(f"{', '.join(models)}: no request of the practice data could be run")
    files = sorted({path for path in practice.FILES for one in observed if one.catalogue == path.stem})
    made_from: dict[str, Any] = {"models": list(models), "practice": practice.fingerprint(files)}
    made_from |= {"features": features.fingerprint(), "catalogues": len(files)}
    made_from |= {"cases": len(observed), "held_out_loss": round(held_out_loss(observed), 4)}
    weights = learn([one.case for one in observed])
    return Profile(dict(zip(FEATURES, weights.tolist(), strict=True)), made_from)


def worth_of_features(observed: Sequence[Observed]) -> dict[str, float]:
    """How much the held-out loss rises without each, most first."""
    whole = held_out_loss(observed)
    worth = {
        name: held_out_loss(observed, np.array([other != name for other in FEATURES], float)) - whole
        for name in FEATURES
    }
    return dict(sorted(worth.items(), key=lambda pair: -pair[1]))
