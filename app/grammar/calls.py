"""The grammars that the rest of the project asks for."""

from collections.abc import Iterable

from ..catalog import Function
from ..catalog.spellings import ignored_keywords
from ..memory import remembered
from ..schema.shapes import Node
from .call_form import JSON_CALL, CallForm
from .grammar import Grammar
from .rules import EMPTY, Expression, Token, choice, sequence
from .ruleset import RuleSet
from .values import arguments_rule, value_rule


def _finished(rules: RuleSet, title: str, afterwards: Iterable[str] = (), ignored: Iterable[str] = ()) -> Grammar:
    rules.finish()
    return Grammar(rules.rules, rules.comments, title, tuple(afterwards), tuple(ignored))


def call_grammar(functions: Iterable[Function], form: CallForm = JSON_CALL) -> Grammar:
    """One call to any of the functions; by default `{"name": …, "arguments": {…}}`."""
    functions, rules = list(functions), RuleSet(form.notation)

    def call() -> Expression:
        branches: dict[str, Expression] = {}
        for function in functions:
            arguments = arguments_rule(rules, function.compiled.root, function.name)
            if function.compiled.members:
                rules.comments.setdefault(getattr(arguments, "name", ""), f"{function.name}: {function.description}")
            branches[form.name(function.name)] = sequence(form.after_name, arguments)
        return sequence(form.before_name, rules.trie(branches, "name"), form.after_arguments)

    rules.rule("root", "root", call, "The names form a trie, and each leads to its own arguments")
    afterwards = [f"{f.name}: {note}" for f in functions for note in f.compiled.checked_afterwards]
    ignored = [f"{f.name}: {note}" for f in functions for note in ignored_keywords(f.parameters)]
    return _finished(rules, f"One call to any of {len(functions):,} function(s)", afterwards, ignored)


@remembered
def value_grammar(node: Node) -> Grammar:
    """One JSON value."""
    rules = RuleSet()
    rules.rule("root", "root", lambda: value_rule(rules, node))
    return _finished(rules, "One JSON value")


def choice_grammar(words: Iterable[str]) -> Grammar:
    """Exactly one of the words. None may be the start of another."""
    rules = RuleSet()
    rules.rule("root", "root", lambda: rules.trie(dict.fromkeys(words, EMPTY), "word"))
    return _finished(rules, "One of a list of words")


def token_grammar(identifiers: Iterable[tuple[int, ...]]) -> Grammar:
    """Exactly one of ToolGen's identifiers, by token. `choice` makes them a trie."""
    rules = RuleSet()
    rules.rule("root", "root", lambda: choice(sequence(*map(Token, tokens)) for tokens in identifiers))
    return _finished(rules, "One tool's identifier")
