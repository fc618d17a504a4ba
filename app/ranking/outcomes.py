"""Everything that a request's right answer could be, each with its features.

An outcome is a decline; a function with arguments that the search did not find; or a hypothesis with each of its
arguments kept or dropped. Its score is a weighted sum of features, and its probability the softmax of the scores.
Since the arguments add to the score one by one, all their subsets are summed without being listed.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import features  # noqa: F401  (registers them)
from .evidence import ArgumentEvidence, Evidence, FunctionEvidence, HypothesisEvidence
from .registry import FEATURES, Vector, measured

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Outcomes:
    """A row for the decline, for each function's unfound arguments, and for each hypothesis; and one for each argument."""

    subjects: list[None | FunctionEvidence | HypothesisEvidence]
    rows: Vector
    arguments: list[ArgumentEvidence]
    argument_rows: Vector
    # The row that each argument belongs to.
    owners: NDArray[np.intp]

    @classmethod
    def of(cls, evidence: Evidence) -> "Outcomes":
        subjects: list[FunctionEvidence | HypothesisEvidence | None] = [None]
        rows, arguments, owners = [measured("decline", evidence)], list[ArgumentEvidence](), list[int]()
        for function in evidence.functions:
            shared = measured("function", function)
            subjects.append(function)
            rows.append(shared + measured("unfound", function))
            for hypothesis in function.hypotheses:
                owners += [len(rows) for _ in hypothesis.arguments]
                arguments += hypothesis.arguments
                subjects.append(hypothesis)
                rows.append(shared + measured("hypothesis", hypothesis))
        argument_rows = np.array([measured("argument", argument) for argument in arguments]).reshape(-1, len(FEATURES))
        return cls(subjects, np.array(rows), arguments, argument_rows, np.array(owners, np.intp))

    @property
    def keepable(self) -> Mask:
        return np.array([not argument.refusal for argument in self.arguments], bool)


def log_weights(scores: Vector, gains: Vector, owners: NDArray[np.intp], keep: Mask, drop: Mask) -> Vector:
    """For each row, the log of the summed weight of its subsets in which an argument is kept or dropped as allowed.

    `gains` is what keeping each argument adds to its row's score.
    """
    either = np.logaddexp(np.where(keep, gains, -np.inf), np.where(drop, 0.0, -np.inf))
    return scores + np.bincount(owners, either, len(scores))
