"""Where the fit may not overrule the model: it is not to change a value, or not to add one."""

import math

from ..arguments.options import Option
from ..fits.fit import squashed

_WANTED_KEY = -1.1
# The most probability that a model with no doubt leaves for anything else.
_NO_DOUBT = 2e-4


def _is_from_request(option: Option) -> bool:
    """Whether the model would not write it without the request."""
    return option.signals["owed"] > 1.5 if "owed" in option.signals else bool(option.places)


def is_certain(option: Option) -> bool:
    """A value that the model has no doubt of, and would not write without the request, is never overruled.

    Nor is a required regular expression that finds something, or a required list or object that is all given.
    """
    signals = option.signals
    is_given = signals.get("nested") and signals["support"] == 1
    if signals["required"] and (signals.get("finds_something") or is_given):
        return True
    # The keys of a long form share their probability.
    is_wanted = signals["key"] > min(_WANTED_KEY, squashed(math.log(signals["alone"])))
    return option.logprob > -_NO_DOUBT and is_wanted and _is_from_request(option)


def is_complete(option: Option) -> bool:
    """Where the model would end the call, a parameter that it has no doubt of leaving out is not added."""
    more, key = option.signals["more"], option.signals["key"]
    return more < 0 and min(more, key) < squashed(math.log(_NO_DOUBT))


def is_guess(option: Option) -> bool:
    """A stated default gives way only to a choice that the request names or implies, or that the model prefers."""
    signals = option.signals
    has_default = option.kind == "choice" and signals["has_default"] and not signals["required"]
    return bool(has_default) and not (option.span or signals["favourite"] or _is_from_request(option))
