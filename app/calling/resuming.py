"""The answer to our own question completes the call that it was asked for. Nothing is remembered: the history tells."""

from collections.abc import Callable
from dataclasses import replace

from ..catalog import Catalog
from ..conversation import Message, Request
from ..engine.jobs import Task
from ..mentions import english
from ..mentions.words import spaced, words
from .result import Result

Decide = Callable[[Request, Catalog], Task[Result]]
# An answer this long may be a new request.
_WORDS_OF_A_REQUEST = 3
_MOST_QUESTIONS = 6


def _asked_for(request: Request) -> tuple[Request, Message] | None:
    """The request before this one and the question that it got, if that reads like one of ours."""
    *earlier, last = request.history or [Message("user")]
    if last.role != "assistant" or last.calls or not english.OUR_QUESTION.match(last.content):
        return None
    if not earlier:
        return None
    asked = Request.at_end_of(earlier)
    return replace(request, text=asked.text, history=asked.history, progress=asked.progress), last


def _joined(first: Request, wanting: Result, request: Request) -> Request:
    label = f" {spaced(wanting.missing[0]).capitalize()}:" if len(wanting.missing) == 1 else ""
    text = first.text.rstrip() + ("." if first.text.rstrip()[-1:].isalnum() else "")
    return replace(first, text=f"{text}{label} {request.text}", progress=first.progress + request.progress)


def resumed(
    decide: Decide, request: Request, catalog: Catalog, questions: int = _MOST_QUESTIONS
) -> Task[tuple[Request, Result]]:
    """The result, and the request as it was read: with the earlier one that it completes, if it does."""
    if questions and (asked := _asked_for(request)) and not request.progress:
        first, wanting = yield from resumed(decide, asked[0], catalog, questions - 1)
        if wanting.function and wanting.question == asked[1].content.strip():
            if english.CALLING_OFF.match(request.text):
                return request, Result(
                    prompt=request.text, status="no_match", confidence=1.0, reason="the request was withdrawn"
                )
            if len(words(request.text)) >= _WORDS_OF_A_REQUEST:
                fresh = replace(request, history=first.history)
                other = yield from decide(fresh, catalog)
                if other.status != "no_match" and other.function != wanting.function and other.confidence >= 0.5:
                    return fresh, other
            whole = _joined(first, wanting, request)
            return whole, (yield from decide(whole, Catalog([catalog[wanting.function]])))
    return request, (yield from decide(request, catalog))
