"""Whether one argument of a hypothesis is right."""

import math

from ...mentions import english
from ...mentions.mentions import leaves
from ...mentions.support import share_among, support
from ...mentions.words import overlap, terms, words
from ..evidence import ArgumentEvidence
from ..registry import feature, squashed, sureness


@feature("argument")
def required(argument: ArgumentEvidence) -> float:
    return argument.parameter.required


@feature("argument")
def optional(argument: ArgumentEvidence) -> float:
    return not argument.parameter.required


@feature("argument")
def value_sureness(argument: ArgumentEvidence) -> float:
    """For a list or an object, that of an average value inside it."""
    return sureness(argument.argument.value_logprob / max(len(leaves(argument.value)), 1))


@feature("argument")
def overruled(argument: ArgumentEvidence) -> float:
    """The model wanted to write what the request does not offer."""
    return squashed(argument.argument.overruled)


@feature("argument")
def empty(argument: ArgumentEvidence) -> float:
    return argument.value in ("", [], {}, None)


@feature("argument")
def composed_pattern(argument: ArgumentEvidence) -> float:
    return not argument.span and bool(english.PATTERN_WORDING.search(argument.parameter.wording))


def _is_made_up(argument: ArgumentEvidence) -> bool:
    """It has no place in the conversation, as a choice or a pattern need not."""
    needs_no_place = argument.parameter.is_closed or composed_pattern(argument)
    return not (argument.span or needs_no_place or isinstance(argument.value, list | dict))


@feature("argument")
def reworded(argument: ArgumentEvidence) -> float:
    """It is made up, but of the conversation's words."""
    return support(argument.value, argument.mentions) if _is_made_up(argument) else 0.0


@feature("argument")
def invented(argument: ArgumentEvidence) -> float:
    """It is made up of other words, and is no code or prose: most often, it is the description's own example."""
    return _is_made_up(argument) and not reworded(argument) and not argument.parameter.wants_composing


@feature("argument")
def from_description(argument: ArgumentEvidence) -> float:
    """It is made up, and stands in the description, where most texts are mere examples."""
    return (
        _is_made_up(argument) and isinstance(argument.value, str) and argument.value in argument.parameter.description
    )


@feature("argument")
def choice(argument: ArgumentEvidence) -> float:
    return argument.parameter.is_closed and not isinstance(argument.value, bool)


@feature("argument")
def unspoken_choice(argument: ArgumentEvidence) -> float:
    is_spoken = argument.span or share_among(terms(str(argument.value)), argument.mentions.terms)
    return bool(choice(argument)) and not is_spoken and not argument.parameter.required


@feature("argument")
def flag_sureness(argument: ArgumentEvidence) -> float:
    written = argument.argument
    return sureness(written.key_logprob + written.value_logprob) if isinstance(argument.value, bool) else 0.0


@feature("argument")
def flag_agrees(argument: ArgumentEvidence) -> float:
    """1 if a boolean is as the request puts it, by whether a "not" is near its words, and -1 if it is not."""
    text = argument.mentions.own
    named = [end for (_, end), term in argument.function.request.placed_terms if term in argument.own_terms]
    if not named or not isinstance(argument.value, bool):
        return 0.0
    is_negated = any(english.NEGATION.search(text[max(end - 30, 0) : end + 12]) for end in named)
    return -1.0 if argument.value == is_negated else 1.0


@feature("argument")
def words_taken(argument: ArgumentEvidence) -> float:
    """Those of the request that nothing in the definition accounts for."""
    return math.log1p(sum(any(overlap(w, span) for span in argument.spans) for w in argument.function.spare_words))


@feature("argument")
def shares_words(argument: ArgumentEvidence) -> float:
    """Each of its places is taken by an argument with a better claim."""

    def claim(one: ArgumentEvidence) -> float:
        return one.argument.key_logprob + one.argument.value_logprob + 5 * one.parameter.required

    rivals = (other for other in argument.call.arguments if other is not argument and claim(other) >= claim(argument))
    taken = sum(any(overlap(own, span) for own in argument.spans for span in other.spans) for other in rivals)
    return taken >= max(len({source.span for source in argument.sources if source.span}), 1)


@feature("argument")
def echoes_definition(argument: ArgumentEvidence) -> float:
    known = argument.function.summary_terms | argument.parameter.name_terms
    return share_among(terms(argument.value), known) if argument.is_copy else 0.0


@feature("argument")
def word_for_identifier(argument: ArgumentEvidence) -> float:
    """An id, an address or a path is seldom a plain word, unless it is quoted."""
    is_plain = argument.is_copy and argument.value.replace(" ", "").isalpha()
    return is_plain and argument.parameter.wants_identifier and all(s.kind != "quoted" for s in argument.sources)


@feature("argument")
def opens_turn(argument: ArgumentEvidence) -> float:
    """A request seldom begins with a value."""
    return argument.is_copy and not argument.text_before


@feature("argument")
def after_preposition(argument: ArgumentEvidence) -> float:
    before = [word for word in words(argument.text_before) if word not in english.ARTICLES]
    return argument.is_copy and bool(english.PREPOSITIONS.intersection(before[-1:]))


@feature("argument")
def beside_its_name(argument: ArgumentEvidence) -> float:
    near = words(argument.text_before)[-3:] + words(argument.text_after)[:1]
    return bool(argument.own_terms.intersection(terms(" ".join(near))))


@feature("argument")
def new_for_later_call(argument: ArgumentEvidence) -> float:
    request = argument.function.request
    is_taken = any(overlap(own, span) for own in argument.spans for span in request.spans_taken)
    return bool(request.made and argument.spans) and not is_taken
