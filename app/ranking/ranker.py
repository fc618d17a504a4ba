"""The one ranker: a request's possible answers, each with the probability that it is right."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from .answers import Answer, Kept, Ranking
from .evidence import Evidence, FunctionEvidence, HypothesisEvidence
from .features import FEATURES
from .outcomes import Mask, Outcomes, log_weights
from .profile import Profile
from .registry import Vector

_DECIDING = 5


class _Distribution:
    """The outcomes under one profile."""

    def __init__(self, outcomes: Outcomes, weights: Vector, may_decline: bool) -> None:
        self._outcomes, self._weights = outcomes, weights
        # Not a matrix product: BLAS would start threads that spin against llama.cpp's.
        self._scores, self._gains = (outcomes.features * weights).sum(1), (outcomes.argument_features * weights).sum(1)
        self._scores[0] += 0 if may_decline else -np.inf
        self._gain_of = dict(zip(map(id, outcomes.arguments), self._gains.tolist(), strict=True))
        anything = np.ones(len(self._gains), bool)
        self._total = np.logaddexp.reduce(self._logs(outcomes.keepable, anything))
        self.shares = self._shares(outcomes.keepable, anything)

    def _logs(self, keep: Mask, drop: Mask) -> Vector:
        return log_weights(self._scores, self._gains, self._outcomes.owners, keep, drop)

    def _shares(self, keep: Mask, drop: Mask) -> Vector:
        shares: Vector = np.exp(self._logs(keep, drop) - self._total)
        return shares

    def rows_of(self, function: FunctionEvidence) -> list[int]:
        """The first is that of its unfound arguments."""
        return [place for place, row in enumerate(self._outcomes.rows) if row.function is function]

    def _judged(self, hypothesis: HypothesisEvidence) -> list[Kept]:
        """Each argument is kept if it is likelier right than wrong."""
        judged = []
        for evidence in hypothesis.arguments:
            gain, argument = -np.inf if evidence.refusal else self._gain_of[id(evidence)], evidence.argument
            probability = float(np.exp(-np.logaddexp(0, -gain)))
            judged.append(
                Kept(argument.name, argument.value, probability, bool(gain > 0), evidence.span, evidence.refusal)
            )
        return judged

    def _probability(self, function: FunctionEvidence, values: dict[str, Any]) -> float:
        """Of exactly these arguments, summed over the hypotheses that they are a subset of."""
        written = [evidence.argument for evidence in self._outcomes.arguments]
        keep = np.array([a.name in values and repr(a.value) == repr(values[a.name]) for a in written], bool)
        shares = self._shares(keep & self._outcomes.keepable, np.array([a.name not in values for a in written], bool))
        pairs = zip(self.rows_of(function)[1:], function.hypotheses, strict=True)
        return sum(float(shares[row]) for row, other in pairs if values.keys() <= other.hypothesis.values.keys())

    def call(self, evidence: HypothesisEvidence) -> Answer | None:
        """The hypothesis without its unlikely optional arguments; or with them, where its schema needs one."""
        function, judged = evidence.hypothesis.function, self._judged(evidence)
        for needed in (evidence.function.required, evidence.hypothesis.values):
            answer = Answer(0.0, function, evidence.hypothesis, _keeping(judged, needed))
            if not function.compiled.violation(answer.values):
                return replace(answer, probability=self._probability(evidence.function, answer.values))
        return None

    def incomplete(self, function: FunctionEvidence, has_call: bool) -> Answer | None:
        """The function without its least likely required values. Where it has no valid call, all its share is that."""
        definition, required, (unfound, *rows) = function.listed.function, function.required, self.rows_of(function)
        if not rows:
            return Answer(float(self.shares[unfound]), definition, missing=required or ("arguments",))
        if has_call and not required:
            return None
        optional = np.array([not argument.parameter.required for argument in self._outcomes.arguments], bool)
        lacking = self.shares[rows] - (self._shares(self._outcomes.keepable, optional)[rows] if has_call else 0)
        likeliest = function.hypotheses[int(lacking.argmax())]
        judged = self._judged(likeliest)
        needed = [argument for argument in judged if argument.name in required]
        weakest = min((argument.probability for argument in needed), default=0.0)
        missing = tuple(a.name for a in needed if not a.is_kept or a.probability == weakest) or ("arguments",)
        arguments = tuple(replace(a, is_kept=a.is_kept and a.name not in missing) for a in judged)
        return Answer(float(lacking.sum()), definition, likeliest.hypothesis, arguments, missing)

    def pulls(self, call: Answer) -> Vector:
        """What each feature adds to the score of a call, beyond the decline's."""
        outcomes = self._outcomes
        row = next(
            i for i, r in enumerate(outcomes.rows) if r.hypothesis and r.hypothesis.hypothesis is call.hypothesis
        )
        kept = np.flatnonzero(outcomes.owners == row)[[argument.is_kept for argument in call.arguments]]
        features: Vector = outcomes.features[row] + outcomes.argument_features[kept].sum(0)
        pulls: Vector = (features - outcomes.features[0]) * self._weights
        return pulls


def _keeping(judged: list[Kept], names: Collection[str]) -> tuple[Kept, ...]:
    return tuple(replace(a, is_kept=a.is_kept or (a.name in names and not a.refusal)) for a in judged)


def rank(evidence: Evidence, profile: Profile, may_decline: bool = True) -> Ranking:
    distribution = _Distribution(Outcomes.of(evidence), profile.vector, may_decline)
    answers = [Answer(float(distribution.shares[0]))]
    for function in (function for function in evidence.functions if function.filling):
        # Two hypotheses may come to the same call. The likelier one stands for it.
        calls = {repr(call.values): call for call in map(distribution.call, reversed(function.hypotheses)) if call}
        answers += filter(None, [*calls.values(), distribution.incomplete(function, bool(calls))])
    answers.sort(key=lambda answer: -answer.probability)
    shares = {f.name: float(distribution.shares[distribution.rows_of(f)].sum()) for f in evidence.functions}
    best_call = next((answer for answer in answers if answer.is_call), None)
    pulls = dict(zip(FEATURES, distribution.pulls(best_call).tolist(), strict=True)) if best_call else {}
    return Ranking(
        tuple(replace(a, probability=min(max(a.probability, 0.0), 1.0) ** profile.caution) for a in answers),
        tuple(sorted(shares.items(), key=lambda pair: -pair[1])),
        tuple(sorted(pulls.items(), key=lambda pair: -abs(pair[1]))[:_DECIDING]),
    )
