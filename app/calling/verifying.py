"""From a proposal to a result. A call is kept, dropped, or reported as lacking a value; nothing is changed here."""

from dataclasses import replace

from pydantic import BaseModel, ValidationError

from ..arguments.draft import Draft
from ..catalog import Catalog
from ..conversation import Call, Request
from ..errors import CallError
from ..mentions import english
from ..mentions.words import spaced
from ..strategies.strategy import Proposal
from .result import Result, Status

_RUNNERS_UP = 4


def _question(draft: Draft) -> str:
    members = {member.name: member for member in draft.function.compiled.members}
    choices = {name: members[name].node.choices for name in draft.missing if name in members}
    counted = all(name in members and members[name].node.has_kind_of(0) for name in draft.missing)
    return english.question({spaced(name).lower(): choices.get(name, []) for name in draft.missing}, counted)


def verify(proposal: Proposal, asked: float, confidence: float) -> Result:
    options, whole = proposal.options, [draft for draft in proposal.drafts if not draft.missing]
    first = next(iter(whole or proposal.drafts), None)
    name = (first or proposal.candidates[0]).function.name
    others = tuple((c.function.name, c.probability) for c in proposal.candidates if c.function.name != name)
    result = Result(
        prompt=proposal.request.text,
        status="no_match",
        confidence=confidence,
        runners_up=others[:_RUNNERS_UP],
        function=name,
        reason=f"no function fits; the closest is {name}",
    )
    if not first or (asked < 0.5 and not options.require_call):
        return result
    forbidden = {c.function.name for c in proposal.candidates if c.signals.get("forbidden")}
    if name in forbidden and not options.require_call:
        return replace(result, confidence=0.0, reason=f"the request says not to call {name}")
    whole = [draft for draft in whole if draft.function.name not in forbidden or options.require_call]
    result = replace(result, edits=tuple(edit for draft in whole or [first] for edit in draft.edits))
    if not whole:
        reason = f"the request gives no {', '.join(first.missing)} for {name}"
        result = replace(result, found=first.arguments, missing=tuple(first.missing), question=_question(first))
        return replace(result, status="incomplete", reason=first.refusal or reason)
    for draft in whole:
        if violation := draft.function.compiled.violation(draft.arguments):
            raise CallError(f"no valid arguments for {draft.function.name}; {violation}")
    calls = tuple(draft.call for draft in whole)
    if confidence < (options.min_confidence or 0) and not options.require_call:
        reason = f"the confidence in a call of {name} is {confidence:.2f}, under the {options.min_confidence:g} wanted"
        return replace(result, draft=calls, reason=reason)
    notes = [f"left out {d.function.name}: no {', '.join(d.missing)}" for d in proposal.drafts if d.missing]
    if proposal.left_out:
        notes.append(f"a second request, for {proposal.left_out.name}, was left out; --multi allows several calls")
    if any(written.cut for draft in whole for written in draft.written):
        notes.append("a value ran on, and was closed because a call is required")
    return replace(result, status="ok", calls=calls, reason="; ".join(notes) or None)


def as_taught(request: Request, calls: tuple[Call, ...]) -> Result:
    status: Status = "ok" if calls else "no_match"
    result = Result(prompt=request.text, status=status, reason="an example is the same request")
    return replace(result, calls=calls, confidence=1.0, function=calls[0].name) if calls else result


def with_instance(result: Result, catalog: Catalog) -> Result:
    model = catalog[result.name].origin if result.name else None
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        return result
    try:
        return replace(result, parsed=model.model_validate(result.parameters, strict=False))
    except ValidationError as error:
        raise CallError(f"{result.name}'s own validators refused the arguments: {error}") from error
