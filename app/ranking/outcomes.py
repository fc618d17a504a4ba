"""Everything that a request's right answer could be, each with its features.

An outcome is a decline; a function with arguments that the search did not find; or a hypothesis with each of its
arguments kept or dropped. Its score is a weighted sum of features, and its probability the softmax of the scores.
Since the arguments add to the score one by one, all their subsets are summed without being listed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .evidence import ArgumentEvidence, Evidence, FunctionEvidence, HypothesisEvidence
from .features import FEATURES
from .registry import Vector, measured

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Row:
    """With no function, the decline. With no hypothesis, the function's unfound arguments."""

    function: FunctionEvidence | None = None
    hypothesis: HypothesisEvidence | None = None


@dataclass(frozen=True)
class Outcomes:
    rows: list[Row]
    features: Vector
    # Those of every hypothesis, in the rows' order, each with what keeping it adds, and its row.
    arguments: list[ArgumentEvidence]
    argument_features: Vector
    owners: NDArray[np.intp]

    @classmethod
    def of(cls, evidence: Evidence) -> "Outcomes":
        rows, features = [Row()], [measured("decline", evidence)]
        for function in evidence.functions:
            shared = measured("function", function)
            rows += [Row(function), *(Row(function, hypothesis) for hypothesis in function.hypotheses)]
            features.append(shared + measured("unfound", function))
            features += [shared + measured("hypothesis", hypothesis) for hypothesis in function.hypotheses]
        owned = [(place, a) for place, row in enumerate(rows) if row.hypothesis for a in row.hypothesis.arguments]
        arguments, owners = [a for _, a in owned], np.array([place for place, _ in owned], np.intp)
        argument_features = np.array([measured("argument", a) for a in arguments]).reshape(-1, len(FEATURES))
        return cls(rows, np.array(features), arguments, argument_features, owners)

    @cached_property
    def keepable(self) -> Mask:
        return np.array([not argument.refusal for argument in self.arguments], bool)


def log_weights(scores: Vector, gains: Vector, owners: NDArray[np.intp], keep: Mask, drop: Mask) -> Vector:
    """For each row, the log of the summed weight of its subsets in which each argument is kept or dropped as allowed.

    `gains` is what keeping each argument adds to its row's score.
    """
    either = np.logaddexp(np.where(keep, gains, -np.inf), np.where(drop, 0.0, -np.inf))
    return scores + np.bincount(owners, either, len(scores))
