"""Whether to call at all, and which function."""

from ...mentions import english
from ...mentions.acts import forbids
from ...mentions.words import words
from ...retrieval.shortlist import unanswered
from ..evidence import Evidence, FunctionEvidence
from ..registry import feature, sureness

# In place of the embedder's, where the method has none.
_USUAL_CLOSENESS = 0.4


@feature("decline")
def decline(request: Evidence) -> float:
    return 1.0


@feature("decline")
def decline_logprob(request: Evidence) -> float:
    return request.found.name_logprob(None)


@feature("decline")
def not_asked_to_choose(request: Evidence) -> float:
    """The model had no chance to decline, since one function led clearly."""
    return not request.found.names


@feature("decline")
def calls_anything(request: Evidence) -> float:
    """How readily the model begins the call that it is readiest to. It offsets `begins_call` of the functions."""
    return 0.0 if request.made else sureness(max(filling.call_logprob for filling in request.found.fillings))


@feature("decline")
def is_question(request: Evidence) -> float:
    return bool(english.QUESTION.search(request.mentions.masked))


@feature("decline")
def says_not_to(request: Evidence) -> float:
    return bool(english.FORBIDDING.search(request.mentions.masked))


@feature("decline")
def has_calls(request: Evidence) -> float:
    return bool(request.made)


@feature("decline")
def all_answered(request: Evidence) -> float:
    return bool(request.made) and not unanswered(request.mentions.own, request.made)


@feature("function")
def name_logprob(function: FunctionEvidence) -> float:
    return function.request.found.name_logprob(function.name)


@feature("function")
def name_sureness(function: FunctionEvidence) -> float:
    return sureness(name_logprob(function)) if function.request.found.names else 0.0


@feature("function")
def begins_call(function: FunctionEvidence) -> float:
    """Shown this function alone, the model calls it and does not reply in words."""
    return 0.0 if function.request.made else sureness(function.call_logprob)


@feature("function")
def calls_again(function: FunctionEvidence) -> float:
    made = function.request.made
    return sureness(function.call_logprob) if made and made[-1].name == function.name else 0.0


@feature("function")
def closeness(function: FunctionEvidence) -> float:
    return 4 * ((function.listed.closeness or _USUAL_CLOSENESS) - _USUAL_CLOSENESS)


@feature("function")
def behind_in_retrieval(function: FunctionEvidence) -> float:
    return 4 * max(function.listed.score - function.request.shortlist[0].score, -0.5)


@feature("function")
def words_in_common(function: FunctionEvidence) -> float:
    """Beside `closeness`, it tells a request that means the function from one that only shares its words."""
    return float(len(function.request.mentions.terms & function.summary_terms) ** 0.5)


@feature("function")
def unexplained_share(function: FunctionEvidence) -> float:
    said = {term for _, term in function.request.placed_terms}
    return len(said - function.definition_terms) / max(len(said), 1)


@feature("function")
def is_forbidden(function: FunctionEvidence) -> float:
    return forbids(function.request.mentions.masked, function.name, function.listed.function.description)


@feature("function")
def only_asked_about(function: FunctionEvidence) -> float:
    """The function changes something, and the request is a question."""
    return bool(english.CHANGING.intersection(words(function.name)[:2]) and is_question(function.request))
