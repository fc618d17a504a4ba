"""A beam search under a grammar. It follows the likeliest token, and others only where the model is in doubt."""

import codecs
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..dialects.prompts import Prompt
from ..engine.jobs import Peek, Score, Task, peek, score
from ..engine.judge import Judge
from ..engine.vocabulary import Vocabulary
from ..grammar import Grammar, Walker
from .copying import is_looping

# The log-probabilities of the next token, likeliest first.
Row = dict[int, float]
# So many of the likeliest tokens may be respelled to fit the grammar.
_RESPELLED = 6
# Beyond what the source itself could fill.
_SPARE_TOKENS = 300
# A search branches no more once it has taken this many steps for each unit of its width.
_WIDENING_STEPS = 12
# Past this many tokens only the best path goes on, since each other one would cost as much again.
_LONG_PATH = 72
_WHOLE_NUMBER_POINT = re.compile(rb"(?<=\d)\.0(?=\D)")


@dataclass(frozen=True)
class Step:
    """One token that the model chose. What the grammar forces takes no step."""

    # In characters of the output.
    offset: int
    text: str
    logprob: float
    # The log-probability of all the tokens that the grammar allowed, and of those that begin as this one does.
    allowed: float
    alike: float
    # The model's favourite, where the grammar refused it.
    refused: str | None


@dataclass(frozen=True, eq=False)
class Path:
    tokens: tuple[int, ...]
    output: bytes
    judge: Judge
    # It has read `text`.
    walker: Walker
    # What the grammar forces next. It is left to the model, which may prefer a longer token there.
    forced: str = ""
    steps: tuple[Step, ...] = ()
    # How much less likely its tokens are than the best that were allowed, in nats.
    regret: float = 0.0

    @cached_property
    def text(self) -> str:
        """Without a character that is only begun."""
        return codecs.utf_8_decode(self.output, "strict", False)[0]

    @cached_property
    def logprob(self) -> float:
        return sum(step.logprob for step in self.steps)

    @cached_property
    def meaning(self) -> bytes:
        """The same for two ways to cut a text into tokens, or to spell a whole number."""
        return _WHOLE_NUMBER_POINT.sub(b"", self.output + self.forced.encode())


@dataclass(frozen=True)
class _Branch:
    """A token that a path could go on with, among those that the grammar allows there."""

    path: Path
    token: int
    allowed: Row
    regret: float

    @property
    def logprob(self) -> float:
        return self.path.logprob + self.allowed[self.token]


def log_sum(logprobs: list[float]) -> float:
    top = max(logprobs)
    return top + math.log(sum(math.exp(logprob - top) for logprob in logprobs))


class Beam:
    """The searches of one request. They share the parsed grammar, and whatever the model has answered."""

    def __init__(self, grammar: Grammar, vocabulary: Vocabulary, source: str, context_size: int) -> None:
        """`source` is the text that values may be copied from."""
        self._grammar, self._vocabulary, self._source, self._context_size = grammar, vocabulary, source, context_size
        self._judges: dict[str, Judge] = {}
        self._rows: dict[tuple[int, ...], Row] = {}

    def begin(self, rule: str, text: str = "") -> Path | None:
        """A path at the start of `rule` that has written `text`, if the rule allows that."""
        if not (walker := Walker(self._grammar, rule)).allows(text):
            return None
        if rule not in self._judges:
            self._judges[rule] = Judge.parse(self._grammar.text, self._vocabulary, rule)
        return self._with_forced(Path((), b"", self._judges[rule].clone(), walker), text)

    def search(
        self, prompt: Prompt, start: Path, width: int, margin: float, until: Callable[[str], object] = lambda _: False
    ) -> Task[list[Path]]:
        """The paths that end the grammar or meet `until`, best first. None has more regret than `margin`."""
        live, ended, seen, spent = [start], list[Path](), dict[bytes, float](), 0
        while True:
            ended += [path for path in live if path.walker.is_complete or until(path.text + path.forced)]
            if not (live := [path for path in live if path not in ended and not self._runs_on(prompt, path)]):
                return sorted(ended, key=lambda path: path.regret)
            spent += len(live)
            branches = yield from self._branches(prompt, live, margin if spent <= _WIDENING_STEPS * width else 0.0)
            best = max([*(path.logprob for path in ended), *(branch.logprob for branch in branches)], default=0.0)
            live = []
            for branch in sorted(branches, key=lambda branch: branch.regret):
                # The beam narrows as paths end. And where the grammar refuses all that the model wants, one is enough.
                is_spare = len(live) >= width - len(ended) // 2 or branch.logprob < best - 2 * margin
                is_spare |= len(branch.path.tokens) > _LONG_PATH
                is_best = not (branch.regret or live)  # of tokens that tie, only the first
                if not is_best and (branch.regret > margin or is_spare):
                    continue
                if not (path := self._extended(branch, prompt)) or any(path.meaning == o.meaning for o in live):
                    continue
                if path.meaning == branch.path.meaning or path.regret < seen.get(path.meaning, math.inf):
                    seen[path.meaning] = path.regret
                    live.append(path)

    def _runs_on(self, prompt: Prompt, path: Path) -> bool:
        room = min(_SPARE_TOKENS + len(self._source.encode()), self._context_size - len(prompt.tokens) - 1)
        return bool(path.steps) and (len(path.tokens) >= room or is_looping(path.text, self._source))

    def _branches(self, prompt: Prompt, paths: list[Path], margin: float) -> Task[list[_Branch]]:
        """Each path's best allowed token, and those within `margin` of it."""
        prefixes = [prefix for path in paths if (prefix := (*prompt.tokens, *path.tokens)) not in self._rows]
        rows = yield from peek([Peek(list(prefix), keep=prompt.keep) for prefix in prefixes])
        self._rows |= {prefix: row for prefix, (row,) in zip(prefixes, rows, strict=True)}
        branches = []
        for path in paths:
            allowed = self._allowed(path, self._row(prompt, path)) or (yield from self._any_allowed(prompt, path))
            best = max(allowed.values(), default=0.0)
            near = {token: best - logprob for token, logprob in allowed.items() if best - logprob <= margin}
            branches += [_Branch(path, token, allowed, path.regret + gap) for token, gap in near.items()]
        return branches

    def _row(self, prompt: Prompt, path: Path) -> Row:
        return self._rows[*prompt.tokens, *path.tokens]

    def _is_text(self, path: Path, token: int) -> bool:
        """The grammar matches special tokens by their spelling, and passes some invalid UTF-8."""
        try:
            codecs.utf_8_decode(path.output + self._vocabulary.piece(token), "strict", False)
        except UnicodeDecodeError:
            return False
        return not self._vocabulary.is_reserved(token)

    def _allowed(self, path: Path, row: Row) -> Row:
        tokens = list(row)
        passed = path.judge.allowed(tokens).tolist()
        allowed = {t: row[t] for t, ok in zip(tokens, passed, strict=True) if ok and self._is_text(path, t)}
        for token in [token for token in tokens[:_RESPELLED] if token not in allowed]:
            if (other := self._respelled(path, token)) is not None:
                allowed[other] = log_sum([row[token], allowed.get(other, -math.inf)])
        return allowed

    def _respelled(self, path: Path, token: int) -> int | None:
        """The allowed token that means the same: in the request's case, or without what follows the call."""
        text = self._vocabulary.piece(token).decode(errors="ignore")
        fitting = text[: path.walker.allowed_length(text)]
        ways = [text.lower(), text.title(), text.upper()]
        ways = [fitting] if path.walker.after(fitting).is_complete else list(filter(path.walker.allows, ways))
        tokens = self._vocabulary.encode_plain(ways[0]) if ways and ways[0] else []
        return tokens[0] if tokens and path.judge.allowed(tokens[:1])[0] and self._is_text(path, tokens[0]) else None

    def _any_allowed(self, prompt: Prompt, path: Path) -> Task[Row]:
        """Where the grammar allows none of the likely tokens, the whole vocabulary is judged."""
        passed = np.flatnonzero(path.judge.allowed(np.arange(self._vocabulary.ordinary)))
        if not len(passed):
            return {}
        (scored,) = yield from score([Score([*prompt.tokens, *path.tokens], candidates=passed, keep=prompt.keep)])
        best = np.argsort(-scored.candidates)[:32].tolist()
        return {int(passed[i]): float(scored.candidates[i]) for i in best if self._is_text(path, int(passed[i]))}

    def _extended(self, branch: _Branch, prompt: Prompt) -> Path | None:
        path, token, allowed, row = branch.path, branch.token, branch.allowed, self._row(prompt, branch.path)
        piece, favourite = self._vocabulary.piece, next(iter(row))
        is_refused = favourite not in allowed and row[favourite] > max(allowed.values())
        step = Step(
            offset=len(path.text),
            text=piece(token).decode(errors="replace"),
            logprob=allowed[token],
            allowed=log_sum(list(allowed.values())),
            alike=log_sum([logprob for other, logprob in allowed.items() if piece(other)[:1] == piece(token)[:1]]),
            refused=piece(favourite).decode(errors="replace") if is_refused else None,
        )
        longer = self._appended(
            replace(path, judge=path.judge.clone(), steps=(*path.steps, step), regret=branch.regret), [token]
        )
        return longer and self._with_forced(longer)

    def _appended(self, path: Path, tokens: list[int]) -> Path | None:
        """llama.cpp judges every token, forced ones too. It moves the path's own judge on."""
        if not all(map(path.judge.accept, tokens)):
            return None
        longer = replace(path, tokens=(*path.tokens, *tokens), output=path.output + self._vocabulary.text(tokens))
        return replace(longer, walker=path.walker.after(longer.text[len(path.text) :]), forced="")

    def _with_forced(self, path: Path, given: str = "") -> Path | None:
        forced, is_final = path.walker.after(given).forced()
        if not (given + forced) or len(path.text.encode()) < len(path.output):
            return path
        tokens = self._vocabulary.encode_plain(given + forced)
        last = self._vocabulary.piece(tokens[-1]) if tokens else b""
        if is_final or not last.isascii() or len(last) > len(forced):
            return self._appended(path, tokens)
        longer = self._appended(path, tokens[:-1])
        return longer and replace(longer, forced=last.decode())
