"""The model chooses and writes whole calls in its own format, from a shortlist or from every function."""

import math
from collections.abc import Sequence
from os.path import commonprefix

from ..catalog import Catalog, Function
from ..dialects.dialect import as_json, call_json
from ..dialects.messages import Call, Message
from ..engine.jobs import Generate, Generated, Score, Task, score
from ..grammar import call_grammar
from .checking import Claims
from .choosing import Candidate, fit, ranked
from .filling import Filler, parse
from .keeping import Filled, offered_dates
from .outcome import MOST_CALLS, Outcome
from .runtime import Runtime
from .steering import Leaning
from .writing import Writer

_ROOM_FOR_OUTPUT = 384
_THINKING_TOKENS = 512
_WHEN_TOO_MANY = 8
_WHEN_TRAINED_FOR_SEVERAL = 4
# A definition takes at least this many tokens.
_SMALLEST_DEFINITION = 30


class NativeCalls:
    def __init__(self, writer: Writer, catalog: Catalog, runtime: Runtime) -> None:
        self.writer, self.catalog, self.runtime = writer, catalog, runtime
        self.dialect, self.request, self.options = writer.dialect, writer.request, writer.options
        self.encode = self.dialect.vocabulary.encode
        self.room = runtime.engine.context_size - _ROOM_FOR_OUTPUT - _THINKING_TOKENS * self.options.think

    def _prompt(self, functions: Sequence[Function]) -> str:
        # By name, so that neither the file's order nor the ranking's decides, and requests share a prefix.
        ordered = sorted(functions, key=lambda function: function.name)
        return self.dialect.prompt(self.request.messages, ordered, self.options.think)

    def _shortlist(self) -> Task[list[Candidate]]:
        size = self.dialect.profile.shortlist if self.options.uses("ranking") else None
        if self.runtime.toolgen:  # it has chosen by its tokens, and needs no list
            size = _WHEN_TRAINED_FOR_SEVERAL if self.options.multi else 1
        few = size is None and len(self.catalog) * _SMALLEST_DEFINITION < self.room
        if few and len(self.encode(self._prompt(list(self.catalog)))) < self.room:
            return [Candidate(function, 0.0, None) for function in sorted(self.catalog, key=lambda f: f.name)]
        matches = yield from ranked(
            self.request, self.catalog, self.runtime.index(self.catalog), size or _WHEN_TOO_MANY
        )
        while len(matches) > 1 and len(self.encode(self._prompt([m.function for m in matches]))) >= self.room:
            matches.pop()
        return [Candidate(match.function, match.score, match.closeness) for match in matches]

    def _likelihoods(self, texts: list[str], keep: tuple[int, ...]) -> Task[list[float]]:
        """Of each text, from where they differ. The first is only what the others start with."""
        sequences = [self.encode(text) for text in texts]
        shared = len(commonprefix(sequences))
        results = yield from score([Score(tokens[:shared], tokens[shared:], keep=keep) for tokens in sequences[1:]])
        return [math.exp(sum(result.logprobs)) for result in results]

    def _thought(self, prompt: str, keep: tuple[int, ...]) -> Task[str]:
        assert self.dialect.thinking
        opening, closing = self.dialect.thinking
        end = closing.strip()
        job = Generate(self.encode(prompt + opening), _THINKING_TOKENS, sampling=self.options.sampling, keep=keep)
        job.special, job.watch = frozenset(self.encode(end)[-1:]), lambda text: end in text
        generated = yield from self.writer.run(job)
        self.writer.trace.thought = generated.text.partition(end)[0].strip()
        return opening + str(self.dialect.defused(self.writer.trace.thought)) + closing

    def _write(self, text: str, functions: list[Function], claims: Claims, keep: tuple[int, ...]) -> Task[Generated]:
        # A bracket or a space before the call shares a token with its brace, so it goes into the grammar.
        lead = text[-1] if text[-1] in "[ " else ""
        members = [member for function in functions for member in function.compiled.members]
        offers = self.request.offers
        dates = tuple(dict.fromkeys(offered_dates(self.request, members, Claims(offers))))
        unused = tuple(offer for offer in claims.next_call().unused() if offer.kind != "tail")
        leaning = Leaning(offers, unused, dates, pull=0.0)
        prefix, grammar = self.encode(text.removesuffix(lead)), call_grammar(functions, lead)
        return (yield from self.writer.write(prefix, grammar, leaning, self.options.sampling, keep, skip=1))

    def outcome(self) -> Task[Outcome]:
        dialect, candidates = self.dialect, (yield from self._shortlist())
        functions = sorted((candidate.function for candidate in candidates), key=lambda function: function.name)
        text = self._prompt(functions)
        keep = (len(commonprefix([self.encode(text), self.encode(dialect.prompt([Message("user")], functions))])),)
        if self.options.think:
            text += yield from self._thought(text, keep)
        outcome = Outcome(candidates, 1.0 if candidates[0].closeness is None else fit(candidates[0]))
        if dialect.profile.declines and not self.options.require_call:
            (outcome.fit,) = yield from self._likelihoods([text, f'{text}{dialect.opening}{{"'], keep)
            outcome.fit = outcome.fit**2 / (outcome.fit**2 + (1 - outcome.fit) ** 2 * 3)
        if outcome.fit < self.writer.line:
            return outcome
        text, claims = text + dialect.opening, Claims(self.request.offers)
        while len(outcome.calls) < MOST_CALLS:
            written = yield from self._write(text, functions, claims, keep)
            call = parse(written.text.lstrip("[ "))
            if not outcome.calls:
                outcome.candidates = _by_name_probability(candidates, written, call["name"])
            filler = Filler(self.writer, self.catalog[call["name"]], claims, [filled.call for filled in outcome.calls])
            filled: Filled = yield from filler.fill(written, call["arguments"])
            if any(filled.call == earlier.call for earlier in outcome.calls):
                break
            outcome.calls.append(filled)
            if not self.options.multi:
                break
            text, claims = text + dialect.defused(call_json(Call(call["name"], call["arguments"]))), filled.claims
            end = dialect.closing + dialect.vocabulary.piece(dialect.vocabulary.end).decode(errors="replace")
            more, done = yield from self._likelihoods([text, f'{text}{dialect.between}{{"', text + end], keep)
            if done >= more:
                break
            text += dialect.between
        return outcome


def _by_name_probability(candidates: list[Candidate], written: Generated, chosen: str) -> list[Candidate]:
    """Each name's share, read from the tokens that the model passed over while it wrote the chosen one."""
    output = written.text.encode()
    start = output.index(b'"name": ') + len(b'"name": ')
    spellings = {c.function.name: output[:start] + as_json(c.function.name).encode() for c in candidates}
    shares, left = dict.fromkeys(spellings, 0.0), 1.0
    for pick in (pick for pick in written.picks if pick.offset < len(spellings[chosen])):
        weights: dict[str, float] = {}
        for text, logprob in pick.rivals:
            rival = output[: pick.offset] + text
            names = [name for name, whole in spellings.items() if whole.startswith(rival) or rival.startswith(whole)]
            if names:
                name = chosen if chosen in names else names[0]
                weights[name] = weights.get(name, 0.0) + math.exp(logprob)
        weights.setdefault(chosen, math.exp(pick.logprob))
        total = sum(weights.values()) or 1.0
        for name, weight in weights.items():
            shares[name] += left * weight / total * (name != chosen)
        left *= weights[chosen] / total
    shares[chosen] = left
    ordered = sorted(candidates, key=lambda c: (c.function.name != chosen, -shares[c.function.name]))
    return [Candidate(c.function, c.score, c.closeness, shares[c.function.name]) for c in ordered]
