"""For a model in its own chat format. Where the ranking is close it names a function; then it fills that one alone."""

import math
from collections.abc import Sequence
from os.path import commonprefix

from ..arguments.draft import Draft
from ..arguments.options import Option, Parameter
from ..catalog import Function
from ..conversation import Call, Message
from ..decoding.weighing import Prompt, Scales, odds
from ..engine.jobs import Generate, Score, Task, generate, score
from ..fits.fit import squashed
from ..mentions import english
from . import overruling
from .strategy import MOST_CALLS, Proposal, Strategy

_THINKING_TOKENS, _THOUGHT_ABOUT = 512, 5
_LONGEST_DESCRIPTION = 240
# With this lead in the ranking, the model is not asked which function.
_CLEAR_LEAD = 0.15
_MARGIN, _FLOOR = 5.0, -14.0
# The log-odds at which another call is taken. And at which one with new values is: in a whole request, and in a part.
_MORE, _MAYBE_MORE, _MAYBE_MORE_IN_A_PART = -1.0, -9.0, -5.0
# Small models seldom decline in words, but they will name a function that stands for doing so.
_REPLY = Function(name="reply_in_words", description="For small talk, or any request that no other function is for.")


class _Brief(Function):
    def as_openai_tool(self) -> dict[str, object]:
        summary = {"name": self.name, "description": self.description[:_LONGEST_DESCRIPTION]}
        return {"type": "function", "function": summary}


def _takes_new_words(draft: Draft, earlier: Sequence[Draft]) -> bool:
    """Whether it has new values, each from words that no earlier call took."""
    new = draft.new_beside(earlier)
    return bool(new) and all(draft.has_own_words(name, earlier) for name in new)


class Native(Strategy):
    fitted = "granite"

    @property
    def converses(self) -> bool:
        return self.dialect.converses and not self.toolgen

    def _prompt(self, functions: Sequence[Function], messages: Sequence[Message], thought: str, written: str) -> Prompt:
        text = self.dialect.prompt(messages, functions, bool(thought))
        tokens = self.vocabulary.encode(text + thought + written)
        return Prompt(tokens, (min(self.dialect.shared_start(text, functions), len(tokens) - 1),))

    def _calls(self, calls: Sequence[Call]) -> str:
        return self.dialect.opening + "".join(self.dialect.written(call) + self.dialect.between for call in calls)

    def opening(
        self, function: Function, messages: Sequence[Message], earlier: Sequence[Call] = (), thought: str = ""
    ) -> Prompt:
        start = self._calls(earlier) + self.dialect.form.head(self.dialect.defused(function.name)).rstrip(" ")
        return self._prompt([function], messages, thought, start)

    def practice(self, function: Function, messages: Sequence[Message], call: Call) -> tuple[list[int], str]:
        return self._prompt([function], messages, "", self.dialect.opening).tokens, self.dialect.form.write(call)

    def willingness(self, function: Function, messages: Sequence[Message], thought: str) -> Task[float]:
        before, after = self._prompt([function], messages, thought, ""), self.opening(function, messages, (), thought)
        shared = len(commonprefix([before.tokens, after.tokens]))
        (begun,) = yield from score([Score(after.tokens[:shared], after.tokens[shared : shared + 1], keep=after.keep)])
        logprob = min(begun.logprobs[0], -1e-4)
        return logprob - math.log(-math.expm1(logprob))

    def untaught_scores(self, parameter: Parameter, /, options: list[Option]) -> list[float]:
        scored = zip(super().untaught_scores(parameter, options), options, strict=True)
        return [-math.inf if overruling.is_complete(o) or overruling.is_guess(o) else fitted for fitted, o in scored]

    def _listing(self, proposal: Proposal, written: str) -> Prompt:
        # By name, so that neither the file's order nor the ranking's decides, and requests share a prefix.
        functions = {c.function.name: c.function for c in sorted(proposal.candidates, key=lambda c: c.function.name)}
        functions.setdefault(_REPLY.name, _REPLY)
        listed = [_Brief(name=name, description=function.description) for name, function in functions.items()]
        request = proposal.request
        messages = [*request.turns, Message("user", request.text), *request.progress]
        return self._prompt(listed, messages, proposal.thought, written)

    def _names(self, proposal: Proposal) -> Task[dict[str, float]]:
        form = self.dialect.form
        # The prompt stops short of a mark that may be part of the name's first token.
        before = form.before_name.rstrip(" =")
        # A bare name may be the start of another, so it is weighed with the mark after it.
        lead, mark = form.before_name[len(before) :], (form.after_name + form.notation.arguments.opening)[:1]
        functions = (*(candidate.function for candidate in proposal.candidates), _REPLY)
        names = {lead + form.name(f.name) + mark * form.bare_name: f.name for f in functions}
        prompt, scales = (
            self._listing(proposal, self._calls(()) + before),
            Scales(self.vocabulary, list(names), closed=True),
        )
        weighed = yield from scales.weigh(prompt, _MARGIN, _FLOOR, "" if form.bare_name else lead + '"')
        return {name: weighed.paths[text].logprob for text, name in names.items()}

    def consult(self, proposal: Proposal) -> Task[None]:
        if proposal.options.think:
            yield from self._think(proposal)
        best, *others = proposal.candidates
        in_doubt = proposal.request.progress or best.signals.get("particle_opposed")
        if not others or (best.score - others[0].score > _CLEAR_LEAD and not in_doubt):
            best.signals["clear_lead"] = 1.0
            return
        logprobs = yield from self._names(proposal)
        likeliest = max(logprobs[candidate.function.name] for candidate in proposal.candidates)
        for candidate in proposal.candidates:
            logprob = logprobs[candidate.function.name]
            candidate.signals |= {"likely": squashed(logprob - likeliest), "probability": math.exp(logprob)}

    def _think(self, proposal: Proposal) -> Task[None]:
        assert self.dialect.thinking
        opening, closing = self.dialect.thinking
        functions, end = [candidate.function for candidate in proposal.candidates[:_THOUGHT_ABOUT]], closing.strip()
        prompt = self._prompt(functions, proposal.request.messages, opening, "")
        job = Generate(prompt.tokens, _THINKING_TOKENS, sampling=proposal.options.sampling, keep=prompt.keep)
        job.special, job.watch = frozenset(self.vocabulary.encode(end)[-1:]), lambda text: end in text
        thought = (yield from generate(job)).text.partition(end)[0].strip()
        proposal.thought = opening + self.dialect.defused(thought) + closing

    def draft_calls(self, proposal: Proposal) -> Task[None]:
        options, best = proposal.options, proposal.candidates[0].function
        made, parts = {call.name for call in proposal.request.calls_made}, (yield from self.parts(proposal))
        if not self.dialect.converses:  # never trained to call, it prefers words whatever it is asked
            proposal.signals["willing"] = math.nan
        if options.multi and not made:
            yield from self.draft_parts(proposal, parts) if len(parts) > 1 else self._draft_series(proposal, best)
            return
        # Unreminded, a small model stops after one result.
        pending = [function for function, _ in parts if function.name not in made] if made else []
        first = yield from self.fill(proposal, next(iter(pending), best))
        if made and not (pending or options.require_call) and first.willingness < 0:
            return  # it has the results that it wanted
        proposal.drafts.append(first)
        if not (made or first.missing):
            other = next((function for function, _ in parts if function.name != best.name), None)
            proposal.left_out = other or (best if (yield from self._another(proposal, [first], 0.0)) else None)

    def repeated(self, proposal: Proposal, function: Function) -> Task[list[Draft]]:
        first = yield from self.fill(proposal, function)
        return (yield from self._with_more(proposal, first, _MAYBE_MORE_IN_A_PART))

    def _draft_series(self, proposal: Proposal, function: Function) -> Task[None]:
        """A weighed first call may take the values of a later one, so the model's own series is tried as well."""
        first = yield from self.fill(proposal, function)
        proposal.drafts = yield from self._with_more(proposal, first, _MAYBE_MORE)
        if self.converses and english.SEVERAL.search(proposal.request.text):
            own = yield from self.fill(proposal, function, whole=True)
            series = [] if own.call == first.call else (yield from self._with_more(proposal, own, _MAYBE_MORE))
            proposal.drafts = max(proposal.drafts, series, key=len)

    def _with_more(self, proposal: Proposal, first: Draft, least: float) -> Task[list[Draft]]:
        drafts = [first]
        while len(drafts) < MOST_CALLS and not first.missing:
            if not (draft := (yield from self._another(proposal, drafts, least))):
                break
            drafts.append(draft)
        return drafts

    def _another(self, proposal: Proposal, drafts: list[Draft], least: float) -> Task[Draft | None]:
        """One more call of the same function, if the model's log-odds of making one are over `least`."""
        last, calls = drafts[-1], [draft.call for draft in drafts]
        if not english.SEVERAL.search(proposal.request.text):
            return None
        if (more := (yield from self._goes_on([last.shown or last.function], last.messages, proposal, calls))) <= least:
            return None
        # The fit knows first calls. A model that was trained to make several follows its own pattern better.
        draft = yield from self.fill(proposal, last.function, drafts, whole=self.converses)
        if draft.missing and more > _MORE and self.converses:  # only weighing accepts a value that is implied
            draft = yield from self.fill(proposal, last.function, drafts)
        is_called_for = more > _MORE or _takes_new_words(draft, drafts)
        return draft if is_called_for and not draft.missing and draft.call not in calls else None

    def _goes_on(
        self, functions: Sequence[Function], messages: Sequence[Message], proposal: Proposal, calls: Sequence[Call]
    ) -> Task[float]:
        dialect, written = self.dialect, self._calls(calls)
        endings = (
            written + dialect.form.head(functions[0].name),
            written.removesuffix(dialect.between) + dialect.ending,
        )
        more, done = (self._prompt(functions, messages, proposal.thought, ending) for ending in endings)
        return (yield from odds(more.tokens, done.tokens, more.keep))
