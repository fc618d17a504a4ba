"""Has the model write one text under one grammar, and keeps what `--explain` shows."""

import math
from dataclasses import dataclass, field, replace

from ..catalog import Function
from ..dialects import Dialect
from ..dialects.signatures import Signatures
from ..engine.jobs import Generate, Generated, Guide, Proposal, Sampling, Task, generate
from ..errors import CallError
from ..grammar import Grammar, Walker
from ..retrieval.generative import Tool, ToolGen
from .request import Options, Request
from .steering import Dictating, Leaning, Steering, is_looping

# Beyond what the request itself could fill.
_SPARE_TOKENS = 200
_KEPT_OF_A_RUNAWAY = 80


@dataclass(frozen=True)
class Written:
    prefix: list[int]
    grammar: Grammar
    generated: Generated


@dataclass
class Trace:
    # Each function's name, ranking score, and probability after the model's judgement.
    shortlist: list[tuple[str, float, float]] = field(default_factory=list)
    written: list[Written] = field(default_factory=list)
    thought: str = ""
    # Keep every grammar and prompt, for `--explain`.
    detailed: bool = False
    prompt_tokens: int = 0
    output_tokens: int = 0
    # The most tokens that may be written in all.
    budget: int | None = None


class BudgetError(CallError):
    """The output reached the caller's limit on tokens."""


class RunawayError(CallError):
    """A value ran on or looped."""


class _Unforced:
    """Steers as `guide` does, but samples every token."""

    def __init__(self, guide: Guide) -> None:
        self._guide, self.favour = guide, guide.favour

    def propose(self, output: str) -> Proposal:
        self._guide.propose(output)
        return Proposal()


def probability(generated: Generated) -> float:
    """Of the model writing this where it had a say. The last token only closes it."""
    return math.exp(sum(pick.logprob for pick in generated.picks[1:-1]) if len(generated.picks) > 2 else 0.0)


@dataclass
class Writer:
    dialect: Dialect
    request: Request
    options: Options
    trace: Trace
    toolgen: ToolGen | None

    @property
    def form(self) -> Signatures | None:
        form = self.dialect.signatures_for_several if self.options.multi else self.dialect.signatures
        return form if self.options.uses("signatures") else None

    def practice(self, function: Function) -> Tool | None:
        return self.toolgen.practice(function) if self.toolgen else None

    def form_for(self, function: Function) -> Signatures | None:
        """A model that was tuned on a function's calls gets the prompt that it was tuned on."""
        form = self.form
        return form.without_examples if form and self.practice(function) and not self.options.multi else form

    @property
    def line(self) -> float:
        """The confidence below which there is no call."""
        if self.options.require_call:
            return 0.0
        chosen = self.options.min_confidence
        return self.dialect.profile.min_confidence if chosen is None else chosen

    def run(self, job: Generate, grammar: Grammar | None = None) -> Task[Generated]:
        trace = self.trace
        left = None if trace.budget is None else trace.budget - trace.output_tokens
        if left is not None and left <= 0:
            raise BudgetError("the call was cut off by the limit on tokens")
        generated = yield from generate(replace(job, limit=min(job.limit, left or job.limit)))
        trace.prompt_tokens = trace.prompt_tokens or len(job.prefix)
        trace.output_tokens += len(generated.tokens)
        if grammar and trace.detailed:
            trace.written.append(Written(job.prefix, grammar, generated))
        if grammar and generated.ending == "limit" and trace.output_tokens == trace.budget:
            raise BudgetError("the call was cut off by the limit on tokens")
        return generated

    def write(
        self,
        prefix: list[int],
        grammar: Grammar,
        leaning: Leaning,
        sampling: Sampling,
        keep: tuple[int, ...] = (),
        *,
        skip: int = 0,
        open_ended: bool = False,
    ) -> Task[Generated]:
        text, options = leaning.offers.text, self.options
        steering = Steering(grammar, replace(leaning, lean=options.uses("leaning")), skip)
        job = Generate(
            prefix,
            _SPARE_TOKENS + len(text.encode()) + len(steering.walker.shortest_ending()),
            grammar.text,
            steering if options.uses("forcing") else _Unforced(steering),
            sampling,
            keep,
            watch=lambda output: is_looping(output, text),
            open_ended=open_ended,
            drafts=options.uses("drafts"),
        )
        generated = yield from self.run(job, grammar)
        if generated.ending == "complete":
            return generated
        if generated.ending == "dead end":
            raise CallError("the model's vocabulary cannot spell what the schema requires")
        if not options.require_call:
            raise RunawayError("a value ran on without ending")
        walker, start = Walker(grammar), generated.text[:_KEPT_OF_A_RUNAWAY]
        walker.feed(start)
        whole = start + walker.shortest_ending()
        closed = yield from self.run(Generate(prefix, len(whole.encode()) + 2, grammar.text, Dictating(whole)), grammar)
        if closed.ending != "complete":
            raise RunawayError("a value ran on without ending, and there was no room to close it")
        return replace(closed, ending="stopped")
