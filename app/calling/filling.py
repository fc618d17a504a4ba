"""Writes a function's arguments, keeps those that the request gives, and validates them."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..catalog import Function
from ..dialects import signatures
from ..dialects.dialect import as_json
from ..dialects.messages import Call, Message
from ..engine.jobs import Generated, Score, Task, score
from ..grammar import argument_grammar, value_grammar
from ..schema.schema import Violation
from ..schema.shapes import Constant, Member, Number, Text
from .checking import Claims, Verdict, check
from .dates import date_spellings, wants_date
from .evidence import has_two_parts, is_number, is_pattern, mention
from .retrying import Attempt, until_valid
from .steering import Leaning
from .writing import RunawayError, Writer, probability

_NULL = Constant(None)
_NEGATION = re.compile(r"\b(?:no|not|non|without|never|off|false|exclud\w+|disabl\w+)\b|n't", re.IGNORECASE)
# The nats that a value which is not in the request must owe to it.
_DERIVED, _DERIVED_IF_OPTIONAL = 2.0, 3.0
_UNSURE_OF_A_NUMBER = -1.5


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


def parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise RunawayError("a value ran on without ending") from error


class Filler:
    """`earlier` are calls already made for this request; `claims` are the parts of it that they used."""

    def __init__(self, writer: Writer, function: Function, claims: Claims, earlier: Sequence[Call] = ()) -> None:
        self.writer, self.function, self.claims = writer, function, claims
        self.offers = writer.request.offers
        self.messages = (*writer.request.messages, *[Message("assistant", calls=tuple(earlier))] * bool(earlier))

    def fill(self, written: Generated | None = None, arguments: Any = None) -> Task[Filled]:
        """`written` is the whole call with these `arguments`, where the model has written it in choosing."""
        schema = self.function.compiled

        def once(attempt: Attempt) -> Task[tuple[Filled, Violation | None]]:
            filled = Filled(self.function, self.claims.next_call())
            if self.writer.form and schema.is_form:
                yield from self._one_by_one(filled, attempt)
            else:
                yield from self._at_once(filled, attempt, None if attempt.number else written, arguments)
            filled.arguments = schema.conform(filled.arguments)
            return filled, None if filled.missing else schema.violation(filled.arguments)

        return (yield from until_valid(once, self.writer.options.sampling, f"arguments for {self.function.name}"))

    def eagerness(self) -> Task[float]:
        """The probability that the model would follow the earlier calls with another."""
        form = self.writer.form
        assert form
        start = form.encode(signatures.opening(self.function.name, {}))[:1]
        (result,) = yield from score([Score(form.before_call(self.function, self.messages), start)])
        return math.exp(result.logprobs[0])

    def _leaning(self, filled: Filled, attempt: Attempt, members: Sequence[Member]) -> Leaning:
        required = [member for member in self.function.compiled.members if member.required]
        alone = len(required) == 1 and required[0] in members
        unused = tuple(offer for offer in filled.claims.unused() if offer.kind != "tail" or alone)
        dated = [member for member in members if wants_date(member, self.writer.request.now is not None)]
        derived = tuple(date for member in dated for date in date_spellings(member, self.offers.moments))
        if len(members) == 1 and len(fresh := [d for d in derived if d not in filled.claims.values]) > 0:
            derived = tuple(fresh)
        return Leaning(self.offers, unused, derived, rejected=attempt.rejected, distinct=attempt.distinct)

    def _at_once(self, filled: Filled, attempt: Attempt, written: Generated | None, arguments: Any) -> Task[None]:
        schema = self.function.compiled
        if not written:
            leaning = self._leaning(filled, attempt, schema.members)
            prefix = self._prefix(self.messages, {}, None)
            written = yield from self.writer.write(prefix, value_grammar(schema.root), leaning, attempt.sampling)
            arguments = parse(written.text)
        self._note(filled, written)
        members = {member.name: member for member in schema.members}
        before: dict[str, Any] = {}
        for name, value in arguments.items():
            if name in members:
                yield from self._keep(filled, members[name], value, before)
            else:
                filled.arguments[name] = value
            before[name] = value
        if not filled.missing and schema.violation(filled.arguments):
            # The schema needs a value that the request does not give.
            needed = [name for name in arguments if name not in filled.arguments]
            if needed and not self.writer.options.require_call:
                filled.missing = needed
            else:
                filled.arguments = arguments

    def _one_by_one(self, filled: Filled, attempt: Attempt) -> Task[None]:
        assert self.writer.form
        keep = self.writer.form.head(self.function)[1]
        shown: dict[str, Any] = {}
        for member in self.function.compiled.members:
            leaning = self._leaning(filled, attempt, [member])
            absence = (
                self._absence_bias(member, leaning)
                if not member.required and self.writer.options.uses("leaning")
                else 0.0
            )
            if absence is None:
                continue
            prefix = self._prefix(self.messages, shown, member.name)
            try:
                written = yield from self._argument(
                    prefix, keep, member, leaning, attempt, None if member.required else absence
                )
                text = written.text[1:-1]
                words = {"True": True, "False": False, "None": None}
                value = words[text] if text in words else text[2:-1] if text[0] == "r" else parse(text)
            except RunawayError:
                filled.missing += [member.name] * member.required
                filled.reason = f"{member.name} ran on without ending"
                continue
            if value is not None or member.required:
                yield from self._keep(filled, member, value, shown)
            if member.name in filled.arguments:
                self._note(filled, written)
            shown[member.name] = filled.arguments.get(member.name)

    def _argument(
        self,
        prefix: list[int],
        keep: tuple[int, ...],
        member: Member,
        leaning: Leaning,
        attempt: Attempt,
        absence: float | None,
    ) -> Task[Generated]:
        """`absence` is added to the logit of None; without it, None may not be written."""
        request = self.offers.request
        raw = Text() in member.node.shapes and (
            is_pattern(member) or ("\\" in request and not re.search(r'\n|\S"\S|\d"', request))
        )
        bare = raw or any(
            isinstance(s, Number) or isinstance(getattr(s, "value", ""), int | float) for s in member.node.shapes
        )
        nudges = [(b"=None", absence or 0.0)]
        if not bare:
            # A quote or a bracket shares its token with the equals sign, so a lone one can only lead to None.
            nullable = absence is not None or None in member.node.choices
            nudges = [(b"=", (absence or 0.0) if nullable else -30.0), (b"=None", 30.0)]
            if not self.offers.of_kind("list"):
                nudges += [(b"=" + empty + end, -4.0) for empty in (b"[]", b"{}") for end in (b"", b",", b")")]
        elif absence is not None and not _NEGATION.search(request):
            nudges.append((b"=True", 1.5))
        leaning = replace(leaning, nudges=tuple(nudges), composed=is_pattern(member), two_parts=has_two_parts(member))
        grammar = argument_grammar(member.node, absence is not None, raw)
        written = yield from self.writer.write(prefix, grammar, leaning, attempt.sampling, keep)
        if absence is not None and not bare and written.text.startswith("=None") and written.picks[1:]:
            none = math.exp(dict(written.picks[1].rivals).get(b"None", -math.inf))
            quoted = math.exp(
                max((p for text, p in written.picks[0].rivals if text[:2] in (b'="', b"=[", b"={")), default=-math.inf)
            )
            if (
                math.exp(written.picks[0].logprob + absence) * none < quoted
            ):  # it was only going to leave the quotes out
                return (yield from self._argument(prefix, keep, member, leaning, attempt, None))
        return written

    @staticmethod
    def _note(filled: Filled, written: Generated) -> None:
        filled.certainty *= probability(written)
        if written.ending == "stopped":
            filled.certainty, filled.reason = 0.0, "a value ran on, and was closed because a call is required"

    def _absence_bias(self, member: Member, leaning: Leaning) -> float | None:
        """For leaving an optional argument out; None where the model need not be asked."""
        mentioned = mention(member, self.function, self.offers)
        if all(isinstance(shape, Number) for shape in member.node.shapes if shape != _NULL):
            return -1.0 - mentioned if any(offer.kind == "number" for offer in leaning.unused) else None
        if len(member.node.choices) == len(member.node.shapes) and not mentioned:
            return None
        return (0.0, -1.0, -3.0)[mentioned] - bool(leaning.derived)

    def _prefix(self, messages: Sequence[Message], before: dict[str, Any], name: str | None) -> list[int]:
        """The prompt up to the value of `name`, or up to all the arguments."""
        dialect, function = self.writer.dialect, self.function
        if form := self.writer.form:
            call = signatures.opening(function.name, before, name) + "**" * (name is None)
            return form.before_call(function, messages) + form.encode(call)
        call = f'{{"name": {as_json(function.name)}, "arguments": '
        if name is not None:
            call += as_json(before | {name: 0}).removesuffix(" 0}")
        return dialect.vocabulary.encode(dialect.prompt(messages, [function]) + dialect.opening + dialect.defused(call))

    def _keep(self, filled: Filled, member: Member, value: Any, before: dict[str, Any]) -> Task[None]:
        options, verdict = self.writer.options, Verdict.GIVEN
        if options.uses("checking"):
            derived = self._leaning(filled, Attempt(options.sampling), [member]).derived
            value, verdict = check(value, member, self.function, filled.claims, derived)
        kept = verdict is Verdict.GIVEN or (member.required and options.require_call)
        if not kept and verdict is Verdict.TAKEN:
            # One number may serve twice, but not also as a text, and not for what is merely optional.
            kept = member.required and any(is_number(other) and other == value for other in filled.claims.values)
            filled.certainty *= 0.3 if kept else 1.0
        elif not kept and verdict is Verdict.ABSENT and is_number(value) and (why := self._refused(filled, member)):
            # The grammar has cut the request's 25 down to a 2 that nobody asked for.
            filled.reason = why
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

    def _refused(self, filled: Filled, member: Member) -> str | None:
        """Why the schema refuses a number that the request offers, if it is of the right type."""
        numbers = [parse(offer.text) for offer in filled.claims.unused() if offer.kind == "number"]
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
