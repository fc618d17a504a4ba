"""How likely the model is to write each of many texts, found by following only its likelier paths through them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os.path import commonprefix

import numpy as np

from ..engine.jobs import Peek, Peeked, Score, Task, peek, score
from ..engine.vocabulary import Vocabulary

_PATHS_AT_ONCE = 3
_MOST_ROUNDS = 24
_MOST_LISTED = 200
# A path this many tokens long is a copy that will probably go on, so as many more are evaluated ahead.
_COPYING = 5
UNSEEN = -30.0


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]
    # Its starts of these lengths are worth keeping on disk.
    keep: tuple[int, ...] = ()

    def plus(self, tokens: Iterable[int]) -> "Prompt":
        return Prompt([*self.tokens, *tokens], self.keep)


@dataclass(frozen=True)
class Path:
    tokens: tuple[int, ...] = ()
    text: bytes = b""
    logprob: float = 0.0
    # Of the last token alone.
    last: float = 0.0


@dataclass
class Weighed:
    # By text, whatever case and tokens the model wrote it in.
    paths: dict[str, Path] = field(default_factory=dict)
    # The log-probability of the likeliest start that leads to none of the texts.
    stray: float = UNSEEN


def odds(first: list[int], second: list[int], keep: tuple[int, ...] = ()) -> Task[float]:
    """The log-odds of two sequences, by the two tokens of each that follow what they share."""
    shared = len(commonprefix([first, second]))
    jobs = [Score(tokens[:shared], tokens[shared : shared + 2], keep=keep) for tokens in (first, second)]
    one, other = (sum(result.logprobs) for result in (yield from score(jobs)))
    return float(one - other)


def _merge(paths: dict[bytes, Path], key: bytes, path: Path) -> None:
    if other := paths.get(key):
        likelier = max(path, other, key=lambda p: p.logprob)
        path = replace(likelier, logprob=float(np.logaddexp(path.logprob, other.logprob)))
    paths[key] = path


class Scales:
    """No text may be the start of another. Each of `listed` gets a weight; of `others`, those that the model nears.

    With `closed`, the model has no other choice, so a text is weighed only until it stands alone. However likely the
    `idle` ones are, the search goes on for the rest.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        listed: Sequence[str],
        others: Iterable[str] = (),
        *,
        closed: bool = False,
        idle: Sequence[str] = (),
    ) -> None:
        self._vocabulary, self._listed, self._closed = vocabulary, listed, closed
        # Case counts only where it alone tells two listed texts apart.
        self._fold = bytes.lower if len({text.lower() for text in listed}) == len(set(listed)) else bytes
        self._texts = {self._fold(text.encode()): text for text in (*others, *listed)}
        self._keys, self._idle = sorted(self._texts), {self._fold(text.encode()) for text in idle}
        self._wanted = sorted({t for text in listed[:_MOST_LISTED] for t in vocabulary.encode_plain(text)[:8]})

    def _following(self, key: bytes) -> range:
        return range(bisect_left(self._keys, key), bisect_left(self._keys, key + b"\xff"))

    def _ahead(self, path: Path, opening: str) -> list[int]:
        """The tokens that every text from here goes on with."""
        following = self._following(self._fold(path.text))
        first, last = (self._texts[self._keys[following[place]]].encode() for place in (0, -1))
        if len(path.tokens) >= _COPYING and not self._closed:
            shared = max((self._texts[self._keys[place]].encode() for place in following), key=len)
        else:
            shared = first[: len(commonprefix([self._fold(first), self._fold(last)]))]
        rest = shared[len(path.text) :].decode(errors="ignore")
        tokens = self._vocabulary.encode_plain(rest if path.tokens else opening)
        return tokens[: len(tokens) - (len(following) == 1 and bool(path.tokens))][: 2 * _COPYING]

    def weigh(self, prompt: Prompt, margin: float, floor: float, opening: str = "") -> Task[Weighed]:
        """A path is left once it is `margin` nats under the best text, or under `floor`. Most begin with `opening`."""
        weighed = Weighed()
        growing: dict[bytes, Path] = {b"": Path()}
        ended: dict[bytes, Path] = {}
        for _ in range(_MOST_ROUNDS):
            least = max([floor, *(path.logprob - margin for key, path in ended.items() if key not in self._idle)])
            best = sorted(growing, key=lambda key: -growing[key].logprob)[:_PATHS_AT_ONCE]
            if not (paths := [growing.pop(key) for key in best if growing[key].logprob > least]):
                break
            jobs = [
                Peek([*prompt.tokens, *path.tokens], self._ahead(path, opening), self._wanted, prompt.keep)
                for path in paths
            ]
            for path, job, rows in zip(paths, jobs, (yield from peek(jobs)), strict=True):
                weighed.stray = max(weighed.stray, self._grow(path, job.ahead, rows, growing, ended))
        for key in (self._fold(text.encode()) for text in self._listed):
            if key not in ended:  # it is at most as likely as the path that was left
                starts = (growing[key[:size]] for size in range(min(len(key), 64)) if key[:size] in growing)
                left = max(starts, key=lambda path: path.logprob, default=Path(logprob=UNSEEN))
                ended[key] = Path(logprob=left.logprob - math.log(2))
        weighed.paths = {self._texts[key]: path for key, path in ended.items()}
        return weighed

    def _grow(
        self, path: Path, ahead: list[int], rows: Peeked, growing: dict[bytes, Path], ended: dict[bytes, Path]
    ) -> float:
        stray = UNSEEN
        for row, upcoming in zip(rows, [*ahead, None], strict=True):
            onward = None
            for token, logprob in row.items():
                if self._vocabulary.is_reserved(token):
                    continue
                text = path.text + self._vocabulary.piece(token)
                key, longer = self._fold(text), Path((*path.tokens, token), text, path.logprob + logprob, logprob)
                following, whole = self._following(key), self._keys[bisect_right(self._keys, key) - 1]
                if key.startswith(whole):
                    _merge(ended, whole, longer)
                elif self._closed and len(following) == 1 and token != upcoming:
                    _merge(ended, self._keys[following[0]], longer)
                elif not following:
                    stray = max(stray, longer.logprob)
                elif token == upcoming:
                    onward = longer
                else:
                    _merge(growing, key, longer)
            if onward is None:
                break
            key = self._fold(onward.text)
            _merge(growing, key, onward)
            if growing[key].tokens != onward.tokens:  # the model prefers other tokens to those evaluated ahead
                break
            path = growing.pop(key)
        return stray
