"""The answer to our own question completes the call that it was asked for. Nothing is remembered: the history tells."""

import re
from collections.abc import Callable
from dataclasses import replace

from ..candidates import parameters_of
from ..catalog import Catalog
from ..conversation import Call, Message, Request
from ..engine.jobs import Task
from ..mentions import english
from ..mentions.words import spaced, words
from . import choosing
from .result import Result, Source

Decide = Callable[[Request, Catalog], Task[Result]]
# An answer this long may be a new request.
_WORDS_OF_A_REQUEST = 3
_MOST_QUESTIONS = 6
# An id, a path or an address, and nothing else.
_BARE = re.compile(r"(?=.*(?:[\d/\\@]|\w[._]\w))[!-~]*[\w/\\]", re.ASCII)


def _asked_for(request: Request) -> tuple[Request, Message] | None:
    """The request before this one and the question that it got, if that reads like one of ours."""
    *earlier, last = request.history or [Message("user")]
    is_ours = english.OUR_QUESTION.match(last.content) or choosing.QUESTION.match(last.content)
    if last.role != "assistant" or last.calls or not is_ours or not earlier:
        return None
    asked = Request.at_end_of(earlier)
    return replace(request, text=asked.text, history=asked.history, progress=asked.progress), last


def _joined(first: Request, wanting: Result, request: Request) -> Request:
    label = f" {spaced(wanting.missing[0]).capitalize()}:" if len(wanting.missing) == 1 else ""
    text = first.text.rstrip() + ("." if first.text.rstrip()[-1:].isalnum() else "")
    return replace(first, text=f"{text}{label} {request.text}", progress=first.progress + request.progress)


def _taken(wanting: Result, text: str, catalog: Catalog) -> Result | None:
    """A bare id or path is the one that was asked for."""
    function = catalog[str(wanting.function)]
    asked = next((p for p in parameters_of(function) if (p.name,) == wanting.missing and p.wants_identifier), None)
    if not (asked and _BARE.fullmatch(text)) or function.compiled.violation(wanting.found | {asked.name: text}):
        return None
    call = Call(function.name, function.compiled.conform(wanting.found | {asked.name: text}))
    sources = wanting.sources | {asked.name: Source("request", text, 1.0)}
    return Result(
        prompt=text,
        status="ok",
        calls=(call,),
        function=call.name,
        confidence=wanting.confidence,
        all_sources=(sources,),
    )


def _dated(result: Result, text: str) -> Result:
    """The earlier request was read as part of this one, but its values are from the history."""

    def dated(source: Source) -> Source:
        is_earlier = source.origin == "request" and str(source.text) not in text
        return replace(source, origin="history") if is_earlier else source

    return replace(result, all_sources=tuple({k: dated(s) for k, s in one.items()} for one in result.all_sources))


def _after_question(
    decide: Decide, first: Request, wanting: Result, request: Request, catalog: Catalog
) -> Task[tuple[Request, Result]]:
    """The words answer the question, withdraw the request, or ask for something else."""
    text, whole = request.text.strip(), _joined(first, wanting, request)
    if plain := choosing.picked(wanting, text) or _taken(wanting, text, catalog):
        return whole, _dated(plain, text)
    if english.CALLING_OFF.match(text):
        return request, Result(prompt=text, status="no_match", confidence=1.0, reason="the request was withdrawn")
    fresh, other = replace(request, history=first.history), None
    if len(words(text)) >= _WORDS_OF_A_REQUEST and not _BARE.fullmatch(text):
        other = yield from decide(fresh, catalog)
        is_new = other.function != wanting.function or not wanting.missing
        if other.status != "no_match" and is_new and other.confidence >= 0.5:
            return fresh, other
    names = dict.fromkeys([str(wanting.function), *(choice.call.name for choice in wanting.choices)])
    result = yield from decide(whole, Catalog(catalog[name] for name in names))
    if other and other.status == "no_match" and result.question == wanting.question:
        return fresh, other  # it is about something else, so asking again would trap the user
    return whole, _dated(result, text)


def resumed(
    decide: Decide, request: Request, catalog: Catalog, questions: int = _MOST_QUESTIONS
) -> Task[tuple[Request, Result]]:
    """The result, and the request as it was read: with the earlier one that it completes, if it does."""
    if questions and (asked := _asked_for(request)) and not request.progress:
        first, wanting = yield from resumed(decide, asked[0], catalog, questions - 1)
        if wanting.function and wanting.question == asked[1].content.strip():
            return (yield from _after_question(decide, first, wanting, request, catalog))
    return request, (yield from decide(request, catalog))
