"""A small model asked to pick from a list picks by position, so it is never shown one.

Each close candidate is judged by how likely the model finds the request after reading that one definition.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ...arguments.draft import Draft
from ...arguments.options import Option, Parameter
from ...catalog import Function
from ...conversation import Call, Message
from ...decoding.weighing import Prompt
from ...engine.jobs import Score, Task, score
from ...fits.fit import squashed
from ..strategy import MOST_CALLS, Proposal, Strategy
from .rules import is_called_for, with_rules
from .signatures import PythonSpelling, definition, identifier, transcript

_JUDGED, _CLOSE, _JUDGED_CHARACTERS = 3, 0.12, 300
_ANYTHING = Function(name="handle", description="Handle any request.")
# How likely the model must find another call of the same function.
_EAGER = 0.06


@lru_cache
def _examples(multi: bool) -> str:
    names = ["examples.txt", *["several.txt"] * multi]
    return "".join((Path(__file__).parent / "templates" / name).read_text(encoding="utf-8") + "\n" for name in names)


class Staged(Strategy):
    fitted, own_spelling = "smollm2", PythonSpelling()
    weighs_all = weighs_best = 5

    def _prompt(self, function: Function, text: str, examples: str) -> Prompt:
        """Its parts are tokenised apart, so that each start can be cached."""
        first, second, third = map(self.vocabulary.encode_plain, (examples, definition(function), text))
        return Prompt(first + second + third, (len(first), len(first + second)))

    def opening(
        self, function: Function, messages: Sequence[Message], earlier: Sequence[Call] = (), thought: str = ""
    ) -> Prompt:
        # A model that was tuned on a function's calls gets the prompt that it was tuned on.
        examples = "" if self.toolgen and self.toolgen.practice(function) else _examples(bool(earlier))
        text = transcript([*messages, Message("assistant", calls=tuple(earlier))])
        return self._prompt(function, f"{text}\n{identifier(function.name)}", examples)

    def practice(self, function: Function, messages: Sequence[Message], call: Call) -> tuple[list[int], str]:
        arguments = {member.name: call.parameters.get(member.name) for member in function.compiled.members}
        answer = transcript([Message("assistant", calls=(Call(call.name, arguments),))])
        return self._prompt(function, transcript(messages) + "\n", "").tokens, answer + "\n"

    def consult(self, proposal: Proposal) -> Task[None]:
        request, best = proposal.request, proposal.candidates[0]
        close = [c for c in proposal.candidates if c.score > best.score - _CLOSE][:_JUDGED]
        text = request.text
        if len(text) > _JUDGED_CHARACTERS:
            text = proposal.index.closest_sentence(text, best.function)[:_JUDGED_CHARACTERS]
        lead, tokens = transcript([*request.turns, Message("user")])[:-1], self.vocabulary.encode_plain(f" {text}\n")
        prompts = [self._prompt(f, lead, _examples(False)) for f in (*(c.function for c in close), _ANYTHING)]
        scored = yield from score([Score(prompt.tokens, tokens, keep=prompt.keep) for prompt in prompts])
        *totals, unprompted = (sum(result.logprobs) for result in scored)
        for candidate in proposal.candidates:
            candidate.signals |= {"likely": -3.0, "unjudged": 1.0}
        for candidate, total in zip(close, totals, strict=True):
            candidate.signals |= {
                "likely": squashed(total - max(totals)),
                "lift": (total - unprompted) / 5,
                "unjudged": 0,
            }

    def untaught_scores(self, parameter: Parameter, /, options: list[Option]) -> list[float]:
        return with_rules(super().untaught_scores(parameter, options), parameter, options)

    def draft_calls(self, proposal: Proposal) -> Task[None]:
        made = {call.name for call in proposal.request.calls_made}
        parts = yield from self.parts(proposal)
        if not (proposal.options.multi or made):
            best = proposal.candidates[0].function
            proposal.drafts.append((yield from self.fill(proposal, best)))
            proposal.left_out = next((function for function, _ in parts if function.name != best.name), None)
            return
        # It cannot say that it is done, and would go on calling a function with whatever that returned.
        wanted = [part for part in parts if part[0].name not in made] or parts[-1:] * proposal.options.require_call
        yield from self.draft_parts(proposal, wanted[: MOST_CALLS if proposal.options.multi else 1])

    def repeated(self, proposal: Proposal, function: Function) -> Task[list[Draft]]:
        drafts = [(yield from self.fill(proposal, function))]
        while proposal.options.multi and drafts[0].arguments and not drafts[0].missing and len(drafts) < MOST_CALLS:
            prompt = self.opening(function, proposal.request.messages, [draft.call for draft in drafts])
            name = self.vocabulary.encode_plain(identifier(function.name))
            (another,) = yield from score([Score(prompt.tokens[: -len(name)], name[:1], keep=prompt.keep)])
            if math.exp(another.logprobs[0]) < _EAGER:
                break
            draft = yield from self.fill(proposal, function, drafts)
            if not is_called_for(draft, drafts):
                break
            drafts.append(draft)
        return drafts
