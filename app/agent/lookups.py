"""Which tool gives a value that another one needs, so that it is looked up and not invented."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ..candidates import Parameter, parameters_of
from ..catalog import Function
from ..conversation import Call, Request
from ..mentions import english
from ..mentions.mentions import Mentions
from ..mentions.support import support
from ..mentions.words import terms

_MOST_CONSIDERED = 200


def _wording(function: Function) -> set[str]:
    return set(terms(f"{function.name} {function.description}"))


def _gives(function: Function, parameter: Parameter) -> bool:
    """It speaks of the value, and does not need that value itself."""
    taken = {term for own in parameters_of(function) for term in own.name_terms}
    wanted = (parameter.name_terms or parameter.terms) | (parameter.terms & english.IDENTIFIERS)
    return bool((wanted - taken) & _wording(function))


def _is_doubtful(parameter: Parameter, value: Any, mentions: Mentions, giver: Function, taker: Function) -> bool:
    places = mentions.places(value)
    if value is None or (not places and isinstance(value, str) and not parameter.is_closed):
        return True
    if any(mentions.source(place) in ("tool", "context") for place in places):
        return False
    if "email" in parameter.terms and "@" not in str(value):
        return True
    return _is_spoken_of(giver, taker, parameter, mentions)


def _is_spoken_of(giver: Function, taker: Function, parameter: Parameter, mentions: Mentions) -> bool:
    """ "The city where Ada lives" speaks of the lookup, and does not name the city."""
    return bool((_wording(giver) - _wording(taker) - parameter.terms) & set(terms(mentions.own)))


def lookups(
    function: Function, found: dict[str, Any] | None, request: Request, read_only: Iterable[Function]
) -> Iterator[Function]:
    """The unused read-only tools that could give a required value which is missing from `found`, or doubtful.

    With no `found`, the function was not even called, and only a tool that the request speaks of is worth a try.
    """
    mentions, used = Mentions(request), {call.name for call in request.calls_made} | {function.name}
    unused = [other for other in islice(read_only, _MOST_CONSIDERED) if other.name not in used]
    for parameter in (parameter for parameter in parameters_of(function) if parameter.required):
        givers = sorted((f for f in unused if _gives(f, parameter)), key=lambda f: -len(_wording(f) & mentions.terms))
        if found is None:
            yield from (giver for giver in givers if _is_spoken_of(giver, function, parameter, mentions))
        else:
            yield from (f for f in givers if _is_doubtful(parameter, found.get(parameter.name), mentions, f, function))


def is_given(call: Call, request: Request) -> bool:
    mentions = Mentions(request)
    return all(support(value, mentions) for value in call.parameters.values() if isinstance(value, str))


def invented(function: Function, found: dict[str, Any], request: Request) -> list[str]:
    """The required addresses and ids that nobody gave."""
    text = Mentions(request).text.lower()
    identifiers = [p.name for p in parameters_of(function) if p.required and p.terms & english.IDENTIFIERS]
    return [name for name in identifiers if isinstance(found.get(name), str) and found[name].lower() not in text]
