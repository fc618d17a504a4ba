"""What the user's examples say. With none, each of these is 0."""

from ...teaching.usage import NO_PARAMETER, plain_words, spelling, words_around
from ..evidence import ArgumentEvidence, Evidence, FunctionEvidence
from ..registry import feature


@feature("decline")
def examples_decline(request: Evidence) -> float:
    return 3 * request.examples.votes.get(None, 0.0) if request.examples else 0.0


@feature("function")
def examples_call(function: FunctionEvidence) -> float:
    examples = function.request.examples
    return 3 * examples.votes.get(function.name, 0.0) if examples else 0.0


@feature("argument")
def examples_have_key(argument: ArgumentEvidence) -> float:
    examples, name = argument.function.request.examples, argument.parameter.name
    if not examples or argument.parameter.required:
        return 0.0
    return examples.usage.near_share(argument.function.name, examples.nearness, lambda arguments: name in arguments)


@feature("argument")
def examples_have_value(argument: ArgumentEvidence) -> float:
    """They give this parameter the same value, or one of the same words. Only a value that the request has counts."""
    if not (examples := argument.function.request.examples) or not argument.span:
        return 0.0
    usage, name = examples.usage, argument.parameter.name
    inside = plain_words(argument.mentions.text[slice(*argument.span)]) or [""]
    of_words = sum(usage.share("inside", word, name) for word in inside) / len(inside)
    return max(usage.share("value", spelling(argument.value), name), of_words)


@feature("argument")
def examples_leave_out(argument: ArgumentEvidence) -> float:
    """It is a new value, whose first or last word is one that the examples' values leave out."""
    if not (examples := argument.function.request.examples) or not argument.span:
        return 0.0
    usage, inside = examples.usage, plain_words(argument.mentions.text[slice(*argument.span)]) or [""]
    newness = 1 - usage.share("value", spelling(argument.value), argument.parameter.name)
    return newness * max(usage.share("inside", word, NO_PARAMETER) for word in (inside[0], inside[-1]))


@feature("argument")
def examples_stand_so(argument: ArgumentEvidence) -> float:
    """It stands between the words that this parameter's values do."""
    if not (examples := argument.function.request.examples) or not argument.span:
        return 0.0
    around = zip(("before", "after"), words_around(argument.mentions.text, argument.span), strict=True)
    return sum(examples.usage.share(place, word, argument.parameter.name) for place, word in around)


@feature("argument")
def examples_go_on(argument: ArgumentEvidence) -> float:
    """A word beside it is one that this parameter's values include."""
    if not (examples := argument.function.request.examples) or not argument.span:
        return 0.0
    around = words_around(argument.mentions.text, argument.span)
    return sum(examples.usage.share("inside", word, argument.parameter.name) for word in around)
