"""Guides decoding: appends what the grammar forces, drafts from the request, and leans towards its values."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..engine.jobs import Proposal
from ..grammar import Grammar, Walker
from .offers import Offer, Offers

_LITERAL = re.compile(
    rb'r"(?P<raw>[^"]*)(?P<raw_end>")?|"(?P<text>(?:[^"\\]|\\.)*\\?)(?P<text_end>")?|(?P<number>[-\d][\d.eE+-]*)',
    re.DOTALL,
)
_REPETITION = re.compile(r"(.{1,60}?)\1{5,}$", re.DOTALL)
_SHORTEST_LOOP = 60
_REFUSED = -30.0


def escaped(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode()


@dataclass(frozen=True)
class Leaning:
    """How one job is steered. Offers in `unused` have not gone to another parameter, and are preferred."""

    offers: Offers
    unused: tuple[Offer, ...]
    # Whole strings worked out for this parameter, such as a date.
    derived: tuple[str, ...] = ()
    # How strongly those are preferred to other offered text.
    pull: float = 4.0
    # Added to the logit of a token that makes the whole output one of these.
    nudges: tuple[tuple[bytes, float], ...] = ()
    # The value is made up by nature, like a regular expression.
    composed: bool = False
    # The description's examples have two parts, like "Lyon, France".
    two_parts: bool = False
    # Literals that validation has rejected.
    rejected: frozenset[bytes] = frozenset()
    distinct: bool = False
    # Off, only drafts come from the request.
    lean: bool = True


class Forcing:
    """The guide that knows only the grammar."""

    def __init__(self, grammar: Grammar) -> None:
        self.walker = Walker(grammar)
        self._fed = 0

    def propose(self, output: str) -> Proposal:
        self.walker.feed(output[self._fed :])
        self._fed = len(output)
        forced, final = self.walker.forced()
        return Proposal(forced, final=final)

    def favour(self, output: bytes) -> float:
        return 0.0


class Dictating:
    """Forces one whole text, so that llama.cpp still judges it."""

    def __init__(self, text: str) -> None:
        self._text = text

    def propose(self, output: str) -> Proposal:
        return Proposal(self._text[len(output) :], final=True)

    def favour(self, output: bytes) -> float:
        return 0.0


def is_looping(output: str, request: str) -> bool:
    match = _REPETITION.search(output[-400:]) if len(output) >= _SHORTEST_LOOP and len(output) % 4 == 0 else None
    if not match or len(match[0]) < _SHORTEST_LOOP:
        return False
    return match[0] not in request and match[0].encode() not in escaped(request)


class Steering(Forcing):
    def __init__(self, grammar: Grammar, leaning: Leaning, skip: int = 0) -> None:
        """The first `skip` strings that are values are not arguments: a function's name."""
        super().__init__(grammar)
        self._leaning, self._skip = leaning, skip
        self._unused, self._nudges = list(leaning.unused), dict(leaning.nudges)
        self._texts = {False: escaped(leaning.offers.text), True: leaning.offers.text.encode()}
        self._lowered = {raw: text.lower() for raw, text in self._texts.items()}
        lists = [offer.text.encode() for offer in leaning.unused if offer.kind == "list"]
        # A lone list or object in the request is most likely this whole argument.
        self._lists = lists if len(lists) == 1 and leaning.nudges else []
        self._written: set[bytes] = set()
        # Where the literal now being written may start, the brackets open there, and how much of it is out.
        self._start, self._open, self._matched = 0, bytearray(), 0

    def propose(self, output: str) -> Proposal:
        proposal = super().propose(output)
        data = output.encode()
        while (match := _LITERAL.search(data, self._start)) and _is_closed(match):
            is_value = not self._is_key(match)
            self._open = self._brackets_at(match)
            self._start = match.end()
            if is_value and self._skip:
                self._skip -= 1
            elif is_value:
                self._written.add(_content(match))
                spent = next((offer for offer in self._unused if escaped(offer.text) == _content(match)), None)
                self._unused = [offer for offer in self._unused if offer is not spent]
        self._matched = len(_content(match)) if match else 0
        if proposal.final:
            return proposal
        for guess in self._guesses(data + proposal.forced.encode()):
            text = proposal.forced + guess.decode(errors="ignore")
            if (length := self.walker.allowed_length(text)) >= len(text) - 1 and length > len(proposal.forced):
                return Proposal(proposal.forced, text[len(proposal.forced) : length])
        return proposal

    def _brackets_at(self, match: re.Match[bytes]) -> bytearray:
        brackets = bytearray(self._open)
        for byte in match.string[self._start : match.start()]:
            if byte in b"[{":
                brackets.append(byte)
            elif byte in b"]}":
                del brackets[-1:]
        return brackets

    def _is_key(self, match: re.Match[bytes]) -> bool:
        before = match.string[: match.start()].rstrip()
        return self._brackets_at(match).endswith(b"{") and not before.endswith(b":")

    def _strings(self, raw: bool) -> list[bytes]:
        texts = [*self._leaning.derived, *(o.text for o in self._unused if o.kind in ("quoted", "tail", "symbol"))]
        return [text.encode() if raw else escaped(text) for text in texts]

    def _guesses(self, data: bytes) -> Sequence[bytes]:
        """What may follow, likeliest first; the caller keeps the first that the grammar allows."""
        match = next((m for m in _LITERAL.finditer(data, self._start) if not _is_closed(m)), None)
        numbers = [offer.text.encode() for offer in self._unused if offer.kind == "number"]
        if not match:
            if not data.endswith((b"=", b": ")) or self._skip:
                return []
            lists = [offer.text.encode() for offer in self._unused if offer.kind == "list"]
            return [
                text + b"," for text in (*lists[:1], *(b'"%s"' % s for s in self._strings(False)[:1]), *numbers[:2])
            ]
        content, raw = _content(match), match["raw"] is not None
        if match["number"]:
            return [number[len(content) :] + b"," for number in numbers if number.startswith(content)]
        whole = [
            *self._strings(raw),
            *(escaped(offer.text) for offer in self._unused if offer.kind == "code" and content),
        ]
        guesses = [text[len(content) :] + b'",' for text in whole if text.startswith(content)]
        if len(content) > 1 and (found := self._texts[raw].find(content)) >= 0:
            # A short copy probably ends with its word, or with its run of capitalised words; a long one goes on.
            ahead = rb"[^\"]{0,80}" if len(content) > 24 else rb"[\w\x80-\xff]*(?: [A-Z]\w*)*"
            rest = re.match(ahead, self._texts[raw][found + len(content) :])
            guesses.append((rest[0] if rest else b"") + b'",')
        return guesses

    def favour(self, output: bytes) -> float:
        leaning = self._leaning
        if output in self._nudges:
            return self._nudges[output]
        if leaning.lean and len(output) > 1 and any(text.startswith(output[1 : len(text) + 1]) for text in self._lists):
            return 8.0 if self._fed > 1 else 2.0
        match = _LITERAL.search(output, self._start)
        if not match or self._skip or self._is_key(match):
            return 0.0
        content, closed = _content(match), _is_closed(match)
        if closed and (content in leaning.rejected or (leaning.distinct and content in self._written)):
            return _REFUSED
        if not leaning.lean:
            return 0.0
        if (
            closed
            and not match["number"]
            and content in self._written
            and self._open == b"["
            and self._lowered[False].count(content.lower()) < 2
        ):
            return -4.0
        if match["number"]:
            return self._favour_number(content, closed)
        return self._favour_string(content, closed, match["raw"] is not None)

    def _favour_number(self, digits: bytes, closed: bool) -> float:
        def fits(offer: Offer, signed: bool) -> bool:
            text = (offer.text if signed else offer.text.lstrip("-")).encode()
            return text == digits if closed else text.startswith(digits)

        numbers = self._leaning.offers.of_kind("number")
        if any(fits(offer, True) for offer in self._unused if offer.kind == "number"):
            return 2.0 if digits == b"-" else 0.0
        if any(fits(offer, False) for offer in self._unused if offer.kind == "number"):
            return -0.5  # the sign is put back afterwards
        if any(fits(offer, True) for offer in numbers):
            return -2.5 - self._matched
        return -3.5 - self._matched if numbers else 0.0

    def _favour_string(self, content: bytes, closed: bool, raw: bool) -> float:
        def among(texts: list[bytes]) -> bool:
            return any(lowered == text.lower() if closed else text.lower().startswith(lowered) for text in texts)

        lowered = content.lower()
        if (not content and not closed) or self._leaning.composed:
            return 0.0
        if self._leaning.two_parts and self._matched and (closed or b"," in content):
            return 0.0 if b"," in content or content.isupper() else -7.0
        # The further into an offered text, the more it takes to leave it.
        if among(self._strings(raw)):
            return (
                self._leaning.pull * among([escaped(text) for text in self._leaning.derived])
                + 1.5
                + 2 * bool(self._matched)
                + min(self._matched / 2, 6)
            )
        if self._matched and among([escaped(offer.text) for offer in self._unused if offer.kind == "code"]):
            return 1.0 + min(self._matched / 3, 4)
        if self._matched and len(content) <= 4 and content.isalpha() and content.isupper():
            return 0.0  # a code such as USD only starts like the request's "US"
        if content and self._taken(lowered, raw):
            return -2.5
        if content and _holds_words(self._lowered[raw], lowered, closed):
            return 0.0
        return -min(0.5 + self._matched / 20, 4) if self._matched else -2.0

    def _taken(self, lowered: bytes, raw: bool) -> bool:
        """Whether this only starts again on a quoted text that another parameter has."""
        if self._matched or self._lowered[raw].count(lowered) != 1:
            return False
        taken = [offer for offer in self._leaning.offers.of_kind("quoted") if offer not in self._unused]
        return any(escaped(offer.text).lower().startswith(lowered) for offer in taken)


def _content(match: re.Match[bytes]) -> bytes:
    return match["number"] or match["raw"] or match["text"] or b""


def _is_closed(match: re.Match[bytes]) -> bool:
    return match.end() < len(match.string) if match["number"] else bool(match["raw_end"] or match["text_end"])


def _holds_words(text: bytes, part: bytes, closed: bool) -> bool:
    start = -1
    while (start := text.find(part, start + 1)) >= 0:
        end = start + len(part)
        starts_word = (
            not (text[start - 1 : start].isalpha() and part[:1].isalpha()) or text[start - 2 : start] == b"\\n"
        )
        if starts_word and not (closed and text[end : end + 1].isalnum() and part[-1:].isalnum()):
            return True
    return False
