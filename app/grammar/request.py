"""The grammar of one request: a call whose values are its candidates, or a decline."""

from collections.abc import Mapping, Sequence

from ..candidates import Candidates
from ..catalog import Function
from ..conversation import Call
from ..schema.shapes import Node
from .call_form import JSON_CALL, CallForm
from .grammar import Grammar
from .narrowing import Narrowing
from .rules import Expression, Literal, choice, sequence
from .ruleset import RuleSet
from .runs import Run
from .values import arguments_rule

# llama.cpp keeps a stack for each word that a text may start at.
_MOST_WORDS = 1500


def request_grammar(
    functions: Sequence[Function],
    candidates: Candidates,
    form: CallForm = JSON_CALL,
    decline: str | None = None,
    free: Mapping[str, Sequence[str]] | None = None,
) -> Grammar:
    """`decline` is the name that stands for making no call. With none, a call is required, and no value may lack.

    `free` names, for a function, more parameters whose values the model may make up. If a call is required, all may be.
    """
    rules, words = RuleSet(form.notation), candidates.words
    run = Run(words=words) if len(words) <= _MOST_WORDS and any(word.may_begin for word in words) else None
    copied: dict[str, Node] = {}
    composed: dict[str, Node] = {}
    for function in functions:
        narrowing, root = Narrowing(candidates, run, may_lack=bool(decline)), function.compiled.root
        copied[function.name] = narrowing.arguments(root)
        if not decline:
            composed[function.name] = root
        elif narrowing.met_composed or (free or {}).get(function.name):
            composing = Narrowing(candidates, run, composing=True, free=(free or {}).get(function.name, ()))
            composed[function.name] = composing.arguments(root)

    def calls(schemas: Mapping[str, Node], suffix: str) -> Expression:
        branches: dict[str, Expression] = {}
        for function in (function for function in functions if function.name in schemas):
            arguments = arguments_rule(rules, schemas[function.name], function.name + suffix)
            rules.comments.setdefault(getattr(arguments, "name", ""), f"{function.name}: {function.description}")
            branches[form.name(function.name)] = sequence(form.after_name, arguments)
        return sequence(form.before_name, rules.trie(branches, "name"), form.after_arguments)

    def root_rule() -> Expression:
        kinds = [rules.rule("call", "call", lambda: calls(copied, ""), "A call whose values are all candidates")]
        if composed:
            comment = "A call with a value of the model's own making, such as a pattern, a code or a message"
            kinds.append(rules.rule("composed", "composed-call", lambda: calls(composed, "-composed"), comment))
        if decline:
            text = Literal(form.write(Call(decline, {})))
            kinds.append(rules.rule("decline", "decline", lambda: text, "No function fits"))
        return choice(kinds)

    rules.rule("root", "root", root_rule, f"The request: {candidates.request.text}")
    rules.finish()
    afterwards = tuple(f"{f.name}: {note}" for f in functions for note in f.compiled.checked_afterwards)
    return Grammar(rules.rules, rules.comments, "The answer to one request", afterwards)
