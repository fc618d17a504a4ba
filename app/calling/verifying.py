"""From a ranking to a result: a call is kept, held back, or lacks a value. No value is changed here."""

from dataclasses import replace

from pydantic import BaseModel, ValidationError

from ..candidates import parameters_of
from ..candidates.values import why_none
from ..catalog import Catalog
from ..conversation import Call
from ..errors import CallError
from ..mentions import english
from ..mentions.words import spaced
from ..ranking.answers import Answer
from .options import Options
from .pipeline import Trace
from .result import Edit, Result
from .sourcing import sources_of

_RUNNERS_UP = 4
NOT_GIVEN = "the request does not give it"


def chosen(trace: Trace, options: Options) -> Answer:
    answers = [answer for answer in trace.ranking.answers if answer.is_call or not options.require_call]
    if not answers:
        raise CallError("a call is required, and the grammar allows no valid one")
    first, second = [*answers, *answers][:2]
    # Asking and declining both make no call. It asks if the function is likelier wanted than not, whatever its values.
    if second.function and second.missing and not first.function:
        return second if dict(trace.ranking.functions)[second.function.name] > first.probability else first
    return first


def verify(trace: Trace, options: Options) -> Result:
    answer, functions = chosen(trace, options), trace.ranking.functions
    name = answer.function.name if answer.function else functions[0][0]
    result = Result(
        prompt=trace.request.text,
        status="no_match",
        confidence=answer.probability,
        runners_up=tuple(pair for pair in functions if pair[0] != name)[:_RUNNERS_UP],
        function=name,
        cuts=trace.request.cuts,
    )
    if not answer.function:
        return replace(result, reason=f"no function fits; the closest is {name}")
    dropped = (a for a in answer.arguments if not a.is_kept and a.value is not None)
    edits = tuple(Edit(a.name, a.value, None, a.refusal or NOT_GIVEN) for a in dropped)
    result = replace(result, edits=edits, all_sources=(sources_of(answer, trace),))
    if not options.require_call and (missing := answer.missing or _in_doubt(answer, trace)):
        return _incomplete(result, replace(answer, missing=missing), trace)
    was_cut = answer.hypothesis and answer.hypothesis.was_cut
    reason = "a value ran on, and was closed because a call is required" if was_cut else None
    return replace(result, status="ok", calls=(Call(name, answer.values),), reason=reason)


def _in_doubt(answer: Answer, trace: Trace) -> tuple[str, ...]:
    """An optional value that the request gives, but that cannot be read, is asked for and not dropped in silence."""
    left_out = [p for p in parameters_of(answer.function) if p.name not in answer.values] if answer.function else []
    return tuple(parameter.name for parameter in left_out if trace.evidence.candidates.doubt_about(parameter))[:1]


def _incomplete(result: Result, answer: Answer, trace: Trace) -> Result:
    assert answer.function
    lacking = [parameter for parameter in parameters_of(answer.function) if parameter.name in answer.missing]
    choices = {spaced(name).lower(): list[object]() for name in answer.missing}
    choices |= {spaced(parameter.name).lower(): parameter.node.choices for parameter in lacking}
    question = english.question(choices, counted=bool(lacking) and all(p.takes_number for p in lacking))
    why = next(filter(None, (why_none(parameter, trace.evidence.mentions) for parameter in lacking)), None)
    return replace(
        result,
        status="incomplete",
        found=answer.values,
        missing=answer.missing,
        question=f"{question} {why[0].upper()}{why[1:]}." if why else question,
        reason=why or f"the request gives no {', '.join(answer.missing)} for {result.function}",
    )


def held_back(result: Result, options: Options) -> Result:
    """The result without its calls, if they are less sure than the highest of their floors."""
    floor, name = max(((options.floor_for(call.name), call.name) for call in result.calls), default=(0.0, ""))
    if result.confidence >= floor:
        return result
    reason = f"the confidence in a call of {name} is {result.confidence:.2f}, under the {floor:g} wanted"
    return replace(result, status="no_match", calls=(), draft=result.calls, reason=reason)


def with_instance(result: Result, catalog: Catalog) -> Result:
    model = catalog[result.name].origin if result.name else None
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        return result
    try:
        return replace(result, parsed=model.model_validate(result.parameters, strict=False))
    except ValidationError as error:
        raise CallError(f"{result.name}'s own validators refused the arguments: {error}") from error
