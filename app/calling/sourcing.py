"""Where each argument came from, and how sure it is."""

from collections.abc import Iterable

from ..conversation import Call
from ..mentions.mentions import leaves
from ..ranking.answers import Answer, Kept
from .pipeline import Trace
from .result import Origin, Source

_ORIGINS: dict[str, Origin] = {"request": "request", "context": "context"}


def sources_of(answer: Answer, trace: Trace) -> dict[str, Source]:
    return {argument.name: _source(argument, answer, trace) for argument in answer.arguments if argument.is_kept}


def all_from(origin: Origin, calls: Iterable[Call]) -> tuple[dict[str, Source], ...]:
    return tuple(dict.fromkeys(call.parameters, Source(origin, None, 1.0)) for call in calls)


def _source(argument: Kept, answer: Answer, trace: Trace) -> Source:
    assert answer.function
    mentions, confidence = trace.evidence.mentions, _confidence(argument, answer, trace)
    inside = (span for leaf in leaves(argument.value) for span in mentions.places(leaf)[:1])
    if spans := [argument.span] if argument.span else list(inside):
        text = ", ".join(map(trace.evidence.candidates.text_at, spans))
        return Source(_ORIGINS.get(mentions.source(spans[0]), "history"), text, confidence)
    notes = next((m.node.notes for m in answer.function.compiled.members if m.name == argument.name), {})
    return Source("default" if "default" in notes and notes["default"] == argument.value else "model", None, confidence)


def _confidence(argument: Kept, answer: Answer, trace: Trace) -> float:
    """That the argument belongs in the call, times this value's share among its readings."""
    readings = [a for a in trace.ranking.answers if a.function is answer.function and argument.name in a.values]
    agreeing = sum(a.probability for a in readings if a.values[argument.name] == argument.value)
    share = agreeing / (sum(a.probability for a in readings) or 1.0)
    return max(argument.probability * share, answer.probability)
