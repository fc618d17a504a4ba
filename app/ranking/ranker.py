"""The one ranker: the likeliest answer to a request, and the probability that it is right."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..catalog import Function
from ..mentions.words import Span
from ..search.hypotheses import Hypothesis
from .evidence import ArgumentEvidence, Evidence, FunctionEvidence, HypothesisEvidence
from .outcomes import Mask, Outcomes, log_weights
from .profile import Profile
from .registry import FEATURES, Vector

_DECIDING = 5


@dataclass(frozen=True)
class Kept:
    """An argument of a hypothesis, and what the ranker made of it."""

    name: str
    value: Any
    # That it belongs in the call, if the rest of the hypothesis is right.
    probability: float
    is_kept: bool
    span: Span | None
    # Why its schema refuses it.
    refusal: str | None


@dataclass(frozen=True)
class Answer:
    """A call; a function that lacks values; or, with no function, a decline."""

    probability: float
    function: Function | None = None
    hypothesis: Hypothesis | None = None
    arguments: tuple[Kept, ...] = ()
    missing: tuple[str, ...] = ()
    features: Vector = field(default_factory=lambda: np.zeros(len(FEATURES)), repr=False, compare=False)

    @property
    def values(self) -> dict[str, Any]:
        return {argument.name: argument.value for argument in self.arguments if argument.is_kept}

    @property
    def is_call(self) -> bool:
        return bool(self.function) and not self.missing


@dataclass(frozen=True)
class Ranking:
    # Each is the likeliest first.
    answers: tuple[Answer, ...]
    functions: tuple[tuple[str, float], ...]
    # The features that count most between the best call and declining. Above 0, they speak for the call.
    deciding: tuple[tuple[str, float], ...]


def agreeing(
    outcomes: Outcomes, function: Function, values: dict[str, Any], same: Any = None
) -> tuple[Mask, Mask, Mask]:
    """The rows that can give exactly these arguments, and which arguments must be kept or dropped for it."""
    same = same or (lambda first, second: repr(first) == repr(second))
    rows = [
        isinstance(subject, HypothesisEvidence)
        and subject.function.name == function.name
        and values.keys() <= subject.hypothesis.values.keys()
        for subject in outcomes.subjects
    ]
    written = [evidence.argument for evidence in outcomes.arguments]
    keep = [argument.name in values and same(argument.value, values[argument.name]) for argument in written]
    drop = [argument.name not in values for argument in written]
    return np.array(rows), np.array(keep, bool) & outcomes.keepable, np.array(drop, bool)


class _Scored:
    def __init__(self, outcomes: Outcomes, profile: Profile, may_decline: bool) -> None:
        self.outcomes = outcomes
        # Not a matrix product: BLAS would start threads that spin against llama.cpp's.
        self._scores, self._gains = ((rows * profile.vector).sum(1) for rows in (outcomes.rows, outcomes.argument_rows))
        self._scores[0] += 0 if may_decline else -np.inf
        anything = np.ones(len(self._gains), bool)
        weights = self._weights(outcomes.keepable, anything)
        self._total = np.logaddexp.reduce(weights)
        self.shares = np.exp(weights - self._total)
        required = np.array([argument.parameter.required for argument in outcomes.arguments], bool)
        self.complete_shares = np.exp(self._weights(outcomes.keepable, ~required) - self._total)

    def _weights(self, keep: Mask, drop: Mask) -> Vector:
        return log_weights(self._scores, self._gains, self.outcomes.owners, keep, drop)

    def _places(self, row: int) -> list[tuple[int, ArgumentEvidence]]:
        return [(int(place), self.outcomes.arguments[place]) for place in np.flatnonzero(self.outcomes.owners == row)]

    def _kept(self, place: int, evidence: ArgumentEvidence, is_kept: bool) -> Kept:
        probability = 0.0 if evidence.refusal else float(np.exp(-np.logaddexp(0, -self._gains[place])))
        argument = evidence.argument
        return Kept(argument.name, argument.value, probability, is_kept, evidence.span, evidence.refusal)

    def call(self, row: int, subject: HypothesisEvidence) -> Answer | None:
        """The hypothesis without the optional arguments that are likelier wrong than right, if that is valid."""
        function, places = subject.hypothesis.function, self._places(row)
        likely = [place for place, a in places if not a.refusal and (a.parameter.required or self._gains[place] > 0)]
        # Where parameters depend on each other, dropping one may break the schema.
        for kept in (likely, [place for place, a in places if not a.refusal]):
            arguments = tuple(self._kept(place, evidence, place in kept) for place, evidence in places)
            values = {argument.name: argument.value for argument in arguments if argument.is_kept}
            if not function.compiled.violation(values):
                rows, keep, drop = agreeing(self.outcomes, function, values)
                probability = float(np.exp(self._weights(keep, drop) - self._total)[rows].sum())
                features = self.outcomes.rows[row] + self.outcomes.argument_rows[kept].sum(0)
                return Answer(probability, function, subject.hypothesis, arguments, features=features)
        return None

    def incomplete(self, evidence: FunctionEvidence, has_call: bool) -> Answer | None:
        """The function without its likeliest missing values. With no valid call, whatever it wrote is that."""
        function, subjects = evidence.listed.function, self.outcomes.subjects
        rows = [row for row, s in enumerate(subjects) if isinstance(s, HypothesisEvidence) and s.function is evidence]
        required = tuple(name for name, parameter in evidence.parameters.items() if parameter.required)
        lacking = self.shares[rows] - (self.complete_shares[rows] if has_call else 0)
        if has_call and not required:
            return None
        if not rows:
            share = next(share for share, subject in zip(self.shares, subjects, strict=True) if subject is evidence)
            return Answer(float(share), function, missing=required or ("arguments",))
        row = rows[int(lacking.argmax())]
        arguments = [self._kept(place, a, not a.refusal and self._gains[place] > 0) for place, a in self._places(row)]
        doubted = sorted((a for a in arguments if a.name in required), key=lambda argument: argument.probability)
        missing = {a.name for a in doubted if not a.is_kept} or {a.name for a in doubted[:1]}
        arguments = [
            self._kept(place, a, kept.is_kept and kept.name not in missing)
            for (place, a), kept in zip(self._places(row), arguments, strict=True)
        ]
        names = tuple(name for name in required if name in missing) or ("arguments",)
        hypothesis = self.outcomes.arguments[self._places(row)[0][0]].call.hypothesis if arguments else None
        return Answer(float(lacking.sum()), function, hypothesis, tuple(arguments), names)


def rank(evidence: Evidence, profile: Profile, may_decline: bool = True) -> Ranking:
    outcomes = Outcomes.of(evidence)
    scored = _Scored(outcomes, profile, may_decline)
    calls: dict[str, Answer] = {}
    shares: dict[str, float] = defaultdict(float)
    for row, subject in enumerate(outcomes.subjects):
        if isinstance(subject, HypothesisEvidence) and (call := scored.call(row, subject)):
            calls.setdefault(repr((subject.function.name, call.values)), call)
        if subject:
            shares[subject.name if isinstance(subject, FunctionEvidence) else subject.function.name] += float(
                scored.shares[row]
            )
    answers = list(calls.values())
    called = {answer.function.name for answer in answers if answer.function}
    lacking = (
        scored.incomplete(function, function.name in called) for function in evidence.functions if function.filling
    )
    answers += [*filter(None, lacking), Answer(float(scored.shares[0]))]
    answers = [replace(answer, probability=min(answer.probability, 1.0) ** profile.caution) for answer in answers]
    answers.sort(key=lambda answer: -answer.probability)
    best_call = next((answer for answer in answers if answer.is_call), None)
    pulls = (best_call.features - outcomes.rows[0]) * profile.vector if best_call else np.zeros(len(FEATURES))
    deciding = sorted(zip(FEATURES, pulls.tolist(), strict=True), key=lambda pair: -abs(pair[1]))[:_DECIDING]
    functions = sorted(shares.items(), key=lambda pair: -pair[1])
    return Ranking(tuple(answers), tuple(functions), tuple(pair for pair in deciding if pair[1]))
