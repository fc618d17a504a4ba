"""The ranker's features."""

import math
import re

from ..mentions import english
from ..mentions.mentions import leaves
from ..mentions.words import overlap, stop_words, terms, words
from ..retrieval.shortlist import unanswered
from ..search.search import UNREACHED
from ..teaching.usage import NO_PARAMETER, plain_words, spelling, words_around
from .evidence import ArgumentEvidence, Evidence, FunctionEvidence, HypothesisEvidence
from .registry import FEATURES, feature

A, F, H = ArgumentEvidence, FunctionEvidence, HypothesisEvidence
_USUAL_CLOSENESS = 0.4


def squashed(nats: float) -> float:
    """Keeps a sure model's large log-probabilities from drowning every other feature."""
    return math.copysign(math.log1p(abs(nats)), nats)


def _share(part, whole) -> float:
    starts = {term[:4] for term in whole if len(term) > 3}
    return sum(1.0 if term in whole else 0.5 * (term[:4] in starts) for term in part) / len(part) if part else 0.0


def fn(scope, **table):
    for name, f in table.items():
        f.__name__ = name
        feature(scope)(f)


def _logit(lp):
    lp = min(lp, -1e-5)
    return lp - math.log(-math.expm1(lp))


def _nlp(e, name):
    if not e.found.names:
        return 0.0 if name == e.found.fillings[0].function.name else UNREACHED
    return max(e.found.names.get(name, UNREACHED), UNREACHED)


def _own(e: Evidence):
    return e.mentions.masked


def forbidden(f: F):
    text, function = _own(f.request), f.listed.function
    verbs = {*terms(function.name)[:1], *terms(function.description)[:1]}
    refused = {term for match in english.FORBIDDING.finditer(text) for term in terms(match[1])[:1]}
    return bool((verbs & refused) - set(terms(english.FORBIDDING.sub("", text))))


def particle(f: F):
    own, said = english.PARTICLES.intersection(words(f.name)), english.PARTICLES.intersection(words(_own(f.request)))
    return 0 if not (own and said) else 1 if own & said else -1


def _call_lp(f: F):
    if f.filling:
        return f.filling.call_logprob
    return min(x.call_logprob for x in f.request.found.fillings)


def _best_close(e):
    return max((l.closeness if l.closeness is not None else _USUAL_CLOSENESS) for l in e.shortlist)


def _spare_share(f: F):
    said = set(terms(f.request.mentions.own))
    return len(said - f.definition_terms) / max(len(said), 1)


fn("decline",
   decline=lambda e: 1.0,
   decline_named=lambda e: squashed(_nlp(e, None)),
   decline_logprob=lambda e: _nlp(e, None),
   decline_prob=lambda e: math.exp(_nlp(e, None)),
   decline_unasked=lambda e: not e.found.names,
   decline_later=lambda e: bool(e.made),
   decline_later_left=lambda e: bool(e.made) and not unanswered(e.mentions.own, e.made),
   decline_follow=lambda e: bool(e.candidates.request.turns),
   decline_closeness=lambda e: 4 * (_best_close(e) - _USUAL_CLOSENESS),
   decline_question=lambda e: bool(english.QUESTION.search(_own(e))),
   decline_wish=lambda e: bool(english.WISH.search(_own(e))),
   decline_thanks=lambda e: bool(english.THANKS.search(_own(e))),
   decline_forbidding=lambda e: bool(english.FORBIDDING.search(_own(e))),
   decline_length=lambda e: math.log1p(min(len(words(_own(e))), 30)),
   decline_votes=lambda e: 3 * e.examples.votes.get(None, 0.0) if e.examples else 0,
   decline_has_examples=lambda e: bool(e.examples),
)
fn("function",
   name_logprob=lambda f: _nlp(f.request, f.name),
   name_squashed=lambda f: squashed(_nlp(f.request, f.name)),
   willing=lambda f: 0 if f.request.made else squashed(_logit(_call_lp(f))),
   goes_on=lambda f: squashed(_logit(_call_lp(f))) if f.request.made and f.name == f.request.made[-1].name else 0,
   called_again=lambda f: any(c.name == f.name for c in f.request.made),
   behind_alone=lambda f: 4 * max(f.listed.alone - max(l.alone for l in f.request.shortlist), -0.5),
   behind_conv=lambda f: 4 * max(f.listed.in_conversation - max(l.in_conversation for l in f.request.shortlist), -0.5),
   called_last=lambda f: any(c.name == f.name for c in f.request.candidates.request.earlier_calls[-1:]),
   name_said=lambda f: _share(terms(f.name), f.request.mentions.terms),
   described=lambda f: len(f.request.mentions.terms & f.summary_terms) ** 0.5,
   spare_share=_spare_share,
   forbidden=forbidden,
   particle=particle,
   only_asked=lambda f: bool(english.CHANGING.intersection(words(f.name)[:2]) and english.QUESTION.search(_own(f.request))),
   votes=lambda f: 3 * f.request.examples.votes.get(f.name, 0.0) if f.request.examples else 0,
   nearest=lambda f: 3 * (f.request.examples.nearest.get(f.name, 0.0) - max(f.request.examples.nearest.values())) if f.request.examples and f.name in f.request.examples.nearest else 0,
)
fn("unfound",
   unfound=lambda f: 1.0,
   unfilled=lambda f: not f.hypotheses,
   unsearched=lambda f: math.log(max(1 - sum(math.exp(h.hypothesis.logprob) for h in f.hypotheses), 1e-3)),
   unfound_size=lambda f: math.log1p(len(f.parameters)),
   unfound_nested=lambda f: any(not (p.is_closed or p.takes_text or p.takes_number) for p in f.parameters.values()),
   unfound_none=lambda f: not f.parameters,
   unfound_spare=lambda f: math.log1p(len(f.spare_words)) if f.hypotheses else 0,
)


def _untaken(h: H):
    spans = [s for a in h.arguments for s in a.spans] + h.function.request.spans_taken
    return [w for w in h.function.spare_words if not any(overlap(w, s) for s in spans)]


def _numbers_left(h: H):
    m, spans = h.function.request.mentions, [s for a in h.arguments for s in a.spans] + h.function.request.spans_taken
    return min(len({n.span for n in m.numbers if n.span[0] < len(m.own) and m.text[n.span[1] - 1].isdigit() and not any(overlap(n.span, s) for s in spans)}), 2)


def _omitted(h: H):
    return [p for p in h.function.parameters.values() if p.name not in h.hypothesis.values]


fn("hypothesis",
   call_logprob=lambda h: max(h.hypothesis.logprob, -30),
   call_squashed=lambda h: squashed(h.hypothesis.logprob),
   regret=lambda h: squashed(h.hypothesis.logprob - max(o.hypothesis.logprob for o in h.function.hypotheses)),
   end_logprob=lambda h: squashed(h.hypothesis.end_logprob),
   argument_count=lambda h: sum(not a.refusal for a in h.arguments),
   required_count=lambda h: sum(a.parameter.required for a in h.arguments),
   has_required=lambda h: any(a.parameter.required for a in h.arguments),
   no_parameters=lambda h: not h.function.parameters,
   words_left=lambda h: math.log1p(len(_untaken(h))),
   numbers_left=_numbers_left,
   repeats_call=lambda h: any(c.name == h.function.name and all(h.hypothesis.values.get(k) == v for k, v in c.parameters.items()) for c in h.function.request.made),
   nulls=lambda h: sum(bool(a.refusal) for a in h.arguments),
   omitted_said=lambda h: sum(any(isinstance(c, str) and h.function.request.mentions.places(c) != [] for c in p.node.choices[:50]) for p in _omitted(h)),
)


def _own_terms(a: A):
    others = [p for p in a.function.parameters.values() if p.name != a.parameter.name]
    return a.parameter.terms - {t for p in others for t in p.terms} - set(terms(a.function.name))


def _is_flag(a: A):
    return isinstance(a.argument.value, bool)


def _is_choice(a: A):
    return a.parameter.is_closed and not _is_flag(a)


def _nested(a: A):
    return isinstance(a.argument.value, list | dict)


def _support(a: A):
    known = set(terms(a.mentions.text))
    shares = [1.0 if a.mentions.places(l) else _share(terms(l), known) if isinstance(l, str) else 0.0 for l in leaves(a.argument.value) if not isinstance(l, bool | None)]
    return sum(shares) / len(shares) if shares else 0.0


def _made_up(a: A):
    return not (a.span or a.parameter.is_closed or _nested(a))


def _shared(a: A):
    def strength(x): return x.argument.key_logprob + x.argument.value_logprob + 5 * x.parameter.required
    places = len({s.span for s in a.sources if s.span})
    return sum(o is not a and strength(o) >= strength(a) and any(overlap(s, t) for s in a.spans for t in o.spans) for o in a.call.arguments) >= max(places, 1)


def _spare_inside(a: A):
    return sum(any(overlap(w, s) for s in a.spans) for w in a.function.spare_words)


def _spare_beside(a: A):
    if not a.copied: return 0
    others = [s for o in a.call.arguments if o is not a for s in o.spans]
    return sum((w[1] + 1 == a.span[0] or w[0] - 1 == a.span[1]) and not any(overlap(w, s) for s in others) for w in a.function.spare_words)


def _moment(a: A):
    if not a.span or a.parameter.is_closed: return 0
    wants = bool(english.DATE_WORDING.search(a.parameter.wording) or re.search(r"(?i)\b(?:time|when|hour)\b",a.parameter.wording)) or a.has_source("date")
    has = any(overlap(m.span, a.span) for m in (*a.mentions.days, *a.mentions.clocks))
    return wants, has


def _agrees(a: A):
    near = [m.end() for m in re.finditer(r"\w+", a.mentions.own) if _own_terms(a) & set(terms(m[0]))]
    texts = [a.mentions.own[max(end - 30, 0) : end + 12] for end in near]
    return 0 if not texts else 1 if a.argument.value != any(english.NEGATION.search(t) for t in texts) else -1


def _ex(a: A):
    return a.function.request.examples


def _inside(a: A):
    return plain_words(a.mentions.text[slice(*a.span)]) or [""]


def _u(f):
    return lambda a: f(a, _ex(a).usage) if _ex(a) and a.span else 0


def _edge_terms(a):
    return [t for w in {a.copied[0], a.copied[-1]} for t in terms(w)] if a.copied else []


fn("argument",
   optional=lambda a: not a.parameter.required,
   required=lambda a: a.parameter.required,
   kept=lambda a: 1.0,
   key_logprob=lambda a: 0 if a.parameter.required else squashed(a.argument.key_logprob),
   value_logprob=lambda a: squashed(a.argument.value_logprob - a.argument.overruled),
   overruled=lambda a: squashed(a.argument.overruled),
   value_sure=lambda a: squashed(_logit(a.argument.value_logprob)),
   closed_sure=lambda a: squashed(_logit(a.argument.value_logprob)) if a.parameter.is_closed else 0,
   made_up=_made_up,
   made_up_support=lambda a: _support(a) if _made_up(a) else 0,
   made_up_pattern=lambda a: _made_up(a) and bool(english.PATTERN_WORDING.search(a.parameter.wording)),
   made_up_required=lambda a: _made_up(a) and a.parameter.required,
   empty=lambda a: a.argument.value in ("", [], {}, None),
   nested=_nested,
   nested_support=lambda a: _support(a) if _nested(a) else 0,
   flag=_is_flag,
   flag_false=lambda a: a.argument.value is False,
   flag_agrees=lambda a: _agrees(a) if _is_flag(a) else 0,
   choice=_is_choice,
   choice_said=lambda a: _is_choice(a) and max(bool(a.span), _share(terms(str(a.argument.value)), a.mentions.terms)),
   closed_required=lambda a: a.parameter.is_closed and a.parameter.required,
   rival_said=lambda a: _is_choice(a) and not a.span and any(isinstance(c, str) and a.mentions.places(c) != [] for c in a.parameter.node.choices[:50]),
   is_default=lambda a: "default" in a.parameter.node.notes and a.parameter.node.notes["default"] == a.argument.value,
   parameter_said=lambda a: min(len(_own_terms(a) & a.mentions.terms), 2) / 2,
   name_beside=lambda a: bool(_own_terms(a) & set(terms(" ".join(words(a.text_before())[-3:] + words(a.text_after())[:1])))),
   other_beside=lambda a: any((p.name_terms - a.parameter.terms) & set(terms(" ".join(words(a.text_before())[-2:] + words(a.text_after())[:1]))) for p in a.function.parameters.values()),
   shares_words=_shared,
   spare_inside=lambda a: math.log1p(_spare_inside(a)),
   spare_beside=_spare_beside,
   echoes_definition=lambda a: _share(terms(a.argument.value), a.function.summary_terms | a.parameter.name_terms) if a.copied else 0,
   edge_echoes=lambda a: any(t in a.function.summary_terms | a.parameter.name_terms for t in _edge_terms(a)),
   starts_small=lambda a: bool(a.copied) and a.copied[0] in stop_words(),
   ends_small=lambda a: bool(a.copied) and a.copied[-1] in stop_words(),
   holds_preposition=lambda a: bool(english.PREPOSITIONS.intersection(a.copied[1:])),
   opens_turn=lambda a: bool(a.copied) and not a.text_before(),
   after_preposition=lambda a: bool(a.copied) and bool(english.PREPOSITIONS.intersection([w for w in words(a.text_before()) if w not in english.ARTICLES][-1:])),
   before_pause=lambda a: bool(a.copied) and not re.match(r" ?\w", a.text_after()),
   copy=lambda a: bool(a.copied),
   copy_length=lambda a: min(len(a.copied), 8) / 4,
   capitalised=lambda a: bool(a.copied) and bool(a.text_before()) and a.argument.value[:1].isupper(),
   cuts_name=lambda a: bool(a.copied) and bool(re.match(r",? [A-Z](?!\b)", a.text_after()) or re.search(r". [A-Z]\w+ $", a.text_before())),
   cuts_word=lambda a: bool(a.span) and bool(re.match(r"[-_.@/:'’]?[A-Za-z0-9]", a.text_after()) or re.search(r"[A-Za-z0-9][-_.@/:'’]?$", a.text_before())) and bool(a.copied or re.search(r"\w[-_.@/:]?$", a.text_before())),
   cuts_marked=lambda a: bool(a.span) and any(m.span != a.span and overlap(m.span, a.span) for m in a.mentions.marked if m.kind == "quoted"),
   ends_mark=lambda a: bool(a.copied) and not a.argument.value[-1:].isalnum() and not a.has_source("quoted", "code"),
   marked=lambda a: a.has_source("quoted", "code", "tail", "json"),
   worked_out=lambda a: a.has_source("date", "converted", "bound", "symbol"),
   passes_worked_out=lambda a: not a.has_source("date", "converted") and any(c.kind in ("date", "converted") and (not a.span or overlap(c.span, a.span)) for c in a.function.request.candidates.offered(a.parameter)),
   number=lambda a: a.has_source("number"),
   moment_fits=lambda a: _moment(a) == (True, True),
   moment_unwanted=lambda a: _moment(a) == (False, True),
   moment_lacking=lambda a: _moment(a) == (True, False),
   withdrawn=lambda a: bool(a.span) and all(a.mentions.is_withdrawn(s.span) for s in a.sources if s.span),
   from_earlier=lambda a: bool(a.span) and a.mentions.source(a.span) not in ("request", "context"),
   from_context=lambda a: bool(a.span) and a.mentions.source(a.span) == "context",
   listed_item=lambda a: any(s.span in a.mentions.items for s in a.sources),
   taken_before=lambda a: any(overlap(s, t) for s in a.spans for t in a.function.request.spans_taken),
   new_later=lambda a: bool(a.function.request.made) and bool(a.spans) and not any(overlap(s, t) for s in a.spans for t in a.function.request.spans_taken),
   wants_id_plain=lambda a: bool(a.copied) and bool(english.IDENTIFIERS & a.parameter.terms) and not a.has_source("code", "quoted") and not any(c.isdigit() for c in a.argument.value),
   crowded=lambda a: 0 if a.parameter.required else math.log(max(len(a.function.parameters), 1)),
   ex_key=lambda a: _ex(a).usage.near_share(a.function.name, _ex(a).nearness, lambda args: a.argument.name in args) if _ex(a) and not a.parameter.required else 0,
   ex_value_near=lambda a: _ex(a).usage.near_share(a.function.name, _ex(a).nearness, lambda args: a.argument.name in args and spelling(args[a.argument.name]) == spelling(a.argument.value)) if _ex(a) and a.parameter.is_closed else 0,
   ex_value=lambda a: _ex(a).usage.share("value", spelling(a.argument.value), a.argument.name) if _ex(a) and a.span else 0,
   ex_inside=_u(lambda a, u: sum(u.share("inside", w, a.argument.name) for w in _inside(a)) / len(_inside(a))),
   ex_outside=_u(lambda a, u: max(u.share("inside", w, NO_PARAMETER) for w in (_inside(a)[0], _inside(a)[-1]))),
   ex_around=_u(lambda a, u: sum(u.share(p, w, a.argument.name) for p, w in zip(("before", "after"), words_around(a.mentions.text, a.span)))),
   ex_goes_on=_u(lambda a, u: sum(u.share("inside", w, a.argument.name) for w in words_around(a.mentions.text, a.span))),
)


def fingerprint():
    return ""
