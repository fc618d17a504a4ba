"""One request, from its text to its result, as a task for the engine: shortlist, propose, rate, verify."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from ..catalog import Catalog
from ..conversation import Request
from ..engine.jobs import Task
from ..errors import CallError, InputError, PromptTooLongError
from ..mentions.texts import own_words
from ..strategies import Strategy, strategy_for
from ..strategies.strategy import Options, Proposal
from ..teaching.examples import own_examples
from ..teaching.lessons import Lessons
from .rating import rate
from .result import Result
from .runtime import Runtime
from .shortlisting import shortlist
from .verifying import as_taught, verify, with_instance


@lru_cache(maxsize=32)
def _with_own(lessons: Lessons, catalog: Catalog) -> Lessons:
    return Lessons([*own, *lessons.examples]) if (own := own_examples(catalog)) else lessons


class Pipeline:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.engine, self.dialect = runtime.engine, runtime.dialect
        self.strategy = strategy_for(self.dialect, runtime.toolgen, runtime.tuning)

    @property
    def borrowed_fit(self) -> str | None:
        """The model that confidence was fitted on, where that is another one."""
        fitted_on, own = self.strategy.fit().model, self.engine.model.metadata("general.name")
        return None if self.runtime.tuning or fitted_on.lower() == own.lower() else fitted_on

    def prepare(self, catalog: Catalog, options: Options) -> None:
        """Index a catalogue now, so that no request waits for it."""
        if options.think and not self.dialect.thinking:
            raise InputError(f"{self.runtime.located.name} was not trained to think; that needs a Qwen3 model")
        if catalog:
            self.runtime.index(catalog)

    def check_size(self, request: Request) -> None:
        request.check_size()
        messages = replace(request, context="", history=request.turns).messages
        tokens = sum(len(self.engine.vocabulary.encode_plain(message.content)) for message in messages)
        if tokens >= self.engine.context_size:
            raise PromptTooLongError.of(tokens, self.engine.context_size)

    def _strategy(self, options: Options) -> Strategy:
        return self.strategy if options.uses("signatures") else strategy_for(self.dialect, native=True)

    def shortlisted(self, request: Request, catalog: Catalog, options: Options) -> Task[Proposal]:
        request, strategy = replace(request, text=own_words(request.text)), self._strategy(options)
        # A listed function takes some 40 tokens, and the list may have half of the context.
        room = max(self.engine.context_size // 80, 1)
        count = len(catalog) if len(catalog) <= min(strategy.weighs_all, room) else min(strategy.weighs_best, room)
        index = self.runtime.index(catalog, request.text)
        nearness = options.lessons.nearness(request, index) if options.lessons else None
        taught = {} if nearness is None else options.lessons.about_functions(nearness)
        proposal = Proposal(request, options, index, (yield from shortlist(request, catalog, index, count, taught)))
        proposal.nearness, proposal.signals = nearness, {f"declined_{k}": v for k, v in taught.get(None, {}).items()}
        proposal.signals["foreign"] = index is not self.runtime.index(catalog)
        return proposal

    def answer(
        self, request: Request, catalog: Catalog, options: Options, watch: Callable[[Proposal], None] | None = None
    ) -> Task[Result]:
        """`watch` is given the proposal, which shows how the result came about."""
        if not request.text.strip():
            return Result(prompt=request.text, status="blank", reason="the prompt is blank")
        if not catalog:
            if options.require_call:
                raise CallError("a call is required, and there are no functions")
            return Result(prompt=request.text, status="no_match", reason="there are no functions")
        self.check_size(request)
        options = replace(options, lessons=_with_own(options.lessons, catalog))
        calls = options.lessons.answer(request, catalog)
        if calls or (calls is not None and not options.require_call):
            return with_instance(as_taught(request, calls if options.multi else calls[:1]), catalog)
        strategy, proposal = self._strategy(options), (yield from self.shortlisted(request, catalog, options))
        if watch:
            watch(proposal)
        yield from strategy.propose(proposal)
        asked, confidence = proposal.rating or rate(strategy.fit(bool(options.lessons)), proposal)
        return with_instance(replace(verify(proposal, asked, confidence), prompt=request.text), catalog)
