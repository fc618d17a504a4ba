"""Fits a strategy's four scorers, by running it on cases whose right calls are known."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..arguments.options import Option, Parameter
from ..calling.pipeline import Pipeline
from ..calling.rating import asked_signals, right_signals
from ..catalog import Catalog
from ..conversation import Call, Request
from ..engine.jobs import Task
from ..fits.fit import Fit, sigmoid
from ..fits.learning import Decision, learn
from ..strategies.strategy import Options, Proposal
from ..teaching.lessons import Lessons


@dataclass(frozen=True)
class Known:
    """A call that lacks a required value stands for a request that lacks it."""

    request: Request
    catalog: Catalog
    call: Call | None
    weight: float = 1.0
    lessons: Lessons = field(default_factory=Lessons)


@dataclass
class Seen:
    """What the strategy made of one case."""

    case: Known
    proposal: Proposal
    values: list[Decision] = field(default_factory=list)

    @property
    def function(self) -> Decision:
        candidates, call = self.proposal.candidates, self.case.call
        right = frozenset(i for i, c in enumerate(candidates) if call and c.function.name == call.name)
        return Decision([c.signals for c in candidates] if right else [], right, self.case.weight, may_decline=False)

    @property
    def is_right(self) -> bool:
        draft, call = self.proposal.drafts[0], self.case.call
        return bool(call and call.name == draft.function.name and _same(call.parameters, draft.arguments))


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_same(first[key], second[key]) for key in first)
    if isinstance(first, str) and isinstance(second, str):
        return first.lower() == second.lower()
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)


def watch_choices(pipeline: Pipeline, case: Known) -> Task[Seen]:
    """The signals for the function, and for each value of the right function given the right values before it."""
    seen = Seen(case, (yield from pipeline.shortlisted(case.request, case.catalog, Options(lessons=case.lessons))))
    yield from pipeline.strategy.consult(seen.proposal)

    def knowing(parameter: Parameter, options: list[Option]) -> list[float]:
        wanted = case.call.parameters.get(parameter.name) if case.call else None
        right = frozenset(index for index, option in enumerate(options) if _same(option.value, wanted))
        if right or wanted is None:
            seen.values.append(Decision([option.signals for option in options], right, case.weight))
        return [1.0 if index in right else -1.0 for index in range(len(options))]

    if case.call:
        yield from pipeline.strategy.fill(seen.proposal, case.catalog[case.call.name], judge=knowing)
    return seen


def watch_calls(pipeline: Pipeline, seen: Seen, fit: Fit) -> Task[Seen]:
    """The call that `fit` leads to."""
    proposal = replace(seen.proposal, candidates=[replace(c) for c in seen.proposal.candidates], drafts=[])
    proposal.rank(fit.function([candidate.signals for candidate in proposal.candidates]))
    function = proposal.candidates[0].function
    draft = yield from pipeline.strategy.fill(
        proposal, function, judge=lambda _, all: fit.value([o.signals for o in all])
    )
    proposal.drafts.append(draft)
    return Seen(seen.case, proposal)


def fit_choices(seen: Sequence[Seen], model: str) -> Fit:
    function = learn([one.function for one in seen], hidden=16, caution=2.0)
    value = learn([decision for one in seen for decision in one.values], hidden=64, caution=2.0)
    return Fit(model, function, value, function, function)


def fit_ratings(fit: Fit, called: Sequence[Seen]) -> Fit:
    def outcome(signals: Any, happened: bool, weight: float) -> Decision:
        return Decision([signals], frozenset([0] * happened), weight)

    rows = [asked_signals(one.proposal) for one in called]
    asked = learn(
        [outcome(r, bool(one.case.call), one.case.weight) for r, one in zip(rows, called, strict=True)], 32, 6.0
    )
    made = [
        outcome(right_signals(one.proposal, sigmoid(score)), one.is_right, one.case.weight)
        for one, score in zip(called, asked(rows), strict=True)
        if score > 0 and not one.proposal.drafts[0].missing
    ]
    return replace(fit, asked=asked, right=learn(made))


def refit(
    pipeline: Pipeline, cases: Sequence[Known], run: Callable[[Iterable[Task[Seen]]], list[Seen]], folds: int = 3
) -> Fit:
    """The ratings are fitted on calls that were made by scorers which had not seen their cases."""
    model = pipeline.engine.model.metadata("general.name")
    seen = run(watch_choices(pipeline, case) for case in cases)
    blind = [fit_choices([one for i, one in enumerate(seen) if i % folds != fold], model) for fold in range(folds)]
    called = run(watch_calls(pipeline, one, blind[index % folds]) for index, one in enumerate(seen))
    return fit_ratings(fit_choices(seen, model), called)
