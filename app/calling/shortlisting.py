"""The functions worth weighing for a request, each with what retrieval and the request's wording say of it."""

import math

from ..arguments.options import parameters_of
from ..catalog import Catalog, Function
from ..conversation import Request
from ..engine.jobs import Task
from ..mentions import english
from ..mentions.mentions import Mentions
from ..mentions.words import stem, terms, words
from ..retrieval.index import Index, Match
from ..retrieval.retriever import Query
from ..strategies.strategy import Candidate


def query_for(request: Request) -> Query:
    mentions = Mentions(Request(request.text))
    return Query(mentions.own, mentions.masked if mentions.masked != mentions.own else None)


def _wording(function: Function, query: Query) -> dict[str, float]:
    text, name = query.masked or query.text, [stem(word) for word in words(function.name)]
    said = {stem(word) for word in words(text)}
    verbs = {*terms(function.name)[:1], *terms(function.description)[:1]}
    refused = {term for match in english.FORBIDDING.finditer(text) for term in terms(match[1])[:1]}
    # "Don't cancel this one, cancel that one" still asks for it.
    forbidden = (verbs & refused) - set(terms(english.FORBIDDING.sub("", text)))
    changes = bool(english.CHANGING.intersection(words(function.name)[:2]))
    # Retrieval takes these for stop words, though they tell "turn up" from "turn off".
    own_particles, particles = english.PARTICLES.intersection(name), english.PARTICLES & said
    return {
        "particle_said": bool(own_particles & particles),
        "particle_opposed": bool(own_particles and particles and not own_particles & particles),
        "named": sum(word in said for word in name) / len(name) if name else 0.0,
        "forbidden": bool(forbidden),
        "only_asked_about": changes and bool(english.QUESTION.search(text)),
    }


def shortlist(
    request: Request, catalog: Catalog, index: Index, count: int, taught: dict[str | None, dict[str, float]]
) -> Task[list[Candidate]]:
    """Best first. A request that fits nothing by itself ("and in Paris?") is also read with the turns before it."""
    query = query_for(request)
    alone = yield from index.rank(query, count)
    earlier = [message.content for message in request.turns if message.role == "user"][-3:]
    in_conversation = (yield from index.rank(Query(" ".join([*earlier, query.text])), count)) if earlier else alone
    own, joint = ({match.function.name: match for match in matches} for matches in (alone, in_conversation))
    last = [call.name for call in request.earlier_calls if call.name in catalog][-1:]
    voted = sorted(
        (name for name in taught if name and name in catalog), key=lambda name: -taught[name]["taught_votes"]
    )
    candidates, mentions = [], Mentions(Request(query.text, history=request.turns))
    for name in dict.fromkeys([*own, *list(joint)[: count // 2], *last, *voted[:2]]):
        one, other = (found.get(name, matches[-1]) for found, matches in ((own, alone), (joint, in_conversation)))
        signals = _wording(catalog[name], query) | _room_for_values(catalog[name], mentions)
        signals |= {"called_last": name in last} | taught.get(name, {})
        signals |= _ranking("alone", one, alone[0]) | _ranking("in_conversation", other, in_conversation[0])
        candidates.append(Candidate(catalog[name], max(one.score, other.score), signals))
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _room_for_values(function: Function, mentions: Mentions) -> dict[str, float]:
    """Whether what the request offers has a parameter to go to."""
    parameters, text = parameters_of(function), mentions.own
    numbers = any(n.reading != "foreign" for n in mentions.numbers) or bool(english.HIGHEST.search(text))
    takes_numbers = any(parameter.takes_number for parameter in parameters)
    choices = [value for parameter in parameters for value in parameter.node.choices[:50] if isinstance(value, str)]
    return {
        "number_placed": numbers and takes_numbers,
        "number_lacking": not numbers and takes_numbers,
        "choice_named": any(mentions.terms.issuperset(terms(value) or [""]) for value in choices),
        "parameter_named": any(parameter.name_terms & mentions.terms for parameter in parameters),
        "described": len(mentions.terms.intersection(terms(function.description))) ** 0.5,
    }


def _ranking(view: str, match: Match, best: Match) -> dict[str, float]:
    closeness = math.nan if match.closeness is None else 4 * match.closeness
    return {f"close_{view}": closeness, f"behind_{view}": 4 * max(match.score - best.score, -0.5)}
