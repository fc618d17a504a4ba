"""What a model is shown: how many functions, how much context, and in which prompt format."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from ..candidates import Candidates
from ..catalog import Catalog, Function
from ..conversation import Call, Request
from ..dialects import adapted
from ..dialects.adapted import AdaptedPrompts
from ..dialects.prompts import ChatPrompts, PromptFormat, decline_name
from ..dialects.signatures import LONGEST_SUMMARY, listing
from ..dialects.tuned import TunedPrompts
from ..engine.jobs import Task, without_engine
from ..errors import InputError
from ..grammar import Grammar, Walker, request_grammar
from ..grammar.call_form import JSON_CALL
from ..mentions.texts import narrowed
from ..ranking.profile import Profile, tuned_profile
from ..ranking.store import pooled_profile
from ..retrieval.shortlist import Listed, shortlist
from ..retrieval.text import parameter_text, summary
from ..search.search import Trust
from ..search.thinking import thought
from ..teaching.example_set import Neighbours
from .options import Options
from .runtime import Runtime

# A catalogue up to the first size is listed whole, so that requests share its prefix; of a larger one, the best few.
LISTED_WHOLE, LISTED_BEST = 48, 8
# A tuned model is shown no list, so only the grammar's size limits its choice.
_TUNED_CHOICE = 64
# A longer list slows every token that is evaluated beside it, and small models choose no better from it.
_TOKENS_LISTED_WHOLE = 1500
# Estimates, since a request's grammar must be the same with no model loaded.
_BYTES_A_TOKEN, _TOKENS_A_FUNCTION, _TOKENS_OF_TEMPLATE = 4, 20, 200
# Of a longer context, the model is shown the lines that bear on the request.
_CONTEXT_CHARACTERS = 1200
_CLEAR_LEAD = 0.15
_ADAPTED = Trust(retrieval_nats=6.0, fills_favourite=False, longest_list=12, lists_one=False)


@dataclass(frozen=True)
class Plan:
    prompts: PromptFormat
    profile: Profile
    shortlist: Sequence[Listed]
    # For each function, the parameters whose values need not be among the candidates.
    free: Mapping[str, Sequence[str]] = field(default_factory=dict)
    trust: Trust = field(default_factory=Trust)

    @property
    def functions(self) -> list[Function]:
        return [listed.function for listed in self.shortlist]

    def within(self, grammar: Grammar) -> "Plan":
        """With only the functions that a user's own grammar can call."""
        walker, head = Walker(grammar), self.prompts.form.head
        if not (allowed := [listed for listed in self.shortlist if walker.allows(head(listed.function.name))]):
            raise InputError(
                f"{grammar.title}: allows no call of a function on this request's shortlist; "
                f"for this model, one begins with {head(self.functions[0].name)}…"
            )
        return replace(self, shortlist=allowed)


def _tokens_in(lines: Sequence[str]) -> int:
    return len("\n".join(lines).encode(errors="replace")) // _BYTES_A_TOKEN


def _listing_size(catalog: Catalog, request: Request, context_size: int, is_adapted: bool = False) -> int:
    """How many functions to list: all of a small catalogue, else the best few that the context has room for."""
    said = replace(request, context=request.facts[:_CONTEXT_CHARACTERS], history=request.turns).messages
    room = (
        context_size
        - _TOKENS_OF_TEMPLATE
        - sum(len(message.whole_text.encode(errors="replace")) for message in said) // 3
    )
    summaries = (f.name + f.description[:LONGEST_SUMMARY] for f in islice(catalog, LISTED_WHOLE))
    sizes = [_TOKENS_A_FUNCTION + len(summary.encode(errors="replace")) // _BYTES_A_TOKEN for summary in summaries]
    if len(catalog) <= LISTED_WHOLE and sum(sizes) <= min(_TOKENS_LISTED_WHOLE, room // 2):
        return len(catalog)
    if len(catalog) <= LISTED_WHOLE and is_adapted and _tokens_in(listing(list(catalog))) <= room // 2:
        return len(catalog)
    return max(min(LISTED_BEST, room // (2 * max(sizes))), 1)


def shortlisted(
    runtime: Runtime, request: Request, catalog: Catalog, made: Sequence[Call], examples: Neighbours | None
) -> Task[list[Listed]]:
    """With the function that was called last, and those that the nearest examples call."""
    count = _listing_size(catalog, request, runtime.engine.context_size, runtime.dialect.is_adapted)
    voted = sorted(examples.votes, key=lambda name: -examples.votes[name])[:2] if examples else []
    names = [*(call.name for call in [*request.earlier_calls, *made][-1:]), *voted]
    also = [catalog[name] for name in names if name and name in catalog]
    return shortlist(
        request, runtime.index(catalog, request.text), _TUNED_CHOICE if runtime.tuning else count, made, also
    )


def with_votes(shortlist: Sequence[Listed], examples: Neighbours | None) -> list[tuple[Function, float]]:
    """Retrieval's scores, raised for the functions that the nearest examples call."""
    votes = examples.votes if examples else {}
    return [(listed.function, listed.score + votes.get(listed.function.name, 0.0) / 2) for listed in shortlist]


def grammar_for(runtime: Runtime, request: Request, catalog: Catalog, require_call: bool = False) -> Grammar:
    """A request's grammar in JSON, as the pipeline makes it, but with no language model."""
    request.check_size()
    also = [catalog[call.name] for call in request.earlier_calls[-1:] if call.name in catalog]
    count, index = (
        _listing_size(catalog, request, runtime.settings.context_size),
        runtime.index(catalog, request.text),
    )
    listed = without_engine(shortlist(request, index, count, also=also))
    functions = [entry.function for entry in listed]
    decline = None if require_call else decline_name(functions)
    return request_grammar(functions, Candidates(with_room(request, listed)), decline=decline)


def with_room(request: Request, shortlist: Sequence[Listed] = ()) -> Request:
    """With its system messages and context as one text, cut to the lines that bear on it if they are long."""
    likeliest = [f"{summary(listed.function)} {parameter_text(listed.function)}" for listed in shortlist[:1]]
    facts = narrowed(request.facts, " ".join([request.text, *likeliest]), _CONTEXT_CHARACTERS)
    cut = f"the system prompt and context were cut from {len(request.facts):,} to {len(facts):,} characters"
    cuts = request.cuts if facts == request.facts else (*request.cuts, cut)
    return replace(request, context=facts, history=request.turns, cuts=cuts)


def candidates_for(runtime: Runtime, request: Request, shortlist: Sequence[Listed]) -> Candidates:
    """A tuned model's context is cut as it was in training, where there was no shortlist."""
    return Candidates(with_room(request, () if runtime.tuning else shortlist))


def plan_for(
    runtime: Runtime, candidates: Candidates, shortlist: Sequence[Listed], options: Options, earlier: Sequence[Call]
) -> Task[Plan]:
    plan = yield from _for_model(runtime, candidates, shortlist, options, earlier)
    return plan.within(options.grammar) if options.grammar and not earlier else plan


def _is_in_json(grammar: Grammar) -> bool:
    """As `app grammar` prints one. An adapted model still writes that, in its family's own prompts."""
    return Walker(grammar).allows(JSON_CALL.before_name)


def _for_model(
    runtime: Runtime, candidates: Candidates, shortlist: Sequence[Listed], options: Options, earlier: Sequence[Call]
) -> Task[Plan]:
    """A tuned model reads its own format for the first call of a function that it was taught, and else its base's."""
    request, tuning = candidates.request, runtime.tuning
    if tuning and tuning.knows(shortlist[0].function) and not (earlier or request.progress or options.think):
        # A model that was never shown a request to decline cannot tell one by itself.
        profile = tuned_profile(tuning.caution) if tuning.declines else runtime.profile
        taught = [listed for listed in shortlist if tuning.knows(listed.function)]
        return Plan(TunedPrompts(runtime.dialect, candidates, tuning.layouts), profile, taught, tuning.implied)
    if tuning:
        shortlist = shortlist[:LISTED_BEST]
    functions = [listed.function for listed in shortlist]
    profile, is_adapted = runtime.profile, runtime.dialect.is_adapted
    if runtime.toolgen and runtime.toolgen.practice(functions[0]):  # it was taught which choices requests imply
        profile = replace(profile, weights={**profile.weights, "unspoken_choice": 0.0})
    # An adapter was not taught to think, nor to fill a function that the request does not ask for, as a lookup is.
    if is_adapted and not (options.think or options.is_asked_for or (options.grammar and _is_in_json(options.grammar))):
        own = AdaptedPrompts(runtime.dialect, candidates, decline_name(functions, adapted.DECLINE), earlier)
        return Plan(own, profile, shortlist, trust=_ADAPTED)
    prompts = ChatPrompts(runtime.dialect, candidates, decline_name(functions), earlier)
    if options.think:
        prompts = replace(prompts, thought=(yield from thought(runtime.dialect, request, functions)))
    # Retrieval does not read instructions or results. A ToolGen model has had its say in retrieval.
    lead = 0.0 if runtime.toolgen else math.inf if request.facts or request.progress else _CLEAR_LEAD
    return Plan(prompts, pooled_profile() if is_adapted else profile, shortlist, trust=Trust(lead))
