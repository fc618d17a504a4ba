"""Insists on one valid value under a grammar. What a grammar cannot say is checked, and met by a few more tries."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ..dialects.prompts import Prompt
from ..engine.jobs import Generate, Generated, Sampling, Task, generate
from ..errors import CallError
from ..grammar import Grammar, Walker
from ..mentions.mentions import leaves
from ..schema.schema import Violation
from .copying import Copying, Dictating, escaped, is_looping

# Beyond what the source itself could fill.
_SPARE_TOKENS = 200
_KEPT_OF_A_RUNAWAY = 80
_ATTEMPTS = 6
_TEMPERATURE = 0.8


@dataclass(frozen=True)
class Written:
    generated: Generated
    value: Any
    # It ran on, and was closed by force.
    cut: bool = False


@dataclass(frozen=True)
class Writer:
    # The text that values may be copied from.
    source: str
    sampling: Sampling = field(default_factory=Sampling)
    # What the output must begin with.
    start: str = ""
    limit: int | None = None
    what: str = "arguments"

    def write(
        self, prompt: Prompt, grammar: Grammar, read: Callable[[str], Any], check: Callable[[Any], Violation | None]
    ) -> Task[Written]:
        """A value that runs on is closed, and one that stays invalid is an error."""
        sampling, distinct, violation = self.sampling, False, None
        rejected: set[bytes] = set()
        for number in range(1, _ATTEMPTS + 1):
            guide = Copying(grammar, self.source, rejected, distinct, self.start)
            shortest = guide.walker.after(self.start).shortest_ending()
            limit = self.limit or _SPARE_TOKENS + len((self.source + self.start + shortest).encode())
            job = Generate(prompt.tokens, limit, grammar.text, guide, sampling, prompt.keep, open_ended=not self.start)
            job.watch = lambda output: is_looping(output, self.source)
            generated = yield from generate(job)
            if cut := generated.ending != "complete":
                generated = yield from _closed(job, grammar, generated, len(self.start) + _KEPT_OF_A_RUNAWAY)
            try:
                value = read(generated.text)
                violation = check(value)
            except (ValueError, RecursionError):
                violation = Violation((), "a value is too long or too deep")
            if not violation:
                return Written(generated, value, cut)
            distinct |= violation.keyword == "uniqueItems"
            # In a long list or a large object, no one literal is to blame.
            if len(blamed := leaves(violation.value)) == 1:
                literal = (escaped(blamed[0]) if isinstance(blamed[0], str) else json.dumps(blamed[0])).encode()
                rejected |= {literal, literal.removesuffix(b".0")}
            sampling = Sampling(_TEMPERATURE + (number - 1) / 4, seed=number)
        raise CallError(f"no valid {self.what} in {_ATTEMPTS} attempts; {violation}")


def _closed(job: Generate, grammar: Grammar, runaway: Generated, kept: int) -> Task[Generated]:
    if runaway.ending == "dead end":
        raise CallError("the model's vocabulary cannot spell what the schema requires")
    walker, start = Walker(grammar), runaway.text[:kept]
    walker.feed(start)
    whole = start + walker.shortest_ending()
    closed = yield from generate(Generate(job.prefix, len(whole.encode()) + 2, grammar.text, Dictating(whole)))
    if closed.ending != "complete":
        raise CallError("a value ran on without ending, and there was no room to close it")
    return replace(closed, picks=runaway.picks)
