"""What the conversation and the definition say for or against an option, as named signals."""

import math
import re
from collections.abc import Sequence
from typing import Any

from ..mentions import english
from ..mentions.mentions import Mentions, leaves
from ..mentions.words import Span, overlap, stop_words, terms, words
from .options import Option, Parameter, parameters_of

_NEAR = 24
_WHOLE_TEXTS = ("quoted", "tail")
_PIECE_END = re.compile(r"[,;]|\. | or | and ")


def _share(part: Sequence[str] | set[str], whole: set[str]) -> float:
    """Of the terms that are among the others, or that begin as one of them does."""
    starts = {term[:4] for term in whole if len(term) > 3}
    return sum(1.0 if term in whole else 0.5 * (term[:4] in starts) for term in part) / len(part) if part else 0.0


def support(value: Any, mentions: Mentions) -> float:
    """How much of a value the conversation has, from 0 to 1."""
    known = set(terms(mentions.text))
    shares = [
        1.0 if mentions.places(leaf) else _share(terms(leaf), known) if isinstance(leaf, str) else 0.0
        for leaf in leaves(value)
        if not isinstance(leaf, bool | None)
    ]
    return sum(shares) / len(shares) if shares else 0.0


def _own_terms(parameter: Parameter) -> set[str]:
    others = parameters_of(parameter.function).others(parameter)
    return parameter.terms - {term for other in others for term in other.terms} - set(terms(parameter.function.name))


def about_parameter(parameter: Parameter, mentions: Mentions, listed: Sequence[Option]) -> dict[str, float]:
    own = _own_terms(parameter)
    return {
        "required": parameter.required,
        "named": _share(parameter.name_terms & own, mentions.terms),
        "described": min(len(own & mentions.terms), 2) / 2,
        "alone": 1 / len(parameters_of(parameter.function)),
        "has_default": "default" in parameter.node.notes,
        "wants_format": bool(english.FORMAT_WORDING.search(parameter.wording)),
        "wants_composing": bool(english.COMPOSED_WORDING.search(parameter.wording)),
        "wants_pattern": parameter.is_pattern,
        "wants_identifier": bool(english.IDENTIFIERS & parameter.terms),
        "moment_on_offer": any(option.kind == "moment" for option in listed),
        "must_choose": parameter.required and parameter.is_closed,
        "choice_on_offer": any(option.kind == "choice" and option.places for option in listed),
    }


def _edges(span: Span, mentions: Mentions) -> dict[str, float]:
    """Whether the words look like a whole phrase."""
    text, (start, end) = mentions.text, span
    inside = words(text[start:end]) or [""]
    before, after = text[max(start - _NEAR, 0) : start].rpartition("\n")[2], text[end : end + _NEAR].partition("\n")[0]
    previous, following = ["", "", *words(before)], [*words(after), ""]
    pause = not re.match(r" ?\w", after)
    return {
        "length": min(len(inside), 8) / 4,
        "one_word": len(inside) == 1,
        "starts_article": inside[0] in english.ARTICLES,
        "starts_preposition": inside[0] in english.PREPOSITIONS,
        "starts_small": inside[0] in stop_words(),
        "all_small": all(word in stop_words() for word in inside),
        "holds_preposition": bool(english.PREPOSITIONS.intersection(inside[1:])),
        "opens_turn": not before,
        "after_article": previous[-1] in english.ARTICLES,
        "after_preposition": previous[-1 - (previous[-1] in english.ARTICLES)] in english.PREPOSITIONS,
        "after_naming": previous[-1] in english.NAMING,
        "after_small": previous[-1] in stop_words(),
        "before_pause": pause,
        "before_small": not pause and following[0] in stop_words(),
        "capitalised": bool(before) and text[start : start + 1].isupper(),
        "cuts_name": bool(re.match(r",? [A-Z](?!\b)", after)) or bool(re.search(r". [A-Z]\w+ $", before)),
        "cuts_marked": any(m.span != span and overlap(m.span, span) for m in mentions.marked if m.kind in _WHOLE_TEXTS),
        "cuts_word": bool(re.match(r"[-_.@/:'’]?\w", after) or re.search(r"\w[-_.@/:'’]?$", before)),
    }


def _surroundings(span: Span, parameter: Parameter, mentions: Mentions) -> dict[str, float]:
    text, others = mentions.text, parameters_of(parameter.function).others(parameter)
    before, after = words(text[max(span[0] - _NEAR, 0) : span[0]])[-3:], words(text[span[1] : span[1] + _NEAR])[:1]
    near, own = set(terms(" ".join(before + after))), _own_terms(parameter)
    function = set(terms(f"{parameter.function.name} {parameter.function.description}"))
    lead = [word for word in before[-2:] if word in english.PREPOSITIONS][-1:]
    signals = {
        "beside_own": bool(near & own),
        "beside_other": any(near & (other.name_terms - parameter.terms) for other in others),
        "beside_function": bool(function.intersection(terms(" ".join(before[-1:] + after)))),
        "led_by_other": bool(lead) and any(lead[0] in words(other.name) for other in others),
        "withdrawn": mentions.is_withdrawn(span),
    }
    for kind, wording, moments in (
        ("day", english.DATE_WORDING, mentions.days),
        ("clock", english.TIME_WORDING, mentions.clocks),
    ):
        wanted = "wanted" if wording.search(parameter.wording) else "unwanted"
        signals[f"{kind}_{wanted}"] = any(overlap(moment.span, span) for moment in moments)
    signals["whole_moment"] = any(moment.span == span for moment in (*mentions.days, *mentions.clocks))  # type: ignore[attr-defined]
    if parameter.takes_number and parameter.unit is not None:
        units = [m.unit for m in mentions.measures if overlap(m.span, span)]
        signals |= {"own_unit": parameter.unit in units, "other_unit": any(unit != parameter.unit for unit in units)}
    return {name: float(value) for name, value in signals.items()}


def _in_context(option: Option, parameter: Parameter, mentions: Mentions) -> dict[str, float]:
    labels = [set(terms(mentions.items[place])) for place in option.places if place in mentions.items]
    others = {term for other in parameters_of(parameter.function).others(parameter) for term in other.terms}
    return {
        "item": bool(labels),
        "label_own": max((_share(label, parameter.terms) for label in labels), default=0.0),
        "label_other": any(label & others and not label & parameter.terms for label in labels),
        "inside_item": any(
            mentions.source(place) != "context" and overlap(place, own) and own != place
            for item in mentions.items
            for place in mentions.places(mentions.text[slice(*item)])
            for own in option.places[:1]
        ),
    }


def _in_description(option: Option, parameter: Parameter, mentions: Mentions) -> dict[str, float]:
    """A description may list the choices, or explain codes: "1 for plumbing, 2 for painting"."""
    value = option.value
    spelled = re.compile(rf"(?<![\w.-]){re.escape(str(value))}(?![\w-]|\.\d)", re.IGNORECASE)
    pieces = [piece for piece in _PIECE_END.split(parameter.description) if spelled.search(piece)] if value else []
    # A copy is no code: the words beside "Town" in an example are the rest of "Cape Town".
    meaning = set() if option.kind == "copy" else set(terms(spelled.sub("", " ".join(pieces))))
    said = [_share([term], mentions.terms) for term in meaning - parameters_of(parameter.function).function_terms]
    return {"stated": bool(pieces), "meaning_said": max(said, default=0.0)}


def about_rest(option: Option, parameter: Parameter, mentions: Mentions, taken: Sequence[Span]) -> dict[str, float]:
    """The words that nothing accounts for yet. They are where a value is, or what implies one."""
    known = parameters_of(parameter.function).function_terms
    free = [span for span, term in mentions.placed_terms if term not in known]
    free = [span for span in free if not any(overlap(span, other) for other in taken)]
    if not option.span:
        return {"words_left": math.log1p(len(free)), "words_imply": math.log1p(len(free))}
    start, end = option.span
    inside = sum(overlap(span, option.span) for span in free)
    return {
        "words_left": math.log1p(len(free) - inside),
        "words_taken": math.log1p(inside),
        "free_before": any(span[1] + 1 == start for span in free),
        "free_after": any(span[0] - 1 == end for span in free),
        "starts_known": any(span[0] == start and term in known for span, term in mentions.placed_terms),
        "ends_known": any(span[1] == end and term in known for span, term in mentions.placed_terms),
    }


def about_option(option: Option, parameter: Parameter, mentions: Mentions) -> dict[str, float]:
    value, function = option.value, parameter.function
    own = terms(value) if isinstance(value, str) else []
    choices = [choice for other in parameters_of(function).others(parameter) for choice in other.node.choices[:50]]
    signals = {option.kind: 1.0, **{f"in_{mentions.source(place)}": 1.0 for place in option.places}}
    signals |= {
        "pointed_at": _share(own, mentions.terms),
        "is_default": "default" in parameter.node.notes and value == parameter.node.notes["default"],
        "echoes_function": _share(own, set(terms(function.name))),
        "echoes_summary": _share(own, set(terms(function.description))),
        "echoes_description": _share(own, parameter.terms),
        "anothers_choice": _share(own, set(terms(" ".join(map(str, choices))))),
    }
    if option.kind in ("copy", "written", "number") and not isinstance(value, list | dict):
        signals |= _in_description(option, parameter, mentions)
    if option.kind in ("copy", "written"):
        signals[f"{option.kind}_for_format"] = bool(english.FORMAT_WORDING.search(parameter.wording))
        signals[f"{option.kind}_for_required"] = parameter.required
    if option.kind == "flag":
        near = [m.end() for m in re.finditer(r"\w+", mentions.own) if _own_terms(parameter) & set(terms(m[0]))]
        texts = [mentions.own[max(end - 30, 0) : end + 12] for end in near] or [mentions.own]
        truth = str(value).lower() == "true"
        signals |= {"true": truth, "agrees": truth != any(english.NEGATION.search(text) for text in texts)}
    elif option.kind == "choice":
        signals["choice_said"] = any(mentions.source(place) in ("request", "user") for place in option.places)
    elif option.kind in ("number", "converted"):
        signals["number_has_one_taker"] = sum(other.takes_number for other in parameters_of(function)) == 1
    elif option.kind == "written":
        signals["finds_something"] = bool(parameter.is_pattern and mentions.is_matched_by(value))
        signals |= {"support": support(value, mentions), "empty": value in ("", [], {}, 0)}
        signals |= {"text": isinstance(value, str), "nested": isinstance(value, list | dict)}
        if isinstance(value, str):
            head, comma, tail = value.partition(", ")
            signals["two_parts"] = bool(comma and mentions.places(head) and len(tail.split()) <= 2)
    if option.span and option.kind != "written":
        signals |= _surroundings(option.span, parameter, mentions)
    if option.span and option.kind == "copy":
        signals |= _edges(option.span, mentions) | _in_context(option, parameter, mentions)
        signals["digits"] = any(amount.span == option.span for amount in mentions.numbers)
    return signals
