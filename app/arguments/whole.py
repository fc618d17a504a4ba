"""Has the model write all of a function's arguments at once."""

import math
from collections.abc import Container
from dataclasses import replace
from functools import partial

from ..catalog import Function
from ..decoding.spelling import Spelling
from ..decoding.weighing import Prompt
from ..decoding.writing import Writer
from ..engine.jobs import Task
from ..mentions.mentions import Mentions
from .draft import NOT_GIVEN, Draft, Edit
from .evidence import support


def write_whole(
    writer: Writer,
    prompt: Prompt,
    spelling: Spelling,
    function: Function,
    mentions: Mentions,
    trusted: Container[str] | None,
) -> Task[Draft]:
    """A value that the conversation has nothing of is dropped, unless its parameter is `trusted`. None trusts all."""
    draft, schema = Draft(function, prompt=prompt), function.compiled
    grammar, read = spelling.grammar_of_all(schema), partial(spelling.read_all, schema=schema)
    written = yield from writer.write(prompt, grammar, read, schema.violation)
    if not written:
        return replace(draft, missing=[member.name for member in schema.members if member.required] or ["arguments"])
    draft.written, draft.arguments, draft.certainty = (
        [written],
        schema.conform(written.value),
        math.exp(written.logprob),
    )
    for name, value in list(draft.arguments.items()):
        if places := mentions.places(value):
            draft.use(name, places[0], mentions)
        elif (
            trusted is not None and name not in trusted and not isinstance(value, bool) and not support(value, mentions)
        ):
            rest = {key: other for key, other in draft.arguments.items() if key != name}
            needed = bool(schema.violation(rest)) and (
                not draft.missing or any(m.name == name and m.required for m in schema.members)
            )
            if not (needed and writer.insist):
                draft.edits.append(Edit(name, value, None, NOT_GIVEN))
                draft.arguments, draft.missing = rest, draft.missing + [name] * needed
    return draft
