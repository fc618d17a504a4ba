"""What `--explain` shows."""

from typing import Any

from ..storage.cache import digest
from ..storage.files import to_json
from .grammar import save_grammar
from .terminal import brief, say, table


def _shown(value: Any) -> str:
    return "left out" if value is None else brief(to_json(value), 50)


def explain(explanation: dict[str, Any]) -> None:
    rows = [(f["name"], f"{f['score']:.3f}", f"{f['probability']:.2f}") for f in explanation["functions"]]
    say("\nShortlist\n" + table(("function", "score", "probability"), rows))
    for call in explanation["calls"]:
        _explain_call(call)
    say("")


def _explain_call(call: dict[str, Any]) -> None:
    say(f"\nPrompt\n{call['prompt']}")
    say(f"Grammar: {save_grammar(call['grammar'], 'sampled-' + digest(call['grammar'])[:8])}")
    for argument in (argument for argument in call["arguments"] if argument["options"]):
        options = (f"{_shown(option['value'])} {option['probability']:.2f}" for option in argument["options"])
        say(f"{argument['name']}: {', '.join(options)}")
    for written in call["written"]:
        say(f"Wrote: {written['text']}")
        for pick in written["overruled"]:
            say(
                "  overruled by the grammar at byte {offset}: the model wanted {wanted!r} and got {given!r}".format(
                    **pick
                )
            )
    for edit in call["edits"]:
        wrote, returned = _shown(edit["wrote"]), _shown(edit["returned"])
        say(f"Edit of {edit['parameter']}: the model wrote {wrote}; {returned}, as {edit['why']}")
    if not call["edits"]:
        overruled = any(written["overruled"] for written in call["written"])
        say("No edits" if overruled else "No edits, and the grammar overruled nothing")
