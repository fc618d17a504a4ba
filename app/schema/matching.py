"""Whether a text matches a schema's pattern, in a time that the pattern cannot blow up."""

from contextlib import suppress
from typing import Any

import regex

from ..memory import remembered
from .automaton import TooComplexError
from .ecma import compiled_by, to_python
from .patterns import translate

_QUICK_SECONDS, _LAST_SECONDS = 0.01, 0.2


@remembered
def _compiled(pattern: str) -> Any:
    return compiled_by(regex, to_python(pattern))


def matches(pattern: str, text: str) -> bool:
    """Where backtracking runs on, the automaton decides. Where there is no exact one, that counts as no match."""
    for seconds in (_QUICK_SECONDS, _LAST_SECONDS):
        with suppress(TimeoutError, regex.error):
            return _compiled(pattern).search(text, timeout=seconds) is not None
        with suppress(TooComplexError):
            automaton, exact = translate(pattern)
            if not (accepted := automaton.accepts(text)) or exact:
                return accepted
    return False
