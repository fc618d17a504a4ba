"""The few functions that are worth showing to the model for a request."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..catalog import Function
from ..conversation import Call, Request
from ..engine.jobs import Task
from ..mentions.mentions import Mentions, leaves
from ..mentions.texts import clauses
from ..mentions.words import terms
from .index import Index
from .query import Query

_TURNS_READ = 3


@dataclass(frozen=True)
class Listed:
    function: Function
    # Retrieval's score for the request by itself or with the turns before it, whichever is higher.
    score: float
    # How near the request is, on a scale that does not depend on the catalogue. None, with no embedder.
    closeness: float | None


def query_for(text: str) -> Query:
    mentions = Mentions(Request(text))
    return Query(mentions.own, mentions.masked if mentions.masked != mentions.own else None)


def unanswered(text: str, calls: Iterable[Call]) -> list[str]:
    """The clauses of a request, without the one that each call has most in common with."""
    left = [clause for clause in clauses(text) if clause.strip()]
    for call in calls:
        taken = set(terms(" ".join(map(str, [call.name, *leaves(call.parameters)]))))
        if left:
            left.remove(max(left, key=lambda clause: len(taken.intersection(terms(clause)))))
    return left


def shortlist(
    request: Request, index: Index, count: int, made: Sequence[Call] = (), also: Sequence[Function] = ()
) -> Task[list[Listed]]:
    """Best first, for what the calls `made` have not answered. Those in `also` are listed whatever their rank.

    A request that fits nothing by itself ("and in Paris?") is also read with the turns before it.
    """
    query = query_for(("".join(unanswered(request.text, made)) if made else "") or request.text)
    earlier = [message.content for message in request.turns if message.role == "user"][-_TURNS_READ:]
    alone = yield from index.rank(query, count)
    joint = (yield from index.rank(Query(" ".join([*earlier, query.text])), count)) if earlier else alone
    by_itself, with_turns = ({match.function.name: match for match in matches} for matches in (alone, joint))
    functions = {f.name: f for f in [*(match.function for match in [*alone, *joint[: count // 2]]), *also]}
    listed = []
    for name, function in functions.items():
        one, other = by_itself.get(name, alone[-1]), with_turns.get(name, joint[-1])
        closeness = None if one.closeness is None else max(one.closeness, other.closeness or 0.0)
        listed.append(Listed(function, max(one.score, other.score), closeness))
    return sorted(listed, key=lambda entry: -entry.score)
