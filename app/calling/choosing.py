"""Where two calls are about as likely, the user is asked which, and the next turn can pick one."""

import re
from dataclasses import replace

from ..conversation import Call
from ..mentions.words import spaced, terms, words
from ..storage.files import to_json
from .pipeline import Trace
from .result import Choice, Result
from .sourcing import sources_of

QUESTION = re.compile(r"Which .*do you mean: ")
# The second is close if it has this share of the first's probability.
_CLOSE = 2 / 3
_BY_PLACE = (
    re.compile(r"(?i)\W*(?:the )?(?:first|former|1st)(?: one)?(?:\W+please)?\W*"),
    re.compile(r"(?i)\W*(?:the )?(?:second|latter|last|2nd)(?: one)?(?:\W+please)?\W*"),
)
_FILLERS = "one please mean meant want"
_NO = re.compile(r"(?i)\b(?:no|not|never|neither)\b|n['’]t\b")


def asking_which(result: Result, trace: Trace) -> Result:
    """Only where it is open: neither call is likelier than not, and one of the two is."""
    pair = trace.ranking.answers[:2]
    if len(pair) < 2 or not all(answer.is_call for answer in pair):
        return result
    high, low = (answer.probability for answer in pair)
    if not (high <= 0.5 < high + low and low >= _CLOSE * high):
        return result
    first, second = calls = [Call(answer.function.name, answer.values) for answer in pair if answer.function]
    differing = tuple(name for name, value in first.parameters.items() if second.parameters.get(name) != value)
    if first.name != second.name:
        what, missing, labels = "Which", tuple[str, ...](), [spaced(call.name).lower() for call in calls]
    elif len(differing) == 1 and first.parameters.keys() == second.parameters.keys():
        what, missing = f"Which {spaced(differing[0]).lower()}", differing
        labels = [_label(call.parameters[differing[0]]) for call in calls]
    else:
        return result
    choices = tuple(
        Choice(label, call, answer.probability, sources_of(answer, trace))
        for label, call, answer in zip(labels, calls, pair, strict=True)
    )
    return replace(
        result,
        status="incomplete",
        calls=(),
        choices=choices,
        found={name: value for name, value in first.parameters.items() if name not in missing},
        all_sources=({name: source for name, source in result.sources.items() if name not in missing},),
        missing=missing,
        question=f'{what} do you mean: "{labels[0]}" or "{labels[1]}"?',
        reason="two calls are about as likely",
    )


def _label(value: object) -> str:
    return value if isinstance(value, str) else to_json(value).removesuffix(".0")


def picked(asked: Result, text: str) -> Result | None:
    """The call that the text names, by its words or by its place. A text that says more than that picks none."""
    said = set(terms(text)) - set(terms(_FILLERS))
    ways = (
        [choice for choice in asked.choices if text.strip() == choice.label],
        [choice for choice in asked.choices if words(text) == words(choice.label)],
        [choice for choice, place in zip(asked.choices, _BY_PLACE, strict=False) if place.fullmatch(text)],
        [choice for choice in asked.choices if said and said <= set(terms(choice.label)) and not _NO.search(text)],
    )
    if not (choice := next((matching[0] for matching in ways if len(matching) == 1), None)):
        return None
    return Result(
        prompt=text,
        status="ok",
        calls=(choice.call,),
        function=choice.call.name,
        confidence=min(sum(either.probability for either in asked.choices), 1.0),
        all_sources=(choice.sources,),
    )
