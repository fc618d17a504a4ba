"""Keeps a written value if the request gives it or implies it. Otherwise it is dropped, or named as missing."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..catalog import Function
from ..dialects import signatures
from ..dialects.dialect import as_json
from ..dialects.messages import Call, Message
from ..engine.jobs import Score, Task, score
from ..schema.shapes import Member
from .checking import Claims, Verdict, check
from .dates import date_spellings, wants_date
from .evidence import has_two_parts, is_number, places
from .request import Request
from .writing import Writer

# The nats that a value which is not in the request must owe to it.
_DERIVED, _DERIVED_IF_OPTIONAL = 2.0, 3.0
_UNSURE_OF_A_NUMBER = -1.5

# The prompt up to one argument's value, from the conversation, the arguments before it, and its name.
Prefix = Callable[[Sequence[Message], dict[str, Any], str], list[int]]


@dataclass
class Filled:
    function: Function
    claims: Claims
    arguments: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    # How sure the model was of the values.
    certainty: float = 1.0
    reason: str | None = None

    @property
    def call(self) -> Call:
        return Call(self.function.name, self.arguments)


def offered_dates(request: Request, members: Sequence[Member], claims: Claims) -> tuple[str, ...]:
    """The request's dates as these parameters want them. A lone parameter gets those that no other has, if any."""
    dated = [member for member in members if wants_date(member, request.now is not None)]
    dates = tuple(date for member in dated for date in date_spellings(member, request.offers.moments))
    fresh = tuple(date for date in dates if date not in claims.values)
    return fresh if fresh and len(members) == 1 else dates


class Keeper:
    def __init__(self, writer: Writer, filled: Filled, messages: Sequence[Message], prefix: Prefix) -> None:
        self.writer, self.filled, self.messages, self._prefix = writer, filled, messages, prefix
        self.function, self.offers = filled.function, writer.request.offers

    def keep(self, member: Member, value: Any, before: dict[str, Any]) -> Task[None]:
        filled, options, verdict = self.filled, self.writer.options, Verdict.GIVEN
        if options.uses("checking"):
            derived = offered_dates(self.writer.request, [member], filled.claims)
            value, verdict = check(value, member, self.function, filled.claims, derived)
        kept = verdict is Verdict.GIVEN or (member.required and options.require_call)
        practice = self.writer.practice(self.function)
        if options.uses("checking") and verdict in (Verdict.GIVEN, Verdict.TAKEN) and self._take_back(member, value):
            kept = True
        elif not kept and verdict is Verdict.TAKEN:
            # One number may serve twice, but not also as a text, and not for what is merely optional.
            kept = member.required and any(is_number(other) and other == value for other in filled.claims.values)
            filled.certainty *= 0.3 if kept else 1.0
        elif not kept and verdict is Verdict.ABSENT and is_number(value) and (why := self._refused(member)):
            # The grammar has cut the request's 25 down to a 2 that nobody asked for.
            filled.reason = why
        elif not kept and verdict is Verdict.ABSENT and practice and member.name in practice.implied:
            kept = True
        elif not kept and verdict is Verdict.ABSENT:
            gain = yield from self._dependence(member, value, before)
            kept = gain > (_DERIVED if member.required else _DERIVED_IF_OPTIONAL)
            filled.certainty *= 0.5 if kept else 1.0
        if kept:
            filled.arguments[member.name] = value
            filled.claims.claim(value)
        elif member.required:
            # A number that went to a text belongs here, and it is the text that is missing.
            thief = next((k for k, v in filled.arguments.items() if is_number(value) and _spells(v, value)), None)
            filled.missing.append(thief or member.name)
            if thief:
                del filled.arguments[thief]
                filled.arguments[member.name] = value

    def _take_back(self, member: Member, value: Any) -> bool:
        """From an earlier argument that ran on into this one ("Lyon, France"), or that is optional and came first."""
        filled, schema = self.filled, self.function.compiled
        for other in schema.members:
            held = filled.arguments.get(other.name)
            if isinstance(held, str) and isinstance(value, str) and held.endswith(f", {value}"):
                shorter = {other.name: held.removesuffix(f", {value}")}
                if (
                    len(places(value, self.offers)) <= 1
                    and not has_two_parts(other)
                    and not schema.violation(shorter, under=other.name)
                ):
                    filled.arguments |= shorter
                    return True
            elif (
                member.required
                and not other.required
                and is_number(held)
                and held == value
                and len(places(value, self.offers)) == 1
            ):
                del filled.arguments[other.name]
                return True
        return False

    def _refused(self, member: Member) -> str | None:
        """Why the schema refuses a number that the request offers, if it is of the right type."""
        numbers = [json.loads(offer.text) for offer in self.filled.claims.unused() if offer.kind == "number"]
        typed = [number for number in numbers if isinstance(number, int) or "number" in member.node.types]
        violations = (self.function.compiled.violation({member.name: number}, under=member.name) for number in typed)
        return next((str(violation) for violation in violations if violation), None)

    def _dependence(self, member: Member, value: Any, before: dict[str, Any]) -> Task[float]:
        """By how many nats the request makes the value likelier. An invented value owes it nothing."""
        form, dialect = self.writer.form, self.writer.dialect
        tokens = dialect.vocabulary.encode_plain(f"={signatures.literal(value)}" if form else f" {as_json(value)}")
        # The first token only opens the value, and a closing quote would have been joined to what follows.
        tokens = tokens[: -1 if len(tokens) > 2 and isinstance(value, str | list | dict) else None][:12]
        # A request that asks for the function and gives nothing.
        bare = [Message("user", self.function.description.split(". ")[0][:120] or self.function.name)]
        prefixes = [self._prefix(self.messages, before, member.name), self._prefix(bare, {}, member.name)]
        scored = yield from score([Score(prefix, tokens) for prefix in prefixes])
        asked, unasked = (sum(result.logprobs[len(tokens) > 1 :]) for result in scored)
        # Any request makes numbers likelier than a bare one does, so the model must also be fairly sure of this one.
        doubt = max(_UNSURE_OF_A_NUMBER - asked, 0.0) if is_number(value) else 0.0
        return float(asked - unasked - doubt)


def _spells(text: Any, number: float) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(r"-?\d+(?:\.\d+)?", text)) and float(text) == number
