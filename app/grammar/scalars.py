"""Rules for strings and numbers, spelled as `json.dumps(…, ensure_ascii=False)` spells them."""

import json
from typing import Any

from ..schema.automaton import EVERYTHING, Automaton, Ranges, complement, overlap
from ..schema.shapes import Number, Text
from .rules import EMPTY, Characters, Expression, Literal, Repeat, characters, choice, optional, sequence
from .ruleset import RuleSet

_ESCAPED: Ranges = ((0, 31), (34, 34), (92, 92))
# Positive ranges: a negated class would let invalid UTF-8 through.
_PLAIN = complement(_ESCAPED)
_DIGIT = characters("09")
_HEX = characters("09AFaf")


def spelled(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _any_character(rules: RuleSet) -> Expression:
    def body() -> Expression:
        not_surrogate = [sequence(characters("09ACEFacef"), _HEX), sequence(characters("DDdd"), characters("07"))]
        escape = choice([characters('""//\\\\bbffnnrrtt'), sequence("u", choice(not_surrogate), _HEX, _HEX)])
        return choice([Characters(_PLAIN), sequence("\\", escape)])

    return rules.rule("char", "char", body, "One character of a JSON string")


def _character(rules: RuleSet, ranges: Ranges) -> Expression:
    if ranges == EVERYTHING:
        return _any_character(rules)
    plain = overlap(ranges, _PLAIN)
    options: list[Expression] = [Characters(plain)] if plain else []
    if len(plain) == 1 and plain[0][0] == plain[0][1]:
        options = [Literal(chr(plain[0][0]))]
    if escapes := [spelled(chr(point))[1:-1] for a, b in overlap(ranges, _ESCAPED) for point in range(a, b + 1)]:
        return rules.rule(ranges, "class", lambda: choice([*options, rules.trie(dict.fromkeys(escapes, EMPTY), "esc")]))
    return options[0] if len(plain) < 8 else rules.named(options[0], "class")


def _automaton(rules: RuleSet, automaton: Automaton, hint: str, comment: str) -> Expression:
    """A rule for each state; none is left-recursive, since each reads a character first."""

    def state(number: int) -> Expression:
        def body() -> Expression:
            steps = [sequence(_character(rules, ranges), state(target)) for ranges, target in automaton.edges[number]]
            return choice(steps + [EMPTY] * (number in automaton.accepting))

        if not automaton.edges[number]:
            return EMPTY
        return rules.rule((id(automaton), number), hint, body, "" if number else comment)

    return state(0)


def text_rule(rules: RuleSet, shape: Text, hint: str) -> Expression:
    if shape.automaton:
        return sequence('"', _automaton(rules, shape.automaton, f"{hint}-text", shape.note), '"')
    text = sequence('"', rules.repeat(_any_character(rules), shape.shortest, shape.longest, "char"), '"')
    return rules.named(text, "string" if shape == Text() else f"{hint}-string")


def number_rule(rules: RuleSet, shape: Number, hint: str) -> Expression:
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
