"""Rules for strings and numbers. In JSON they are spelled as `json.dumps(…, ensure_ascii=False)` spells them."""

from contextlib import suppress

from ..memory import remembered
from ..schema.automaton import EVERYTHING, Automaton, Ranges, TooComplexError, complement, of_length, overlap
from ..schema.formats import FORMATS
from ..schema.patterns import translate
from ..schema.shapes import Number, Text
from .integers import integer_range
from .rules import EMPTY, Characters, Expression, Literal, Repeat, characters, choice, optional, sequence
from .ruleset import RuleSet
from .runs import Run, run_rule

_DIGIT = characters("09")
_HEX = characters("09AFaf")


def _needing_escape(quote: str) -> Ranges:
    return ((0, 31), (ord(quote), ord(quote)), (92, 92)) if quote else ()


def _any_character(rules: RuleSet, quote: str) -> Expression:
    def body() -> Expression:
        not_surrogate = [sequence(characters("09ACEFacef"), _HEX), sequence(characters("DDdd"), characters("07"))]
        escape = choice([characters(quote * 2 + "//\\\\bbffnnrrtt"), sequence("u", choice(not_surrogate), _HEX, _HEX)])
        # Positive ranges: a negated class would let invalid UTF-8 through.
        return choice([Characters(complement(_needing_escape(quote))), sequence("\\", escape)])

    return rules.rule(("char", quote), "char", body, "One character of a JSON string")


def _character(rules: RuleSet, ranges: Ranges, quote: str, hint: str) -> Expression:
    """With no `quote`, nothing is escaped."""
    if ranges == EVERYTHING and quote:
        return _any_character(rules, quote)
    plain, escaped = overlap(ranges, complement(_needing_escape(quote))), overlap(ranges, _needing_escape(quote))
    options: list[Expression] = [Characters(plain)] if plain else []
    if len(plain) == 1 and plain[0][0] == plain[0][1]:
        options = [Literal(chr(plain[0][0]))]
    if escapes := {rules.notation.escaped(chr(point), quote): EMPTY for a, b in escaped for point in range(a, b + 1)}:
        return rules.rule(
            (ranges, quote), f"{hint}-char", lambda: choice([*options, rules.trie({**escapes}, "escape")])
        )
    return options[0]


def _automaton(rules: RuleSet, automaton: Automaton, hint: str, comment: str, quote: str = "") -> Expression:
    """A rule for each state; none is left-recursive, since each reads a character first."""
    key = rules.number_of(automaton)

    def state(number: int) -> Expression:
        def body() -> Expression:
            steps = [sequence(_character(rules, on, quote, hint), state(to)) for on, to in automaton.edges[number]]
            return choice(steps + ([EMPTY] if number in automaton.accepting else []))

        if not automaton.edges[number]:
            return EMPTY
        return rules.rule((key, number, quote), hint, body, "" if number else comment)

    return state(0)


@remembered
def _without(shape: Text, mark: str) -> Automaton:
    free = ~translate("".join(f"\\u{ord(character):04x}" for character in mark))[0]
    with suppress(TooComplexError):  # validation has the last word
        return (
            narrowed
            if (narrowed := free & (shape.automaton or of_length(shape.shortest, shape.longest))).edges
            else free
        )
    return free


def bare_text_rule(rules: RuleSet, shape: Text, mark: str, hint: str) -> Expression:
    """Text with no escapes, which so cannot hold the `mark` that ends it."""
    if isinstance(shape, Run):
        return run_rule(rules, shape, "")
    return _automaton(rules, _without(shape, mark), "text" if shape == Text() else f"{hint}-text", shape.note)


def text_rule(rules: RuleSet, shape: Text, hint: str) -> Expression:
    def quoted(quote: str) -> Expression:
        if not rules.notation.escapes:
            return sequence(quote, bare_text_rule(rules, shape, quote, hint), quote)
        if isinstance(shape, Run):
            return rules.named(sequence(quote, run_rule(rules, shape, quote), quote), "text")
        if shape.automaton:
            name = shape.note if shape.note in FORMATS else f"{hint}-text"
            return sequence(quote, _automaton(rules, shape.automaton, name, shape.note, quote), quote)
        text = sequence(quote, rules.repeat(_any_character(rules, quote), shape.shortest, shape.longest, "char"), quote)
        return rules.named(text, "string" if shape == Text() else f"{hint}-string")

    return choice(map(quoted, rules.notation.quotes))


def number_rule(rules: RuleSet, shape: Number, hint: str) -> Expression:
    if shape.integer and (shape.low or shape.high) and not shape.steps and shape.has_short_bounds:
        return rules.rule(shape, hint, lambda: integer_range(shape), shape.note)
    if shape.spellings:
        return choice(sequence(sign, _automaton(rules, digits, hint, shape.note)) for sign, digits in shape.spellings)
    whole = choice([Literal("0"), sequence(characters("19"), Repeat(_DIGIT))])
    integer = rules.named(sequence(optional(Literal("-")), whole), "integer")
    if shape.integer:
        return integer
    # Three digits only up to 299 unless negative, so that no number is infinite.
    small = sequence(_DIGIT, Repeat(_DIGIT, 0, 1))
    positive = sequence(optional(Literal("+")), choice([small, sequence(characters("12"), _DIGIT, _DIGIT)]))
    exponent = sequence(characters("EEee"), choice([positive, sequence("-", Repeat(_DIGIT, 1, 3))]))
    fraction = sequence(".", Repeat(_DIGIT, 1))
    return rules.named(sequence(integer, optional(fraction), optional(rules.named(exponent, "exponent"))), "number")
