"""Whether a text holds one request or several, where several calls are allowed."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ..conversation import Call, Request
from ..engine.jobs import Task
from ..mentions import english
from ..mentions.texts import clauses
from ..mentions.words import terms
from ..strategies.strategy import MOST_CALLS, Options, Proposal
from .verifying import verify

# A remark that only leads up to a request is often taken for one, but seldom this surely.
_PLAINLY_ASKED = 0.8


class Rated(NamedTuple):
    proposal: Proposal
    asked: float
    confidence: float

    @property
    def is_call(self) -> bool:
        return verify(*self).status == "ok"


Decide = Callable[[Request, Options], Task[Rated]]


def _freely(options: Options, multi: bool) -> Options:
    return replace(options, multi=multi, require_call=False, min_confidence=None)


def _leans_on(earlier: Call, later: Call, clause: str) -> bool:
    """Whether it only adds values ("Book a table. Make it for four"), or may share some ("…and Lima, for Friday")."""
    shared = earlier.parameters.keys() & later.parameters.keys()
    adds = all(earlier.parameters[name] == later.parameters[name] for name in shared)
    return earlier.name == later.name and (adds or bool(english.BARE_AND.match(clause)))


def apart(proposal: Proposal, decide: Decide) -> Task[Rated | None]:
    """Where every clause is a whole request, each is decided as if it had come alone."""
    request, options = proposal.request, proposal.options
    pieces = [piece for piece in clauses(request.text) if piece.strip()] if options.multi else []
    if request.progress or len(proposal.candidates) < 2 or not 1 < len(pieces) <= MOST_CALLS:
        return None
    parts: list[Rated] = []
    for piece in pieces:
        text = english.JOINER.sub("", piece.strip()).rstrip(" ,;.") or piece
        part = yield from decide(replace(request, text=text), _freely(options, multi=True))
        if not part.is_call or part.asked < _PLAINLY_ASKED:
            return None
        if parts and _leans_on(parts[-1].proposal.drafts[-1].call, part.proposal.drafts[0].call, piece):
            return None
        parts.append(part)
    proposal.candidates = parts[0].proposal.candidates
    proposal.drafts = [draft for part in parts for draft in part.proposal.drafts][:MOST_CALLS]
    return Rated(proposal, min(part.asked for part in parts), math.prod(part.confidence for part in parts))


def as_one(several: Rated, decide: Decide) -> Task[Rated]:
    """Calls of several functions give way to a single one that gathers all their values, and is surer."""
    request, options = several.proposal.request, several.proposal.options
    drafts = [draft for draft in several.proposal.drafts if not draft.missing]
    if len({draft.function.name for draft in drafts}) < 2:
        return several
    one = yield from decide(request, _freely(options, multi=False))
    if not one.is_call or one.confidence <= several.confidence:
        return several
    (single,) = one.proposal.drafts
    taken = set(terms(" ".join(single.used)))
    has_all = all(taken.intersection(terms(words)) for draft in drafts for words in draft.used)
    # If it gained nothing, the others only share its values: "Show my account's history, and its balance".
    if not has_all or single.call in [draft.call for draft in drafts]:
        return several
    return one._replace(proposal=replace(one.proposal, options=options, left_out=None))
