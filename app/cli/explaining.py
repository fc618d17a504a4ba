"""What `--explain` shows."""

from typing import Any

from ..storage.cache import digest
from ..storage.files import to_json
from .grammar import save_grammar
from .terminal import brief, say, table


def _answer(answer: dict[str, Any]) -> str:
    if not answer["function"]:
        return "no function fits"
    lacks = f", lacking {', '.join(answer['missing'])}" if answer["missing"] else ""
    return brief(f"{answer['function']} {to_json(answer['values'])}{lacks}", 100)


def explain(why: dict[str, Any]) -> None:
    functions = [(f["name"], f"{f['score']:.3f}", f"{f['probability']:.2f}") for f in why["functions"]]
    say("\nShortlist\n" + table(("function", "score", "probability"), functions))
    say(f"\nPrompt\n{why['prompt']}")
    say(f"Grammar: {save_grammar(why['grammar'], 'sampled-' + digest(why['grammar'])[:8])}")
    hypotheses = [(f"{h['logprob']:.2f}", brief(h["text"], 140)) for h in why["hypotheses"]]
    say("\nHypotheses\n" + table(("log-probability", "text"), hypotheses))
    if why["written"]:
        say(f"\nWrote: {why['written']}")
        for step in why["overruled"]:
            say("  at character {offset} the model wanted {wanted!r}, and the grammar gave {given!r}".format(**step))
        if not why["overruled"]:
            say("  the grammar overruled nothing")
    for argument in why["arguments"]:
        source = f", from {brief(argument['words'], 50)!r}" if "words" in argument else ""
        verdict = "kept" if argument["kept"] else "dropped"
        say(f"  {argument['name']}: {verdict} at {argument['probability']:.2f}{source}")
    say(
        "\nAnswers\n"
        + table(("probability", "answer"), [(f"{a['probability']:.2f}", _answer(a)) for a in why["answers"]])
    )
    features = [(f["name"], f"{f['pull']:+.2f}") for f in why["features"]]
    say("\nCalling (+) against declining (-)\n" + table(("feature", "pull"), features) + "\n")
