"""Changes to a practice catalogue that leave its answers right, so that a model learns to read and not to recall."""

import random
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..catalog import Catalog, Function
from ..conversation import Call, Message
from ..practice import Exercise, Practice

# The shares of catalogues whose functions' names say nothing, and of functions whose parameters' names do not.
_MASKED_FUNCTIONS, _MASKED_PARAMETERS = 0.1, 0.15
# The shares of functions that get another order of keys, and optional parameters that nothing asks for.
_SHUFFLED, _PADDED = 0.5, 0.25
# The share of requests that get another catalogue's context.
_DISTRACTED = 0.04


@dataclass(frozen=True)
class _Renaming:
    functions: Mapping[str, str]
    # For each function, by its old name.
    parameters: Mapping[str, Mapping[str, str]]

    def key(self, function: str, key: str) -> str:
        return self.parameters.get(function, {}).get(key, key)

    def call(self, call: Call) -> Call:
        values = {self.key(call.name, key): value for key, value in call.parameters.items()}
        return Call(self.functions.get(call.name, call.name), values)

    def exercise(self, exercise: Exercise) -> Exercise:
        history = tuple(Message(m.role, m.content, tuple(map(self.call, m.calls))) for m in exercise.request.history)
        missing = tuple(self.key(call.name, key) for call in exercise.calls for key in exercise.missing)
        request = replace(exercise.request, history=history)
        return Exercise(request, exercise.kind, tuple(map(self.call, exercise.calls)), missing)


def _properties(function: Function) -> dict[str, Any]:
    return dict(function.parameters.get("properties", {}))


def _masks(names: Sequence[str], chance: random.Random) -> dict[str, str]:
    return {name: "".join(chance.sample(string.ascii_lowercase, 2)) + str(number) for number, name in enumerate(names)}


class Variations:
    """What one catalogue is given, such as a parameter or a context, is taken from the `others`."""

    def __init__(self, others: Sequence[Practice], chance: random.Random) -> None:
        self._chance = chance
        self._contexts = [e.request.context for practice in others for e in practice.exercises if e.request.context]
        self._optional = [
            (name, schema)
            for practice in others
            for function in practice.catalog
            for name, schema in _properties(function).items()
            if name not in function.parameters.get("required", ()) and len(name) > 10 and "$ref" not in str(schema)
        ]

    def of(self, practice: Practice) -> Practice:
        chance, functions = self._chance, list(practice.catalog)
        described = [f for f in functions if all("description" in schema for schema in _properties(f).values())]
        is_masked = chance.random() < _MASKED_FUNCTIONS
        renaming = _Renaming(
            _masks([f.name for f in chance.sample(functions, len(functions)) if f.description and is_masked], chance),
            {f.name: _masks(list(_properties(f)), chance) for f in described if chance.random() < _MASKED_PARAMETERS},
        )
        exercises = [self._distracted(renaming.exercise(exercise)) for exercise in practice.exercises]
        return Practice(practice.name, Catalog(self._function(f, renaming) for f in functions), exercises, [])

    def _distracted(self, exercise: Exercise) -> Exercise:
        if exercise.request.context or exercise.missing or not self._contexts or self._chance.random() > _DISTRACTED:
            return exercise
        return replace(exercise, request=replace(exercise.request, context=self._chance.choice(self._contexts)))

    def _function(self, function: Function, renaming: _Renaming) -> Function:
        chance, own = self._chance, _properties(function)
        pairs = [(renaming.key(function.name, key), schema) for key, schema in own.items()]
        if self._optional and chance.random() < _PADDED:
            pairs += [pair for pair in chance.choices(self._optional, k=chance.randint(1, 4)) if pair[0] not in own]
        if chance.random() < _SHUFFLED:
            chance.shuffle(pairs)
        required = [renaming.key(function.name, key) for key in function.parameters.get("required", ())]
        return Function(
            name=renaming.functions.get(function.name, function.name),
            description=function.description,
            parameters=function.parameters | {"properties": dict(pairs), "required": required},
        )
