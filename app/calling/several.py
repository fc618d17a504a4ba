"""Several calls for one request: cut it into the parts that ask for different functions, and fill each from its own."""

import re
from dataclasses import dataclass, replace

from ..catalog import Catalog, Function
from ..engine.jobs import Task
from ..retrieval.index import Index, Match
from ..retrieval.retriever import Query
from .checking import Claims
from .choosing import judged
from .filling import Filler
from .keeping import Filled
from .offers import Offers
from .outcome import MOST_CALLS
from .writing import Writer

_CLAUSE_END = re.compile(
    r"(?<![A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<=[.?!;])\s+|\n+|,\s+(?=(?:what|who|how|which|when|where)\b)"
    r"|,?\s+(?=(?:and then|and also|as well as|followed by|then|and)\s+\S+\s+\S+\s+\S)"
)
_MOST_CLAUSES = 24
_ASKS = 0.38
# How likely the model must find another call: with a number or a quotation still unused, and without.
_EAGER_WITH_LEFTOVERS, _EAGER = 0.06, 0.2


@dataclass
class _Part:
    function: Function
    text: str


def clauses_of(offers: Offers) -> list[str]:
    """With what parted them, so that they join up again. Quoted text is never cut."""
    text, whole = offers.request, offers.of_kind("quoted", "list")
    cuts = [m.end() for m in _CLAUSE_END.finditer(text) if not any(o.start <= m.start() < o.end for o in whole)]
    cuts = cuts[: _MOST_CLAUSES - 1]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def asks(match: Match) -> bool:
    """Whether a clause asks for its best match, or only adds to its neighbour."""
    return (match.closeness or match.score * 4) >= _ASKS


def _parts(writer: Writer, index: Index, best: Function) -> Task[list[_Part]]:
    clauses = clauses_of(writer.request.offers)
    parts: list[_Part] = []
    preamble = ""
    for clause in clauses if len(clauses) > 1 and len(index.functions) > 1 else ():
        matches = yield from index.rank(Query(clause), 3)
        function = None
        if clause.strip() and asks(matches[0]):
            choosing = replace(writer, options=replace(writer.options, require_call=True))
            function = (yield from judged(choosing, index, matches, clause.strip()))[0].function
        if function and not (parts and parts[-1].function is function):
            parts.append(_Part(function, clause if parts else preamble + clause))
        elif parts:
            parts[-1].text += clause
        else:
            preamble += clause
    return parts if len(parts) > 1 else [_Part(parts[0].function if parts else best, writer.request.text)]


def _repeated(writer: Writer, function: Function) -> Task[list[Filled]]:
    """The first call, and more for as long as each uses a part of the request that the others have not."""
    calls = [(yield from Filler(writer, function, Claims(writer.request.offers)).fill())]
    while calls[0].arguments and not calls[0].missing and len(calls) < MOST_CALLS:
        claims = calls[-1].claims.next_call()
        leftovers = any(
            claims.is_new((o.start, o.end)) and o.end <= len(writer.request.text)
            for o in claims.offers.of_kind("number", "quoted", "code")
        )
        filler = Filler(writer, function, calls[-1].claims, [filled.call for filled in calls])
        eagerness = yield from filler.eagerness()
        if eagerness < (_EAGER_WITH_LEFTOVERS if leftovers else _EAGER):
            break
        filled = yield from filler.fill()
        fresh = [span for span in filled.claims.spans if filled.claims.is_new(span)]
        if (
            filled.missing
            or any(filled.call == other.call for other in calls)
            or not (fresh or (leftovers and eagerness > 0.8))
        ):
            break
        calls.append(filled)
    return calls


def several(writer: Writer, catalog: Catalog, index: Index, best: Function) -> Task[list[Filled]]:
    calls: list[Filled] = []
    parts = yield from _parts(writer, index, best)
    for number, part in enumerate(parts):
        function = catalog[part.function.name]
        if function.name in writer.options.skip:
            continue
        found = yield from _repeated(replace(writer, request=replace(writer.request, text=part.text.strip())), function)
        if (
            found[0].missing
            and number
            and not any(filled.function is function and not filled.missing for filled in calls)
        ):
            # "…and its derivative": the value was given for an earlier part.
            so_far = replace(writer.request, text="".join(earlier.text for earlier in parts[: number + 1]).strip())
            found = [(yield from Filler(replace(writer, request=so_far), function, Claims(so_far.offers)).fill())]
        calls += [filled for filled in found if not any(filled.call == other.call for other in calls)]
    return calls[:MOST_CALLS]
