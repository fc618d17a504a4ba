"""Schema → typed rules → Jinja → GBNF text. Pure: no model is involved."""

from .calls import argument_grammar, call_grammar, choice_grammar, noted_grammar, token_grammar, value_grammar
from .grammar import Grammar
from .walker import Walker

__all__ = [
    "Grammar",
    "Walker",
    "argument_grammar",
    "call_grammar",
    "choice_grammar",
    "noted_grammar",
    "token_grammar",
    "value_grammar",
]
