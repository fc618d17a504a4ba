"""The one registry of features. Each is a plain function, and is known by its name."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
# What a feature speaks for: making no call; calling a function; calling it with arguments that the search did not
# find; one of its hypotheses; keeping one argument of that.
Scope = Literal["decline", "function", "unfound", "hypothesis", "argument"]
F = TypeVar("F", bound=Callable[[Any], float])


@dataclass(frozen=True)
class Feature:
    scope: Scope
    measure: Callable[[Any], float]


FEATURES: dict[str, Feature] = {}


def feature(scope: Scope) -> Callable[[F], F]:
    def register(measure: F) -> F:
        if measure.__name__ in FEATURES:
            raise ValueError(f"there are two features called {measure.__name__}")
        FEATURES[measure.__name__] = Feature(scope, measure)
        return measure

    return register


def measured(scope: Scope, evidence: object) -> Vector:
    """A value for every feature, in the registry's order; 0 for those of other scopes."""
    return np.array([f.measure(evidence) if f.scope == scope else 0.0 for f in FEATURES.values()], float)


def squashed(nats: float) -> float:
    """Keeps a sure model's large log-probabilities from drowning every other feature."""
    return math.copysign(math.log1p(abs(nats)), nats)


def sureness(logprob: float) -> float:
    """The log-odds, squashed. They tell 0.99 from 0.9999, as the log-probability hardly does."""
    logprob = min(logprob, -1e-5)
    return squashed(logprob - math.log(-math.expm1(logprob)))
