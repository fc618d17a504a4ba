"""Whether a function's right arguments are among its hypotheses, and in which."""

import math

from ...mentions.words import overlap
from ..evidence import FunctionEvidence, HypothesisEvidence
from ..registry import feature, squashed

_MANY_WORDS = 8


def _amount(words: int) -> float:
    """A long message has more words to spare than a command, and seldom more values."""
    return math.log1p(min(words, _MANY_WORDS))


@feature("unfound")
def unfound(function: FunctionEvidence) -> float:
    return 1.0


@feature("unfound")
def not_filled(function: FunctionEvidence) -> float:
    return not function.hypotheses


@feature("unfound")
def unsearched_logprob(function: FunctionEvidence) -> float:
    """The model's probability for all that the search passed by."""
    return math.log(max(1 - sum(math.exp(call.hypothesis.logprob) for call in function.hypotheses), 1e-3))


@feature("unfound")
def parameters_to_miss(function: FunctionEvidence) -> float:
    return math.log1p(len(function.parameters))


@feature("unfound")
def words_to_miss(function: FunctionEvidence) -> float:
    return _amount(len(function.spare_words)) if function.hypotheses else 0.0


@feature("hypothesis")
def call_logprob(call: HypothesisEvidence) -> float:
    return max(call.hypothesis.logprob, -10.0)


@feature("hypothesis")
def logprob_among_allowed(call: HypothesisEvidence) -> float:
    """Without the share that went to what the grammar refused."""
    return max(sum(step.logprob - step.allowed for step in call.hypothesis.steps), -10.0)


@feature("hypothesis")
def behind_likeliest(call: HypothesisEvidence) -> float:
    return squashed(call.hypothesis.logprob - max(other.hypothesis.logprob for other in call.function.hypotheses))


@feature("hypothesis")
def argument_count(call: HypothesisEvidence) -> float:
    """Each argument adds its own odds to the hypothesis, which this and the next two offset."""
    return sum(not argument.refusal for argument in call.arguments)


@feature("hypothesis")
def required_count(call: HypothesisEvidence) -> float:
    return len(call.function.required)


@feature("hypothesis")
def has_required(call: HypothesisEvidence) -> float:
    return bool(call.function.required)


@feature("hypothesis")
def words_left_over(call: HypothesisEvidence) -> float:
    taken = [span for argument in call.arguments for span in argument.spans] + call.function.request.spans_taken
    return _amount(sum(not any(overlap(word, span) for span in taken) for word in call.function.spare_words))
