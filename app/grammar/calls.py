"""The grammars that the rest of the project asks for."""

from collections.abc import Iterable
from functools import lru_cache

from ..catalog import Function
from ..catalog.spellings import ignored_keywords
from ..schema.shapes import Node
from .grammar import Grammar
from .rules import EMPTY, Expression, Literal, choice, sequence
from .ruleset import RuleSet
from .scalars import spelled
from .values import value_rule


def _finished(rules: RuleSet, title: str, afterwards: Iterable[str] = (), ignored: Iterable[str] = ()) -> Grammar:
    rules.finish()
    return Grammar(rules.rules, rules.comments, title, tuple(afterwards), tuple(ignored))


def call_grammar(functions: Iterable[Function], opening: str = "", closing: str = "") -> Grammar:
    """One call, `{"name": …, "arguments": {…}}`, to any of the functions."""
    functions, rules = list(functions), RuleSet()

    def call() -> Expression:
        branches: dict[str, Expression] = {}
        for function in functions:
            arguments = value_rule(rules, function.compiled.root, function.name)
            if function.compiled.members:
                rules.comments.setdefault(getattr(arguments, "name", ""), f"{function.name}: {function.description}")
            branches[spelled(function.name)] = sequence(', "arguments": ', arguments)
        return sequence(opening, '{"name": ', rules.trie(branches, "name"), "}", closing)

    rules.rule("root", "root", call, "The names form a trie, and each leads to its own arguments")
    afterwards = [f"{f.name}: {note}" for f in functions for note in f.compiled.checked_afterwards]
    ignored = [f"{f.name}: {note}" for f in functions for note in ignored_keywords(f.parameters)]
    return _finished(rules, f"One call to any of {len(functions):,} function(s)", afterwards, ignored)


@lru_cache(maxsize=1024)
def value_grammar(node: Node, opening: str = "", closings: tuple[str, ...] = ("",), absent: str = "") -> Grammar:
    """One value, or the word `absent` in its place, and then one of `closings`."""
    rules = RuleSet()

    def root() -> Expression:
        value = choice([value_rule(rules, node), *([Literal(absent)] if absent else [])])
        return sequence(opening, value, choice(map(Literal, closings)))

    rules.rule("root", "root", root)
    return _finished(rules, "One value")


def choice_grammar(words: Iterable[str]) -> Grammar:
    """Exactly one of the words. None may be the start of another."""
    rules = RuleSet()
    rules.rule("root", "root", lambda: rules.trie(dict.fromkeys(words, EMPTY), "word"))
    return _finished(rules, "One of a list of words")
