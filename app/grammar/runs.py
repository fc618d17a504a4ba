"""Rules for any run of a conversation's words: one for each word, which may go on to the next."""

from dataclasses import dataclass

from ..candidates import Word
from ..schema.shapes import Text
from .rules import Expression, Literal, Reference, choice, optional, sequence
from .ruleset import RuleSet

SOURCE_NAMES = {
    "request": "the request",
    "user": "an earlier request",
    "assistant": "an earlier reply",
    "call": "an earlier call",
    "tool": "a function's result",
    "context": "the context",
}


@dataclass(frozen=True, eq=False)
class Run(Text):
    words: tuple[Word, ...] = ()

    __eq__ = object.__eq__
    __hash__ = object.__hash__


def run_rule(rules: RuleSet, run: Run, quote: str) -> Expression:
    """With no `quote`, nothing is escaped."""
    words = run.words

    def spelled(text: str) -> str:
        return rules.notation.escaped(text, quote) if quote else text

    def word_rule(index: int) -> Reference:
        word = words[index]

        def body() -> Expression:
            if word.gap is None:
                return Literal(spelled(word.text))
            return sequence(spelled(word.text), optional(sequence(spelled(word.gap), word_rule(index + 1))))

        is_first = not index or words[index - 1].source != word.source
        comment = f"The words of {SOURCE_NAMES[word.source]}" if is_first else ""
        return rules.rule((run, quote, index), f"word-{word.text}", body, comment)

    def any_start() -> Expression:
        named = [word_rule(index) for index in range(len(words))]
        return choice(rule for rule, word in zip(named, words, strict=True) if word.may_begin)

    return rules.rule((run, quote), "words", any_start, "A run of words starts at any word, and may go on to the next")
