"""How the examples use each parameter: its values, the words inside them, and the words around them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..arguments.options import Option, Parameter
from ..engine.context import Floats
from ..mentions.mentions import Mentions
from ..mentions.words import Span, words
from .examples import Example

_SPREAD = 0.1
_MOST_IMPLIED = 3
_OUTSIDE = ""
_UNWEIGHED = -12.0


def _spelling(value: Any) -> str:
    return repr(float(value) if type(value) is int and abs(value) < 2**53 else value).lower()


def _plain(text: str) -> list[str]:
    return ["0" if word.isdigit() else word for word in words(text)]


def _around(text: str, span: Span) -> dict[str, str]:
    before = ["^", "^", *_plain(text[max(span[0] - 40, 0) : span[0]].rpartition("\n")[2])]
    after = [*_plain(text[span[1] : span[1] + 40].partition("\n")[0]), "$"]
    return {"before": before[-1], "two_before": " ".join(before[-2:]), "after": after[0]}


class Habits:
    """Parameters of the same name are counted together, whatever their function."""

    def __init__(self, examples: Sequence[Example]) -> None:
        # How often each cue went with each parameter, or with none.
        self._counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._calls: dict[str, list[tuple[int, dict[str, Any], set[str], set[str]]]] = defaultdict(list)
        for number, example in enumerate(examples):
            mentions = Mentions(example.request)
            for call in example.calls:
                spans = {
                    name: places[0] for name, value in call.parameters.items() if (places := mentions.places(value))
                }
                implied = call.parameters.keys() - spans.keys()
                self._calls[call.name].append((number, call.parameters, implied, set(_plain(mentions.said))))
                self._count(call.parameters, spans, mentions)

    def _count(self, arguments: dict[str, Any], spans: dict[str, Span], mentions: Mentions) -> None:
        outside = mentions.own
        for name, value in arguments.items():
            self._counts["value", _spelling(value)][name] += 1
        for name, span in spans.items():
            for cue in [
                *_around(mentions.text, span).items(),
                *(("word", w) for w in _plain(mentions.text[slice(*span)])),
            ]:
                self._counts[cue][name] += 1
            outside = outside[: span[0]] + " " * len(outside[slice(*span)]) + outside[span[1] :]
        for word in _plain(outside):
            self._counts["word", word][_OUTSIDE] += 1

    def knows(self, parameter: Parameter) -> bool:
        return parameter.function.name in self._calls

    def _share(self, cue: tuple[str, str], name: str) -> float:
        counts = self._counts.get(cue, Counter())
        return counts[name] / (counts.total() + 0.5)

    def implied(self, parameter: Parameter, nearness: Floats) -> list[Option]:
        """Values that the nearest examples were given without saying them. What they did say is theirs alone."""
        calls = sorted(self._calls.get(parameter.function.name, ()), key=lambda call: -nearness[call[0]])
        values = [call[1][parameter.name] for call in calls[:_MOST_IMPLIED] if parameter.name in call[2]]
        return [Option(value, "taught") for value in values if parameter.allows(value)]

    def about(self, parameter: Parameter, option: Option, mentions: Mentions, nearness: Floats) -> dict[str, float]:
        name, calls, spelling = parameter.name, self._calls[parameter.function.name], _spelling(option.value)
        nearest = max(float(nearness[call[0]]) for call in calls)
        weights = [math.exp((float(nearness[call[0]]) - nearest) / _SPREAD) for call in calls]
        has_key = [name in call[1] for call in calls]
        has_value = [key and _spelling(call[1][name]) == spelling for key, call in zip(has_key, calls, strict=True)]
        seen = self._counts.get(("value", spelling), Counter())
        signals = {
            "taught_count": math.log(len(calls)) / 2,
            "taught_near": nearest,
            "taught_key_often": math.log((sum(has_key) + 0.5) / (len(calls) + 1)) / 2,
            "taught_key_near": nearest
            * (2 * sum(w * has for w, has in zip(weights, has_key, strict=True)) / sum(weights) - 1),
            "taught_value_near": nearest
            * sum(w * has for w, has in zip(weights, has_value, strict=True))
            / sum(weights),
            "taught_value": math.log1p(seen[name]),
            "taught_elsewhere": math.log1p(seen.total() - seen[name]),
        }
        if option.kind in ("choice", "flag", "taught", "bound"):
            # The word of the request that goes with this value most surely.
            cued = [
                [has for has, call in zip(has_value, calls, strict=True) if word in call[3]]
                for word in set(_plain(mentions.said))
            ]
            signals["taught_cue"] = max((sum(hits) / (len(hits) + 1) for hits in cued), default=0.0)
        if option.span and (inside := _plain(mentions.text[slice(*option.span)])):
            around = _around(mentions.text, option.span)
            signals |= {f"taught_{place}": self._share((place, word), name) for place, word in around.items()}
            outside = [self._share(("word", word), _OUTSIDE) for word in inside]
            signals |= {
                "taught_inside": sum(self._share(("word", word), name) for word in inside) / len(inside),
                "taught_outside": max(outside),
                "taught_first_outside": outside[0],
                "taught_last_outside": outside[-1],
                "taught_goes_back": self._share(("word", around["before"]), name),
                "taught_goes_on": self._share(("word", around["after"]), name),
                "taught_begins": self._share(("word", around["before"]), _OUTSIDE) or around["before"] == "^",
                "taught_ends": self._share(("word", around["after"]), _OUTSIDE) or around["after"] == "$",
            }
        return signals


@dataclass
class Advice:
    """The habits, as they bear on one request."""

    habits: Habits
    mentions: Mentions
    nearness: Floats

    def advise(self, parameter: Parameter, options: list[Option]) -> None:
        if not self.habits.knows(parameter):
            return
        for option in self.habits.implied(parameter, self.nearness):
            if all(_spelling(option.value) != _spelling(other.value) for other in options):
                option.logprob, option.signals = _UNWEIGHED, {"taught": 1.0, "required": parameter.required}
                options.append(option)
        for option in options:
            option.signals |= self.habits.about(parameter, option, self.mentions, self.nearness)
