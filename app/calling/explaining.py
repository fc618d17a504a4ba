"""How a result came about, as plain data: for `--explain` and the playground."""

from typing import Any

from ..arguments.draft import Draft
from ..engine.vocabulary import Vocabulary
from ..grammar import call_grammar
from ..strategies.strategy import Proposal

_SHOWN = 5


def _argument(draft: Draft, name: str, request: str) -> dict[str, Any]:
    likeliest = sorted(draft.weighed.get(name, ()), key=lambda option: -option[1])[:_SHOWN]
    about: dict[str, Any] = {"name": name, "options": [{"value": v, "probability": p} for v, p in likeliest]}
    if span := draft.spans.get(name):
        # Words from an earlier turn or the context have no place in the request.
        words = draft.source[slice(*span)]
        start = request.find(words, max(request.find(draft.source.partition("\n")[0]), 0) + span[0])
        about |= {"words": words, "span": (start, start + len(words)) if start >= 0 else None}
    return about


def _draft(draft: Draft, request: str, vocabulary: Vocabulary) -> dict[str, Any]:
    def text(data: bytes) -> str:
        return data.decode(errors="replace")

    return {
        "function": draft.function.name,
        "prompt": text(vocabulary.text(draft.prompt.tokens)) if draft.prompt else "",
        "grammar": call_grammar([draft.function]).text,
        "arguments": [_argument(draft, name, request) for name in {**draft.weighed, **draft.arguments}],
        "written": [
            {
                "text": written.generated.text.strip(),
                "overruled": [
                    {"offset": pick.offset, "wanted": text(pick.wanted), "given": text(pick.text)}
                    for pick in written.generated.picks
                    if pick.by_grammar
                ],
            }
            for written in draft.written
        ],
        "edits": [vars(edit) for edit in draft.edits],
    }


def explanation(proposal: Proposal, vocabulary: Vocabulary) -> dict[str, Any]:
    best = proposal.candidates[:_SHOWN]
    return {
        "request": proposal.request.text,
        "functions": [{"name": c.function.name, "score": c.score, "probability": c.probability} for c in best],
        "calls": [_draft(draft, proposal.request.text, vocabulary) for draft in proposal.drafts],
        "seconds": proposal.seconds,
    }
