"""One job's progress: which tokens it wants evaluated, and what it makes of their logits."""

import codecs
from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .context import Floats
from .jobs import Generate, Generated, Peek, Peeked, Pick, Score, Scored
from .judge import Judge
from .sampling import draw
from .vocabulary import Vocabulary

_RIVALS, _PEEKED, _DRAWN_FROM = 24, 200, 200
# Nats below the likeliest token.
_NEGLIGIBLE = 22
_SHORT_DRAFT, _LONG_DRAFT = 6, 24


def _worth_counting(logits: Floats) -> NDArray[np.intp]:
    return np.flatnonzero(logits > logits.max() - _NEGLIGIBLE)


def _log_total(logits: Floats) -> float:
    counted = logits[_worth_counting(logits)]
    top = counted.max()
    return float(top + np.log(np.exp(counted - top).sum()))


def _best_first(logits: Floats, count: int) -> NDArray[np.intp]:
    top = np.argpartition(logits, -count)[-count:] if count < len(logits) else np.arange(len(logits))
    return top[np.argsort(-logits[top], kind="stable")]


class Scoring:
    def __init__(self, job: Score, vocabulary: Vocabulary) -> None:
        self.job, self._ordinary = job, vocabulary.ordinary
        self.tokens = job.prefix + (job.continuation if len(job.candidates) else job.continuation[:-1])
        self.draft: list[int] = []
        self.result: Scored | None = None
        self._logprobs: list[float] = []

    @property
    def first_output(self) -> int:
        """The position of the first token whose logits are still needed."""
        return len(self.job.prefix) - 1 + len(self._logprobs)

    def read(self, rows: list[Floats]) -> None:
        candidates = np.zeros(0, np.float32)
        for logits in rows:
            total = _log_total(logits[: self._ordinary])
            if len(self._logprobs) < len(self.job.continuation):
                self._logprobs.append(float(logits[self.job.continuation[len(self._logprobs)]]) - total)
            else:
                candidates = logits[np.asarray(self.job.candidates, np.intp)] - np.float32(total)
        if len(self._logprobs) == len(self.job.continuation) and len(candidates) == len(self.job.candidates):
            self.result = Scored(self._logprobs, candidates)


class Peeking:
    def __init__(self, job: Peek, vocabulary: Vocabulary) -> None:
        self.job, self._ordinary = job, vocabulary.ordinary
        self.tokens = job.prefix + job.ahead
        self.draft: list[int] = []
        self.result: Peeked | None = None
        self._rows: Peeked = []

    @property
    def first_output(self) -> int:
        return len(self.job.prefix) - 1 + len(self._rows)

    def read(self, rows: list[Floats]) -> None:
        for row in rows:
            logits = row[: self._ordinary]
            near = _worth_counting(logits)
            total = _log_total(logits[near])
            upcoming = self.job.ahead[len(self._rows) : len(self._rows) + 1]
            tokens = [*near[_best_first(logits[near], _PEEKED)].tolist(), *upcoming, *self.job.wanted]
            self._rows.append(dict(zip(tokens, (logits[tokens] - total).tolist(), strict=True)))
        if len(self._rows) > len(self.job.ahead):
            self.result = self._rows


class Generating:
    def __init__(self, job: Generate, vocabulary: Vocabulary, judge: Judge | None, room: int) -> None:
        self.job = job
        self.tokens = list(job.prefix)
        self.draft: list[int] = []
        self.result: Generated | None = None
        self._vocabulary, self._judge = vocabulary, judge
        self._end = min(len(job.prefix) + job.limit, room)
        self._output, self._text = b"", ""
        self._picks: list[Pick] = []
        self._expected: list[int] = []
        self._draft_size = _SHORT_DRAFT
        self._follow_guide()

    @property
    def first_output(self) -> int:
        return len(self.tokens) - 1

    def read(self, rows: list[Floats]) -> None:
        """Take a token from each row for as long as the draft is what would have been written anyway."""
        start, draft = len(self.tokens), self.draft
        while self.result is None and (taken := len(self.tokens) - start) < len(rows):
            if self.tokens[start:] != draft[:taken]:
                self._draft_size = _SHORT_DRAFT
                break
            self._sample(rows[taken] if self.job.special else rows[taken][: self._vocabulary.ordinary])
            self._follow_guide()
        else:
            self._draft_size = _LONG_DRAFT if len(draft) >= _SHORT_DRAFT else self._draft_size

    def _finish(self, ending: Literal["complete", "limit", "stopped", "dead end"]) -> None:
        self.result = Generated(self._text, self.tokens[len(self.job.prefix) :], ending, self._picks)

    def _append(self, token: int) -> bool:
        if self._judge and not self._judge.accept(token):
            return False
        self.tokens.append(token)
        self._output += self._vocabulary.piece(token)
        self._text = codecs.utf_8_decode(self._output, "strict", False)[0]
        if self._judge and not self.job.open_ended and self._judge.complete:
            self._finish("complete")
        if self.job.watch and self.job.watch(self._text) and self.result is None:
            self._finish("stopped")
        if len(self.tokens) >= self._end and self.result is None:
            self._finish("limit")
        return True

    def _follow_guide(self) -> None:
        self.draft = self._expected = []
        if self.result or not self.job.guide or len(self._text.encode()) != len(self._output):
            return
        proposal = self.job.guide.propose(self._text)
        tokens = self._vocabulary.encode_plain(proposal.forced + proposal.draft)
        # A token that touches the forced text's edge is left to the model, which may prefer a longer one there.
        forced, edge = len(proposal.forced.encode()), not proposal.final
        while tokens and (size := len(self._vocabulary.piece(tokens[0]))) + edge <= forced:
            if not self._is_text(tokens[0]) or not self._append(tokens.pop(0)) or self.result:
                return
            forced -= size
        self._expected = tokens[:1]
        if proposal.draft:
            # The last token of a draft usually ends the job, so its logits would go unread.
            self.draft = tokens[:-1][: min(self._draft_size, self._end - len(self.tokens) - 1)]

    def _is_text(self, token: int) -> bool:
        """The grammar matches special tokens by their spelling, and passes some invalid UTF-8."""
        if self._vocabulary.is_reserved(token):
            return token in self.job.special
        try:
            pending = self._output[len(self._text.encode()) :]
            codecs.utf_8_decode(pending + self._vocabulary.piece(token), "strict", False)
        except UnicodeDecodeError:
            return False
        return True

    def _ends(self, token: int) -> bool:
        # llama.cpp guesses end tokens from their spelling; under a grammar only the declared one counts.
        return token == self._vocabulary.end or (not self._judge and self._vocabulary.is_end(token))

    def _allowed(self, tokens: NDArray[np.intp]) -> Iterator[int]:
        passed = tokens[self._judge.allowed(tokens)] if self._judge else tokens
        return (token for token in map(int, passed) if self._ends(token) or self._is_text(token))

    def _sample(self, logits: Floats) -> None:
        """Judge the best few tokens, then a few hundred, and only then the whole vocabulary."""
        sampling, written = self.job.sampling, self.tokens[len(self.job.prefix) :]
        # A penalty may sink each token that it touches, or lift it from far below.
        penalised = set(sampling.penalised(written))
        best = _best_first(logits, (_DRAWN_FROM if sampling.temperature > 0 else _RIVALS) + len(penalised))
        expected = np.array(sorted({*self._expected, *penalised} - set(best.tolist())), np.intp)
        candidates = list(self._allowed(best))
        for count in (512, len(logits)):
            if not candidates:
                allowed = zip(range(_RIVALS), self._allowed(_best_first(logits, count)), strict=False)
                candidates = [token for _, token in allowed]
        candidates += [token for token in self._allowed(expected) if token not in candidates] if len(expected) else []
        if not candidates:
            self._finish("dead end")
            return
        piece, total = self._vocabulary.piece, _log_total(logits)
        scores = logits[candidates].astype(np.float64)
        if self.job.guide:
            scores += [self.job.guide.favour(self._output + piece(token)) for token in candidates]
        token = draw(sampling, candidates, scores, written)
        self._picks.append(Pick(piece(token), float(logits[token]) - total))
        if self._ends(token):
            self._finish("complete")
        else:
            self._append(token)
