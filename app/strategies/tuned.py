"""For a model that `app tune` taught whole calls. It knows its functions, so its prompt is the request alone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from ..arguments.draft import BETTER_SUPPORTED, Draft, Edit
from ..arguments.glossing import glossed
from ..arguments.options import Option
from ..arguments.whole import write_whole
from ..catalog import Function
from ..conversation import Call, Message, Request
from ..decoding.spelling import Spelling
from ..decoding.weighing import Prompt, Scales
from ..dialects import Dialect
from ..dialects.dialect import as_json
from ..engine.jobs import Task
from ..fits.fit import softmax
from ..mentions.dates import spelled
from ..mentions.mentions import Mentions
from ..mentions.texts import narrowed
from ..teaching.tuning import Tuning
from .strategy import CONTEXT_CHARACTERS, Candidate, Proposal, Strategy

_DECLINE, _PLACEHOLDER = "(none)", "Call."
_MARGIN, _FLOOR = 4.0, -14.0


class _ToTheEnd(Spelling):
    """Nothing follows the arguments."""

    ends = ("",)


def answer_text(call: Call | None) -> str:
    return f"{' '.join(call.name.split())} {as_json(call.parameters)}\n" if call else f"{_DECLINE} {{}}\n"


def tuned_prompt(dialect: Dialect, layouts: Sequence[str], request: Request) -> tuple[list[int], Mentions]:
    """The same in training and in use."""
    facts = narrowed(request.facts, request.text, CONTEXT_CHARACTERS)
    mentions = Mentions(replace(request, context=facts, history=request.turns))
    moments = (pair for layout in layouts for pair in spelled(layout, mentions.days, mentions.clocks, request.now))
    messages = glossed(mentions, [Option(text, "moment", [span]) for text, span in moments])
    # With no system message, a template would put in a long one of its own. So it is given one, which is then cut.
    if messages[0].role == "system":
        text = dialect.prompt(messages)
    else:
        text = dialect.prompt([Message("system", _PLACEHOLDER), *messages])
        text = text.partition(_PLACEHOLDER + dialect.end)[2].lstrip() or text
    return dialect.vocabulary.encode(text), mentions


class Tuned(Strategy):
    """What it was not taught goes to `untuned`, on the same weights."""

    def __init__(self, untuned: Strategy, tuning: Tuning) -> None:
        super().__init__(untuned.dialect)
        self._untuned, self._tuning = untuned, tuning
        self.fitted, self.weighs_all, self.weighs_best = untuned.fitted, untuned.weighs_all, untuned.weighs_best
        self.spelling = untuned.spelling

    @property
    def converses(self) -> bool:
        return self._untuned.converses

    def opening(
        self, function: Function, messages: Sequence[Message], earlier: Sequence[Call] = (), thought: str = ""
    ) -> Prompt:
        return self._untuned.opening(function, messages, earlier, thought)

    def practice(self, function: Function, messages: Sequence[Message], call: Call) -> tuple[list[int], str]:
        return self._untuned.practice(function, messages, call)

    def consult(self, proposal: Proposal) -> Task[None]:
        return self._untuned.consult(proposal)

    def draft_calls(self, proposal: Proposal) -> Task[None]:
        return self._untuned.draft_calls(proposal)

    def propose(self, proposal: Proposal) -> Task[None]:
        request, options, tuning = proposal.request, proposal.options, self._tuning
        several = options.multi and len((yield from self.parts(proposal))) > 1
        if several or request.progress or options.think or not tuning.knows(proposal.candidates[0].function):
            return (yield from self._untuned.propose(proposal))
        tokens, mentions = tuned_prompt(self.dialect, tuning.layouts, request)
        known = {" ".join(f.name.split()) + " {": f for f in proposal.index.functions if tuning.knows(f)}
        names = [*known, *[_DECLINE + " {"] * (tuning.declines and not options.require_call)]
        weighed = yield from Scales(self.vocabulary, names, closed=True).weigh(Prompt(tokens), _MARGIN, _FLOOR)
        shares = dict(zip(names, softmax([weighed.paths[name].logprob for name in names]), strict=True))
        asked, ranking = sum(shares[name] for name in known), {c.function.name: c for c in proposal.candidates}
        proposal.candidates = [ranking.get(f.name) or Candidate(f, 0.0, {}) for f in known.values()]
        proposal.rank([weighed.paths[name].logprob for name in known])
        best = proposal.candidates[0]
        proposal.rating = (asked, 0.0)
        if asked >= 0.5:
            draft = yield from self._write(proposal, best.function, Prompt(tokens), mentions)
            proposal.drafts.append(draft)
            sure = asked * best.probability * draft.certainty
            # A model that was never shown a request to decline cannot tell one.
            proposal.rating = (asked, math.pow(sure, tuning.caution)) if tuning.declines else None
        return None

    def _write(self, proposal: Proposal, function: Function, prompt: Prompt, mentions: Mentions) -> Task[Draft]:
        prompt = prompt.plus(self.vocabulary.encode_plain(" ".join(function.name.split())))
        writer, implied = self.writer(proposal.options, mentions), self._tuning.implied.get(function.name, ())
        draft = yield from write_whole(writer, prompt, _ToTheEnd(), function, mentions, implied)
        for name, value in list(draft.arguments.items()):
            if isinstance(value, str) and name not in implied and not mentions.places(value):
                yield from self._hold_to_request(draft, name, prompt, mentions)
        return draft

    def _hold_to_request(self, draft: Draft, name: str, prompt: Prompt, mentions: Mentions) -> Task[None]:
        """Every example copied this parameter, so a paraphrase gives way to the likeliest copy."""
        spelling, arguments = _ToTheEnd(), draft.arguments
        before = dict(takewhile(lambda pair: pair[0] != name, arguments.items()))
        prompt = prompt.plus(self.vocabulary.encode_plain(spelling.before(before) + spelling.key(name, not before)))
        copies = {spelling.of(mentions.text[slice(*places[0])])[0]: places[0] for places in mentions.phrases.values()}
        paths = (
            yield from Scales(self.vocabulary, [], copies).weigh(prompt, _MARGIN, _FLOOR, spelling.text_opening)
        ).paths
        if span := copies.get(max(paths, key=lambda text: paths[text].logprob, default="")):
            copy = mentions.text[slice(*span)]
            if not draft.function.compiled.violation(arguments | {name: copy}):
                draft.edits.append(Edit(name, arguments[name], copy, BETTER_SUPPORTED))
                arguments[name] = copy
                draft.use(name, span, mentions)
