"""Schema → typed rules → Jinja → GBNF text. Pure: no model is involved."""

from .calls import call_grammar, choice_grammar, token_grammar, value_grammar
from .grammar import Grammar
from .request import request_grammar
from .walker import Walker

__all__ = [
    "Grammar",
    "Walker",
    "call_grammar",
    "choice_grammar",
    "request_grammar",
    "token_grammar",
    "value_grammar",
]
