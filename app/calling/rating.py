"""How likely it is that a call was asked for, and that all of it is right."""

import math

from ..arguments.draft import Draft
from ..arguments.options import parameters_of
from ..fits.fit import Fit, Signals, sigmoid, squashed
from ..mentions import english
from ..mentions.mentions import leaves
from ..mentions.words import terms, words
from ..retrieval.text import parameter_text, summary
from ..strategies.strategy import Proposal

_PROBABLY = 0.6
_MANY_EXAMPLES = 10


def _log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))


def _unexplained(proposal: Proposal) -> tuple[float, float]:
    """The share of the request's words that neither a definition nor an argument accounts for, and their number."""
    said = set(terms(proposal.request.text))
    # A value that swallows a whole first request explains nothing.
    used = [text for d in proposal.drafts for text in d.used if proposal.request.turns or said - set(terms(text))]
    known = " ".join([*(f"{summary(d.function)} {parameter_text(d.function)}" for d in proposal.drafts), *used])
    left = len(said - set(terms(known)))
    return left / max(len(said), 1), math.log1p(left)


def _invented(draft: Draft, said: str) -> int:
    """The open parameters whose values have no word of the request. A function that does not fit leaves many."""
    placed = {*draft.spans, *(parameter.name for parameter in parameters_of(draft.function) if parameter.is_closed)}
    unplaced = [" ".join(map(str, leaves(value))) for name, value in draft.arguments.items() if name not in placed]
    return sum(not set(terms(said)).intersection(terms(text)) for text in unplaced)


def _chosen(proposal: Proposal) -> float:
    """Functions that are called together share their probability."""
    called = {draft.function.name for draft in proposal.drafts}
    shares = [candidate.probability for candidate in proposal.candidates if candidate.function.name in called]
    return sum(shares) if len(called) > 1 else proposal.candidates[0].probability


def asked_signals(proposal: Proposal) -> Signals:
    request, best, draft = proposal.request, proposal.candidates[0], proposal.drafts[0]
    share, number = _unexplained(proposal)
    return {
        **dict.fromkeys(("likely", "probability", "lift"), math.nan),
        "willing": squashed(draft.willingness),
        **best.signals,
        **proposal.signals,
        "rivals": math.log(min(len(proposal.candidates), 8)),
        "unexplained_share": share,
        "unexplained_words": number,
        "words": math.log1p(min(len(words(request.text)), 40)),
        "gives_values": math.log1p(len(draft.used)),
        "question": bool(english.QUESTION.search(request.text)),
        "wish": bool(english.WISH.search(request.text)),
        "thanks": bool(english.THANKS.search(request.text)),
        "lacks_values": bool(draft.missing),
        "all_required_given": not draft.missing and sum(m.required for m in draft.function.compiled.members) ** 0.5,
        "invents_values": min(_invented(draft, request.text), 2),
        "values_sure": squashed(math.log(max(draft.certainty, 1e-3))),
        "follows_up": bool(request.turns),
    }


def right_signals(proposal: Proposal, asked: float) -> Signals:
    drafts = [draft for draft in proposal.drafts if not draft.missing] or proposal.drafts
    factors = {"asked": asked, "function": _chosen(proposal)}
    factors["values"] = math.prod(draft.certainty for draft in drafts)
    return {
        **{name: math.log(max(probability, 1e-3)) for name, probability in factors.items()},
        "together": _log_odds(math.prod(factors.values())),
        "edits": min(sum(len(draft.edits) for draft in drafts), 3),
    }


def _is_plainly_asked(proposal: Proposal) -> bool:
    """Cases of which the fit has seen too few."""
    best, whole = proposal.candidates[0].signals, [draft for draft in proposal.drafts if not draft.missing]
    all_explained = bool(whole and whole[0].used) and not _unexplained(proposal)[0] and not best.get("only_asked_about")
    return all_explained or best.get("taught_votes", 0.0) > 0.5 or len({draft.function.name for draft in whole}) > 1


def leans_on_examples(proposal: Proposal) -> bool:
    """With a handful of examples, being far from them says nothing."""
    near = [proposal.candidates[0].signals.get("taught_very_near"), proposal.signals.get("declined_taught_very_near")]
    return len(proposal.options.lessons.examples) >= _MANY_EXAMPLES or any(near)


def rate(fit: Fit, proposal: Proposal) -> tuple[float, float]:
    if not proposal.drafts:
        return 0.0, 0.0
    # In a task under way, it is for the strategy to say whether there is more to do.
    asked = 0.9 if proposal.request.calls_made else sigmoid(fit.asked([asked_signals(proposal)])[0])
    asked = max(asked, _PROBABLY * _is_plainly_asked(proposal))
    return asked, sigmoid(fit.right([right_signals(proposal, asked)])[0])
