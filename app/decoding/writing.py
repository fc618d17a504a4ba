"""Has the model write one value under a grammar. What a grammar cannot say is checked, and met by a few more tries."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ..engine.jobs import Generate, Generated, Sampling, Task, generate
from ..errors import CallError
from ..grammar import Grammar, Walker
from ..mentions.mentions import leaves
from ..schema.schema import Violation
from .copying import Copying, Dictating, escaped, is_looping
from .weighing import Prompt

# Beyond what the source itself could fill.
_SPARE_TOKENS = 200
_KEPT_OF_A_RUNAWAY = 80
_ATTEMPTS = 6
_TEMPERATURE = 0.8


@dataclass(frozen=True)
class Written:
    prompt: Prompt
    grammar: Grammar
    generated: Generated
    value: Any
    # It ran on, and was closed by force.
    cut: bool = False

    @property
    def logprob(self) -> float:
        return sum(pick.logprob for pick in self.generated.picks)


@dataclass(frozen=True)
class Writer:
    # The text that values may be copied from.
    source: str
    sampling: Sampling = field(default_factory=Sampling)
    # A value that runs on is closed, and one that stays invalid is an error. Otherwise neither is written.
    insist: bool = False
    drafts: bool = True
    forcing: bool = True
    # The grammar's texts may be the start of each other.
    open_ended: bool = False
    limit: int | None = None
    what: str = "arguments"

    def write(
        self,
        prompt: Prompt,
        grammar: Grammar,
        read: Callable[[str], Any],
        check: Callable[[Any], Violation | None],
        floor: float | None = None,
    ) -> Task[Written | None]:
        """With `floor`, the value is given up once its log-probability is under that."""
        sampling, distinct, violation = self.sampling, False, None
        rejected: set[bytes] = set()
        for number in range(1, _ATTEMPTS + 1):
            guide = Copying(grammar, self.source, rejected, distinct)
            limit = self.limit or _SPARE_TOKENS + len(self.source.encode()) + len(guide.walker.shortest_ending())
            job = Generate(prompt.tokens, limit, grammar.text, guide if self.forcing else Dictating(), sampling)
            job.keep, job.floor, job.drafts, job.open_ended = prompt.keep, floor, self.drafts, self.open_ended
            job.watch = lambda output: is_looping(output, self.source)
            generated = yield from generate(job)
            if cut := generated.ending != "complete":
                if floor is not None or not self.insist:
                    return None
                generated = yield from _closed(job, grammar, generated)
            try:
                value = read(generated.text)
                violation = check(value)
            except (ValueError, RecursionError):
                violation = Violation((), "a value is too long or too deep")
            if not violation:
                return Written(prompt, grammar, generated, value, cut)
            if floor is not None:
                return None
            distinct |= violation.keyword == "uniqueItems"
            # In a long list or a large object, no one literal is to blame.
            if len(blamed := leaves(violation.value)) == 1:
                literal = (escaped(blamed[0]) if isinstance(blamed[0], str) else json.dumps(blamed[0])).encode()
                rejected |= {literal, literal.removesuffix(b".0")}
            sampling = Sampling(_TEMPERATURE + (number - 1) / 4, seed=number)
        if self.insist:
            raise CallError(f"no valid {self.what} in {_ATTEMPTS} attempts; {violation}")
        return None


def _closed(job: Generate, grammar: Grammar, runaway: Generated) -> Task[Generated]:
    if runaway.ending == "dead end":
        raise CallError("the model's vocabulary cannot spell what the schema requires")
    walker, start = Walker(grammar), runaway.text[:_KEPT_OF_A_RUNAWAY]
    walker.feed(start)
    whole = start + walker.shortest_ending()
    closed = yield from generate(Generate(job.prefix, len(whole.encode()) + 2, grammar.text, Dictating(whole)))
    if closed.ending != "complete":
        raise CallError("a value ran on without ending, and there was no room to close it")
    return replace(closed, picks=runaway.picks)
