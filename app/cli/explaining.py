"""What `--explain` shows."""

from typing import TYPE_CHECKING, Any

from ..storage.cache import digest
from ..storage.files import to_json
from .grammar import save_grammar
from .terminal import brief, say, table

if TYPE_CHECKING:
    from ..arguments.draft import Draft
    from ..engine.vocabulary import Vocabulary
    from ..strategies.strategy import Proposal

_SHOWN = 5


def _shown(value: Any) -> str:
    return "left out" if value is None else brief(to_json(value), 50)


def explain(proposal: "Proposal", vocabulary: "Vocabulary") -> None:
    rows = [(c.function.name, f"{c.score:.3f}", f"{c.probability:.2f}") for c in proposal.candidates[:_SHOWN]]
    say("\nShortlist\n" + table(("function", "score", "probability"), rows))
    for draft in proposal.drafts:
        _explain_draft(draft, vocabulary)
    say("")


def _explain_draft(draft: "Draft", vocabulary: "Vocabulary") -> None:
    from ..grammar import call_grammar

    if draft.prompt:
        say(f"\nPrompt\n{vocabulary.text(draft.prompt.tokens).decode(errors='replace')}")
    grammar = call_grammar([draft.function])
    say(f"Grammar: {save_grammar(grammar, f'sampled-{digest(grammar.text)[:8]}')}")
    for name, options in draft.weighed.items():
        likeliest = sorted(options, key=lambda option: -option[1])[:_SHOWN]
        say(f"{name}: " + ", ".join(f"{_shown(value)} {share:.2f}" for value, share in likeliest))
    for written in draft.written:
        say(f"Wrote: {written.generated.text.strip()}")
        for pick in (pick for pick in written.generated.picks if pick.by_grammar):
            wanted, given = (text.decode(errors="replace") for text in (pick.wanted, pick.text))
            say(f"  overruled by the grammar at byte {pick.offset}: the model wanted {wanted!r} and got {given!r}")
    for edit in draft.edits:
        say(f"Edit of {edit.parameter}: the model wrote {_shown(edit.wrote)}; {_shown(edit.returned)}, as {edit.why}")
    if not draft.edits:
        say("No edits")
