"""The rules that the small SmolLM2 models need, and a model that was trained to call does not."""

from collections.abc import Sequence

from ...arguments.draft import Draft
from ...arguments.options import Option, Parameter
from ...mentions.words import terms

_OWN_ORDER, _PRESENT = 2, 0.5


def _is_not_missing(parameter: Parameter, option: Option) -> bool:
    """The model's own value, most of which the request gives, though the definition's example may be the same.

    A placeholder is not given: "my_file", for "delete the file".
    """
    is_given = option.signals.get("support", 0) >= 0.5 or "quoted" in option.signals
    is_placeholder = set(terms(f"{parameter.function.name} {parameter.name}")) & set(terms(str(option.value)))
    return parameter.required and option.logprob > -1 and is_given and not is_placeholder


def _own_order(parameter: Parameter, options: list[Option]) -> int | None:
    """Nothing but the model can tell which of two plain numbers comes first."""
    plain = [i for i, option in enumerate(options) if option.kind == "number" and not option.signals["taken"]]
    return max(plain, key=lambda index: options[index].logprob) if parameter.required and len(plain) > 1 else None


def with_rules(scores: list[float], parameter: Parameter, options: list[Option]) -> list[float]:
    first = _own_order(parameter, options)
    return [
        (max(score, _PRESENT) if _is_not_missing(parameter, option) else score) + _OWN_ORDER * (index == first)
        for index, (score, option) in enumerate(zip(scores, options, strict=True))
    ]


def is_called_for(draft: Draft, earlier: Sequence[Draft]) -> bool:
    """A further call needs a new value. Two calls make a pattern, which the model goes on with by shuffling or making
    up values, so a third needs one from words of its own. A list has no one place to check.
    """
    new = draft.new_beside(earlier)
    given = [name for name in new if draft.has_own_words(name, earlier) or isinstance(draft.arguments[name], list)]
    return not draft.missing and bool(given if len(earlier) > 1 else new)
