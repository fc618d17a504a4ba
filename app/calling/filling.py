"""Has the model write a function's arguments, one by one or at once, until they are valid."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..catalog import Function
from ..dialects import signatures
from ..dialects.dialect import as_json
from ..dialects.messages import Call, Message
from ..engine.jobs import Generated, Score, Task, score
from ..grammar import argument_grammar, value_grammar
from ..schema.schema import Violation
from ..schema.shapes import Constant, Member, Number, Text
from .checking import Claims
from .evidence import has_two_parts, is_pattern, mention
from .keeping import Filled, Keeper, offered_dates
from .retrying import Attempt, until_valid
from .steering import Leaning
from .writing import RunawayError, Writer, probability

_NULL = Constant(None)
_NEGATION = re.compile(r"\b(?:no|not|non|without|never|off|false|exclud\w+|disabl\w+)\b|n't", re.IGNORECASE)


def parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise RunawayError("a value ran on without ending") from error


class Filler:
    """`earlier` are calls already made for this request; `claims` are the parts of it that they used."""

    def __init__(self, writer: Writer, function: Function, claims: Claims, earlier: Sequence[Call] = ()) -> None:
        self.writer, self.function, self.claims = writer, function, claims
        self.offers, self.form = writer.request.offers, writer.form_for(function)
        self.messages = (*writer.request.messages, *[Message("assistant", calls=tuple(earlier))] * bool(earlier))

    def fill(self, written: Generated | None = None, arguments: Any = None) -> Task[Filled]:
        """`written` is the whole call with these `arguments`, where the model has written it in choosing."""
        schema = self.function.compiled

        def once(attempt: Attempt) -> Task[tuple[Filled, Violation | None]]:
            filled = Filled(self.function, self.claims.next_call())
            if self.form and schema.is_form:
                yield from self._one_by_one(filled, attempt)
            else:
                yield from self._at_once(filled, attempt, None if attempt.number else written, arguments)
            filled.arguments = schema.conform(filled.arguments)
            return filled, None if filled.missing else schema.violation(filled.arguments)

        return (yield from until_valid(once, self.writer.options.sampling, f"arguments for {self.function.name}"))

    def eagerness(self) -> Task[float]:
        """The probability that the model would follow the earlier calls with another."""
        form = self.form
        assert form
        start = form.encode(signatures.opening(self.function.name, {}))[:1]
        (result,) = yield from score([Score(form.before_call(self.function, self.messages), start)])
        return math.exp(result.logprobs[0])

    def _leaning(self, filled: Filled, attempt: Attempt, members: Sequence[Member]) -> Leaning:
        required = [member for member in self.function.compiled.members if member.required]
        alone = len(required) == 1 and required[0] in members
        unused = tuple(offer for offer in filled.claims.unused() if offer.kind != "tail" or alone)
        derived = offered_dates(self.writer.request, members, filled.claims)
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
                yield from self._keeper(filled).keep(members[name], value, before)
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
        assert self.form
        keep = self.form.head(self.function)[1]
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
                yield from self._keeper(filled).keep(member, value, shown)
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
        if form := self.form:
            call = signatures.opening(function.name, before, name) + "**" * (name is None)
            return form.before_call(function, messages) + form.encode(call)
        call = f'{{"name": {as_json(function.name)}, "arguments": '
        if name is not None:
            call += as_json(before | {name: 0}).removesuffix(" 0}")
        return dialect.vocabulary.encode(dialect.prompt(messages, [function]) + dialect.opening + dialect.defused(call))

    def _keeper(self, filled: Filled) -> Keeper:
        return Keeper(self.writer, filled, self.messages, self._prefix)
