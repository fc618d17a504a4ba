"""A view of a trace as plain data, for `--explain` and the playground."""

from typing import Any

from ..engine.vocabulary import Vocabulary
from ..ranking.answers import Answer, Kept
from .pipeline import Trace

_SHOWN = 5


def _argument(argument: Kept, trace: Trace) -> dict[str, Any]:
    about = {"name": argument.name, "value": argument.value, "kept": argument.is_kept}
    about["probability"] = argument.probability
    if span := argument.span:
        source = trace.evidence.mentions.source(span)
        # Words from an earlier turn or the context have no place in the request.
        about |= {"words": trace.evidence.candidates.text_at(span), "span": span if source == "request" else None}
    return about


def _answer(answer: Answer) -> dict[str, Any]:
    function = answer.function.name if answer.function else None
    return {"function": function, "values": answer.values, "missing": answer.missing, "probability": answer.probability}


def explanation(trace: Trace, vocabulary: Vocabulary) -> dict[str, Any]:
    """For a decline, it shows how the nearest call was written."""
    found, ranking = trace.evidence.found, trace.ranking
    shown = next((answer for answer in ranking.answers if answer.function), ranking.answers[0])
    filling = next((filling for filling in found.fillings if filling.function is shown.function), None)
    scores = {listed.function.name: listed.score for listed in trace.evidence.shortlist}
    steps = shown.hypothesis.steps if shown.hypothesis else ()
    return {
        "request": trace.request.text,
        "functions": [{"name": n, "score": scores[n], "probability": p} for n, p in ranking.functions[:_SHOWN]],
        "prompt": vocabulary.text(filling.prompt.tokens).decode(errors="replace") if filling else "",
        "grammar": trace.grammar.text,
        "hypotheses": [{"text": h.text, "logprob": h.logprob} for f in found.fillings for h in f.hypotheses],
        "written": shown.hypothesis.text if shown.hypothesis else None,
        "overruled": [{"offset": s.offset, "wanted": s.refused, "given": s.text} for s in steps if s.refused],
        "arguments": [_argument(argument, trace) for argument in shown.arguments],
        "answers": [_answer(other) for other in ranking.answers[:_SHOWN]],
        "features": [{"name": name, "pull": pull} for name, pull in ranking.deciding],
        "seconds": trace.seconds,
    }
