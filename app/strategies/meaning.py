"""What the sentence embedder makes of a parameter's choices, which a request may imply and not name."""

from dataclasses import dataclass

from ..arguments.options import Option, Parameter, parameters_of
from ..mentions.words import spaced
from ..retrieval.index import Index


@dataclass
class Meaning:
    index: Index
    said: str

    def advise(self, parameter: Parameter, /, options: list[Option]) -> None:
        others = parameters_of(parameter.function).others(parameter)
        if any(other.node.choices == parameter.node.choices for other in others):
            return  # it cannot tell which of the two a word is meant for
        choices = {o.value: o for o in options if o.kind == "choice" and isinstance(o.value, str)}
        names = sorted(choices)
        nearness = self.index.nearness(self.said, [*map(spaced, names)]) if names else []
        for name, near in zip(names, nearness, strict=True):
            behind, ahead = near - max(nearness), near - sum(nearness) / len(nearness)
            choices[name].signals |= {"means": 4 * near, "means_behind": 8 * behind, "means_ahead": 8 * ahead}
