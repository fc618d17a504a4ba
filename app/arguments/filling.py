"""Fills a function's parameters: the required ones in turn, then the optional ones side by side."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..catalog import Function
from ..conversation import Call, Message
from ..decoding.spelling import Spelling
from ..decoding.weighing import Prompt, Weighed, odds
from ..decoding.writing import Writer
from ..engine.jobs import Task, both, together
from ..engine.vocabulary import Vocabulary
from ..fits.fit import softmax, squashed
from ..mentions.mentions import Mentions, leaves
from ..mentions.words import Span, overlap
from ..schema.shapes import Object
from .abridging import abridged
from .asking import Asking
from .draft import AS_DEFINED, BETTER_SUPPORTED, NOT_GIVEN, Draft, Edit
from .evidence import about_option, about_parameter, about_rest
from .glossing import glossed
from .options import Option, Parameter, listed_options, parameters_of, refusal
from .whole import write_whole

_ASSIGNMENTS_KEPT = 32
# What an option gains if nothing is to overrule it.
_CERTAIN = 30


class Form(Protocol):
    """How one kind of model is asked for a function's arguments."""

    vocabulary: Vocabulary
    spelling: Spelling
    priors: dict[int, Weighed]

    def opening(
        self, function: Function, messages: Sequence[Message], earlier: Sequence[Call] = (), thought: str = ""
    ) -> Prompt: ...


class Adviser(Protocol):
    def advise(self, parameter: Parameter, /, options: list[Option]) -> None:
        """Add options, and signals to them."""


# Each option's log-odds against leaving the parameter out.
Judge = Callable[[Parameter, list[Option]], list[float]]


@dataclass
class _Weighing:
    parameter: Parameter
    options: list[Option]
    key: float


class Filler:
    """`earlier` are this request's calls so far."""

    advisers: Sequence[Adviser] = ()

    def __init__(
        self,
        form: Form,
        judge: Judge,
        writer: Writer,
        mentions: Mentions,
        function: Function,
        earlier: Sequence[Draft],
        thought: str,
    ) -> None:
        self._form, self._judge, self._writer, self._mentions = form, judge, writer, mentions
        self._parameters, self._draft = parameters_of(function), Draft(function)
        self._listed = {parameter.name: listed_options(parameter, mentions) for parameter in self._parameters}
        self._used_before = [span for draft in earlier for span in draft.spans.values()]
        same = [draft.call for draft in earlier if draft.function.name == function.name]
        self.messages = glossed(mentions, [option for options in self._listed.values() for option in options])
        self.shown = abridged(function, mentions)
        self._opening = self._draft.prompt = form.opening(self.shown, self.messages, same, thought)
        bare = form.opening(self.shown, [Message("user", function.description.split(". ")[0][:120] or function.name)])
        self._asking = Asking(
            form.vocabulary, form.spelling, mentions, writer, self._opening, bare, form.priors, self._draft.written
        )

    def fill(self) -> Task[Draft]:
        draft, schema = self._draft, self._draft.function.compiled
        if any(not isinstance(shape, Object) or shape.extras for shape in schema.root.shapes):
            return (yield from self.fill_at_once())
        for parameter in (parameter for parameter in self._parameters if parameter.required):
            self._settle([(yield from self._weigh(parameter))])
        if optional := [parameter for parameter in self._parameters if not parameter.required]:
            texts = (self._form.spelling.before(draft.arguments), self._form.spelling.whole(draft.arguments))
            going_on, ending = (self._opening.plus(self._form.vocabulary.encode_plain(text)).tokens for text in texts)
            weighings = together(map(self._weigh, optional))
            self._settle(*(yield from both(weighings, odds(going_on, ending, self._opening.keep))))
        arguments: dict[str, Any] = {}
        for parameter in (parameter for parameter in self._parameters if parameter.name in draft.arguments):
            chosen = draft.arguments[parameter.name]
            value = arguments[parameter.name] = yield from self._asking.in_two_parts(parameter, chosen, arguments)
            draft.edits += [Edit(parameter.name, chosen, value, AS_DEFINED)] * (value is not chosen)
        draft.arguments = schema.conform(arguments)
        return (yield from self.fill_at_once()) if not draft.missing and schema.violation(draft.arguments) else draft

    def fill_at_once(self, checking: bool = True) -> Task[Draft]:
        """For parameters that depend on each other, or that are not declared: the model writes them as one object."""
        spelling, trusted = self._form.spelling, () if checking else None
        prompt = self._opening.plus(self._form.vocabulary.encode_plain(spelling.before_object))
        return write_whole(self._writer, prompt, spelling, self._draft.function, self._mentions, trusted)

    def _weigh(self, parameter: Parameter) -> Task[_Weighing]:
        before, listed = dict(self._draft.arguments), self._listed[parameter.name]
        options, key = yield from self._asking.options(parameter, listed, before)
        common, taken = about_parameter(parameter, self._mentions, listed), list(self._draft.spans.values())
        for option in options:
            as_written = [span for span in option.places if self._mentions.own[slice(*span)] == option.wrote]
            option.span = min(as_written + option.places, key=lambda span: self._claims_on(span, taken), default=None)
            if option.kind == "copy":
                option.value = self._spelled_as_given(option, parameter)
            option.signals |= common | about_option(option, parameter, self._mentions) | {"key": squashed(key)}
            option.signals |= about_rest(option, parameter, self._mentions, taken)
            option.signals["taken"] = bool(option.span and self._claims_on(option.span, taken)[0])
        for adviser in self.advisers:
            adviser.advise(parameter, options)
        return _Weighing(parameter, options, key)

    def _claims_on(self, span: Span, taken: list[Span]) -> tuple[bool, bool]:
        return any(overlap(span, other) for other in taken), any(overlap(span, other) for other in self._used_before)

    def _spelled_as_given(self, option: Option, parameter: Parameter) -> str:
        """As it is quoted, or as a list in the context spells it; else as the model does, if that was said."""
        listed, texts = self._mentions.items, {span: self._mentions.text[slice(*span)] for span in option.places}
        spellings = [m.text for m in self._mentions.marked if m.kind == "quoted" and m.text != m.text.strip()]
        spellings += [text for span, text in texts.items() if span in listed]
        spellings += [text for text in texts.values() if text == option.wrote] + list(texts.values())
        return next(
            (t for t in spellings if option.value.lower() in (t.lower(), t.strip().lower()) and parameter.allows(t)),
            option.value,
        )

    def _settle(self, weighings: list[_Weighing], more: float = 0.0) -> None:
        """Take the best set of options in which no words serve twice, unless both uses are certain."""
        best_key = max(weighing.key for weighing in weighings)
        assignments: list[tuple[float, tuple[Option | None, ...]]] = [(0.0, ())]
        for weighing in weighings:
            parameter, options = weighing.parameter, weighing.options
            rivals = [(o, other.key) for other in weighings if other is not weighing for o in other.options]
            for option in options:
                clashing = [(o.logprob, key) for o, key in rivals if _clash(option, o)] or [
                    (option.logprob - 8, best_key)
                ]
                option.signals["ahead_of_rival"] = squashed(option.logprob - max(clashing)[0])
                option.signals["ahead_with_key"] = squashed(option.logprob + weighing.key - max(map(sum, clashing)))
                option.signals |= {"more": squashed(more), "key_behind_best": squashed(weighing.key - best_key)}
            judged = zip(self._judge(parameter, options), options, strict=True)
            scored: list[tuple[float, Option | None]] = [(score + _CERTAIN * o.is_certain, o) for score, o in judged]
            scored += [] if options and parameter.required and self._writer.insist else [(0.0, None)]
            shares = zip(scored, softmax([score for score, _ in scored]), strict=True)
            self._draft.weighed[parameter.name] = [(o and o.value, share) for (_, o), share in shares]
            grown = [
                (total + score, (*chosen, option))
                for total, chosen in assignments
                for score, option in scored
                if not any(_excludes(option, other) for other in chosen)
            ]
            assignments = sorted(grown, key=lambda assignment: -assignment[0])[:_ASSIGNMENTS_KEPT]
        self._draft.certainty *= softmax([total for total, _ in assignments])[0]
        for weighing, taken in zip(weighings, assignments[0][1], strict=True):
            self._take(weighing, taken, more)

    def _take(self, weighing: _Weighing, option: Option | None, more: float) -> None:
        draft, parameter = self._draft, weighing.parameter
        name, notes = parameter.name, parameter.node.notes
        if option:
            draft.arguments[name] = option.value
            if option.span:
                draft.use(name, option.span, self._mentions)
        elif parameter.required:
            # The definition may supply the value itself.
            own = (
                [notes["default"]]
                if "default" in notes
                else parameter.node.choices[:1] * (len(parameter.node.shapes) == 1)
            )
            if allowed := [value for value in [*own, None] if parameter.allows(value)]:
                draft.arguments[name] = allowed[0]
            else:
                draft.missing.append(name)
                draft.refusal = draft.refusal or refusal(parameter, self._mentions, list(draft.spans.values()))
        # The model's own value is its likeliest, where it would have written the parameter at all.
        own_choice = max(weighing.options, key=lambda option: option.logprob, default=None)
        if name in self._asking.blanked:
            own_choice = Option("", "written")
        if own_choice and more >= 0 and weighing.key + own_choice.logprob > -3 and weighing.key > math.log(0.5):
            wrote, returned = own_choice.wrote or own_choice.value, draft.arguments.get(name)
            if wrote != returned:
                why = "it is spelled as given" if option is own_choice else BETTER_SUPPORTED
                draft.edits.append(Edit(name, wrote, returned, why if option else NOT_GIVEN))


def _clash(option: Option, other: Option) -> bool:
    if option.kind == other.kind == "number" and option.value == other.value and len(option.places) > 1:
        return overlap(option.places[0], option.places[-1])  # it may have been said twice
    return bool(option.span and other.span and overlap(option.span, other.span))


def _repeats(option: Option, other: Option) -> bool:
    """A list has no one place in the request, so its texts are compared."""
    items = option.value if isinstance(option.value, list) else []
    return bool(items) and all(isinstance(item, str) and item in leaves(other.value) for item in items)


def _excludes(option: Option | None, other: Option | None) -> bool:
    if not (option and other) or (option.is_certain and other.is_certain):
        return False
    return _clash(option, other) or _repeats(option, other) or _repeats(other, option)
