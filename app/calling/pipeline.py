"""One request, from its text to its result, as a task for the engine: shortlist, propose, rate, verify."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from ..catalog import Catalog
from ..conversation import Request
from ..engine.jobs import Task
from ..errors import CallError, InputError, PromptTooLongError
from ..mentions.texts import own_words
from ..strategies import Strategy, strategy_for
from ..strategies.strategy import Options, Proposal
from ..teaching.examples import own_examples
from ..teaching.lessons import Lessons
from .rating import leans_on_examples, rate
from .result import Result
from .resuming import resumed
from .runtime import Runtime
from .shortlisting import shortlist
from .splitting import Rated, apart, as_one
from .verifying import as_taught, verify, with_instance

Watch = Callable[[Proposal], None]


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

    def prepare(self, catalog: Catalog, options: Options, texts: Sequence[str] = (), requests: int = 1) -> None:
        """Index a catalogue for these texts now, since inside a task it would hold up every other."""
        if options.think and not self.dialect.thinking:
            raise InputError(f"{self.runtime.located.name} was not trained to think; that needs a Qwen3 model")
        for index in {self.runtime.index(catalog, text) for text in ("", *texts)} if catalog else ():
            index.expect(requests)
            if options.lessons and index.embedder:
                options.lessons.vectors(index.embedder)

    def check_size(self, request: Request) -> None:
        request.check_size()
        messages = replace(request, context="", history=request.turns).messages
        tokens = sum(len(self.engine.vocabulary.encode_plain(message.whole_text)) for message in messages)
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
        return proposal

    def answer(self, request: Request, catalog: Catalog, options: Options, watch: Watch | None = None) -> Task[Result]:
        """`watch` is given each proposal; the last shows how the result came about."""
        if not request.text.strip():
            return Result(prompt=request.text, status="blank", reason="the prompt is blank")
        if not catalog:
            if options.require_call:
                raise CallError("a call is required, and there are no functions")
            return Result(prompt=request.text, status="no_match", reason="there are no functions")
        self.check_size(request)
        options = replace(options, lessons=_with_own(options.lessons, catalog))
        _, result = yield from resumed(partial(self._decide, options=options, watch=watch), request, catalog)
        return with_instance(replace(result, prompt=request.text), catalog)

    def _decide(self, request: Request, catalog: Catalog, options: Options, watch: Watch | None) -> Task[Result]:
        calls = options.lessons.answer(request, catalog)
        if calls or (calls is not None and not options.require_call):
            return as_taught(request, calls if options.multi else calls[:1])
        decide = partial(self._rated, catalog)
        first = yield from decide(request, options, watch)
        final = yield from as_one(first, decide)
        if watch and final is not first:
            watch(final.proposal)
        return verify(*final)

    def _rated(self, catalog: Catalog, request: Request, options: Options, watch: Watch | None = None) -> Task[Rated]:
        strategy, started = self._strategy(options), time.perf_counter()
        proposal = yield from self.shortlisted(request, catalog, options)
        proposal.seconds["ranking"] = time.perf_counter() - started
        if watch:
            watch(proposal)
        if not (rated := (yield from apart(proposal, partial(self._rated, catalog)))):
            yield from strategy.propose(proposal)
            rated = Rated(proposal, *(proposal.rating or rate(strategy.fit(leans_on_examples(proposal)), proposal)))
        proposal.seconds["values"] = time.perf_counter() - started - sum(proposal.seconds.values())
        return rated
