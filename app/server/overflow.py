"""A chat that has outgrown the context is cut down until it fits, and says what it lost."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .. import limits
from ..conversation import Message, Request, shorten_results, shortened
from ..dialects.dialect import Dialect
from ..engine.jobs import T, Task
from ..errors import PromptTooLongError
from .completion import Completion

_ROOM_FOR_A_REPLY = 256
# Tools take some of the context too, and how much shows only once they are chosen. These shares are tried in turn.
_SHARES_BESIDE_TOOLS = (0.75, 0.5)
# Results and instructions keep at least so many characters.
_LEAST = 600
_LENGTHS = range(limits.PROMPT_CHARACTERS, _LEAST - 1, -100)
_Cut = Callable[[Request, int], Request]


def within_context(
    completion: Completion, dialect: Dialect, context_size: int, complete: Callable[[Completion], Task[T]]
) -> Task[T]:
    """The task for as much of the chat as fits. The first fitting is done at once, since a task holds up others."""
    size = min(completion.context_size or context_size, context_size)
    room = size - min(completion.limit or _ROOM_FOR_A_REPLY, _ROOM_FOR_A_REPLY, size // 4)
    first = _fitted(completion, _Room(dialect, room))
    first.request.check_size()

    def attempts() -> Task[T]:
        fitted = first
        for share in _SHARES_BESIDE_TOOLS if completion.catalog else ():
            try:
                return (yield from complete(fitted))
            except PromptTooLongError:
                fitted = _fitted(completion, _Room(dialect, int(room * share)))
        return (yield from complete(fitted))

    return attempts()


@dataclass(frozen=True)
class _Room:
    dialect: Dialect
    tokens: int

    def holds(self, request: Request) -> bool:
        text, vocabulary = "\n".join(message.whole_text for message in request.messages), self.dialect.vocabulary
        return (
            len(text) <= limits.PROMPT_CHARACTERS
            # Some dialects leave calls out of a prompt that has no tools.
            and len(vocabulary.encode_plain(text)) <= self.tokens
            and len(vocabulary.encode(self.dialect.prompt(request.messages))) <= self.tokens
        )

    def after(self, cut: _Cut, request: Request, depths: Sequence[int]) -> Request:
        """The request under the first of these ever deeper cuts that makes it fit, or else under the last."""
        if self.holds(request):
            return request
        first = bisect_left(depths, True, hi=len(depths) - 1, key=lambda depth: self.holds(cut(request, depth)))
        return cut(request, depths[first])


def _fitted(completion: Completion, room: _Room) -> Completion:
    """What matters least goes first: old results, old turns, this turn's results, and then the instructions."""
    whole = completion.request
    if not completion.may_cut or room.holds(whole):
        return completion
    request = whole.without_oldest(_turns_to_drop(whole, room))
    for cut in (_with_earlier_results, _with_new_results, _with_instructions):
        request = room.after(cut, request, _LENGTHS)
    said = completion.messages[len(whole.history)]
    return replace(completion, messages=(*request.history, said, *request.progress), cuts=request.cuts)


def _turns_to_drop(request: Request, room: _Room) -> int:
    """Counted with the results short, so that a long one pushes no turn out."""
    lean = _with_new_results(_with_earlier_results(request, _LEAST), max(room.tokens // 2, _LEAST))
    counts = lean.exchange_starts
    # A follow-up needs the exchange before it more than the end of a long system prompt, unless it is long itself.
    if lean.turns and replace(room, tokens=room.tokens // 3).holds(Request("", history=lean.turns[counts[-2] :])):
        counts.pop()
    return len(lean.turns) - len(room.after(Request.without_oldest, lean, counts).turns)


def _with_earlier_results(request: Request, characters: int) -> Request:
    history, cuts = shorten_results(request.history, characters)
    return replace(request, history=history, cuts=request.cuts + cuts)


def _with_new_results(request: Request, characters: int) -> Request:
    progress, cuts = shorten_results(request.progress, characters)
    return replace(request, progress=progress, cuts=request.cuts + cuts)


def _with_instructions(request: Request, characters: int) -> Request:
    if (text := shortened(request.facts, characters)) == request.facts:
        return request
    cut = f"the system prompt was shortened from {len(request.facts):,} to {len(text):,} characters"
    return replace(request, history=(Message("system", text), *request.turns), cuts=(*request.cuts, cut))
