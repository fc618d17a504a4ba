"""The values that a parameter could take from the conversation, or from its own definition."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any

from ..catalog import Function
from ..mentions import english
from ..mentions.dates import layout_wanted, spelled
from ..mentions.mentions import Mentions
from ..mentions.numbers import Amount
from ..mentions.units import converted, unit_wanted
from ..mentions.words import Span, spaced, terms
from ..schema.ecma import to_python
from ..schema.shapes import Constant, Member, Number, Text


@dataclass
class Option:
    value: Any
    # One of copy, symbol, moment, number, converted, bound, choice, flag and written.
    kind: str
    places: list[Span] = field(default_factory=list)
    signals: dict[str, float] = field(default_factory=dict)
    logprob: float = 0.0
    # The words that it would use up.
    span: Span | None = None
    # How the model spelled it, where that differs.
    wrote: Any = None
    # Set by the judge, for a value that nothing is to overrule.
    is_certain: bool = False


def _is_regex(text: str) -> bool:
    try:
        return bool(to_python(text))
    except ValueError:
        return False


class Parameter:
    """A function's member, with what its wording says of it."""

    def __init__(self, function: Function, member: Member) -> None:
        self.function, self.name, self.node, self.required = function, member.name, member.node, member.required
        self.description = str(self.node.notes.get("description", ""))
        self.wording = f"{spaced(self.name)}: {self.description}".rstrip(": ")
        self.name_terms, self.terms = set(terms(self.name)), set(terms(self.wording))
        shapes = [shape for shape in self.node.shapes if shape != Constant(None)]
        self.is_closed = all(isinstance(shape, Constant) for shape in shapes)
        self.takes_text = any(isinstance(shape, Text) for shape in shapes)
        self.takes_number = any(isinstance(shape, Number) for shape in shapes)
        self.is_scalar = all(isinstance(shape, Constant | Text | Number) for shape in shapes)
        self.is_pattern = self.takes_text and bool(english.PATTERN_WORDING.search(self.wording))
        self._wants_regex = bool(english.REGEX_WORDING.search(self.wording))
        self._takes_any_text = Text() in shapes

    @cached_property
    def unit(self) -> Any:
        return unit_wanted(self.name, self.description) if self.takes_number else None

    def allows(self, value: Any) -> bool:
        if self._wants_regex and isinstance(value, str) and not _is_regex(value):
            return False
        if isinstance(value, str) and self._takes_any_text and "pattern" not in str(self.function.parameters):
            return True
        return not self.function.compiled.violation({self.name: value}, under=self.name)


class Parameters(list[Parameter]):
    @cached_property
    def function_terms(self) -> set[str]:
        """Those of the function's own name and description, and of the parameters' names."""
        function = self[0].function
        return set(terms(" ".join([function.name, function.description, *(parameter.name for parameter in self)])))

    def others(self, parameter: Parameter) -> list[Parameter]:
        return [other for other in self if other is not parameter]


@lru_cache(maxsize=256)
def _parameters(function: "_ByIdentity") -> Parameters:
    return Parameters(Parameter(function.function, member) for member in function.function.compiled.members)


@dataclass(frozen=True)
class _ByIdentity:
    identity: int
    function: Function = field(compare=False)


def parameters_of(function: Function) -> Parameters:
    return _parameters(_ByIdentity(id(function), function))


def _number(amount: Decimal) -> int | float:
    """A whole number keeps every digit, unless it was written with a large exponent."""
    whole = amount == amount.to_integral_value() and (amount.as_tuple().exponent == 0 or amount.adjusted() < 16)
    return int(amount) if whole else float(amount)


def _amounts(parameter: Parameter, mentions: Mentions) -> Iterator[Amount]:
    yield from mentions.numbers
    if (mentions.numbers or english.SHARE.search(mentions.own)) and parameter.unit is not None:
        # What a neighbour takes as it stands is not converted: hours, beside minutes.
        spoken_for = [other.unit for other in parameters_of(parameter.function).others(parameter) if other.unit]
        measures = [
            m for m in mentions.measures if m.unit == parameter.unit or m.unit not in spoken_for or m.amount % 1
        ]
        yield from converted(mentions.text, measures, parameter.unit)
    stated = english.RANGE.search(parameter.description)
    for wording, keyword, place in ((english.LOWEST, "minimum", 1), (english.HIGHEST, "maximum", 2)):
        bound = parameter.node.notes.get(keyword, stated and stated[place])
        if bound is not None and (word := wording.search(mentions.own)):
            yield Amount(Decimal(str(bound)), word.span(), "bound")


def _candidates(parameter: Parameter, mentions: Mentions) -> Iterator[Option]:
    for value in parameter.node.choices:
        places = (isinstance(value, str) and mentions.places(spaced(value))) or mentions.places(value)
        yield Option(value, "flag" if str(value).lower() in ("true", "false") else "choice", places)
    for amount in _amounts(parameter, mentions) if parameter.takes_number else ():
        kind = amount.reading if amount.reading in ("converted", "bound") else "number"
        yield Option(_number(amount.value), kind, [amount.span], {f"read_{amount.reading}": 1.0})
    if not parameter.takes_text:
        return
    now = mentions.request.now
    if layout := layout_wanted(parameter.wording, parameter.node.notes.get("format"), now is not None):
        yield from (
            Option(text, "moment", [span]) for text, span in spelled(layout, mentions.days, mentions.clocks, now)
        )
    for marked in mentions.marked:
        yield Option(marked.text, "symbol" if marked.kind == "symbol" else "copy", [marked.span], {marked.kind: 1.0})
    for span in mentions.items:
        if mentions.terms.intersection(terms(text := mentions.text[slice(*span)])):
            yield Option(text, "copy", list(mentions.places(text)))


def listed_options(parameter: Parameter, mentions: Mentions) -> list[Option]:
    """Those that stand out, each once. Any other run of words is an option only if the model leans to it."""
    found: dict[str, Option] = {}
    places: dict[str, dict[Span, None]] = {}
    for option in _candidates(parameter, mentions):
        key = repr(option.value) if option.kind == "choice" else repr(option.value).lower()
        if key in found:
            places[key] |= dict.fromkeys(option.places)
        elif option.value is not None and (option.kind in ("choice", "flag") or parameter.allows(option.value)):
            found[key], places[key] = option, dict.fromkeys(option.places)
    return [replace(option, places=list(places[key])) for key, option in found.items()]


def refusal(parameter: Parameter, mentions: Mentions, taken: list[Span]) -> str | None:
    """Why the schema refuses a number that the request offers, if it is of the right type."""
    unused = [_number(n.value) for n in mentions.numbers if parameter.takes_number and n.span not in taken]
    typed = [number for number in unused if isinstance(number, int) or "number" in parameter.node.types]
    violations = (parameter.function.compiled.violation({parameter.name: n}, under=parameter.name) for n in typed)
    return next((str(violation) for violation in violations if violation), None)
