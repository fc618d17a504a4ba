"""A compiled schema: its normal form, what is left to check after decoding, and that check."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .normal_form import NormalForm
from .shapes import Array, Member, Node, Object
from .validation import validator_for

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

# A longer whole number would lose digits, and is most likely an id.
_EXACT_AS_FLOAT = 2**53


@dataclass(frozen=True)
class Violation:
    path: tuple[str | int, ...]
    message: str
    value: Any = None
    keyword: str = ""

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path)) or 'arguments'}: {self.message[:200]}"


class Schema:
    """`document` is JSON Schema 2020-12 whose references are pointers into itself."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        form = NormalForm(document, lambda value, part: self._validator.evolve(schema=part).is_valid(value))
        self.root = form.root
        self.checked_afterwards = list(form.deferred)
        self.left_out = list(dict.fromkeys(form.left_out))

    @cached_property
    def _validator(self) -> "Validator":
        return validator_for(self.document)

    @cached_property
    def members(self) -> list[Member]:
        """The top-level properties of every alternative, each once."""
        objects = [shape for shape in self.root.shapes if isinstance(shape, Object)]
        required = [{member.name for member in shape.members if member.required} for shape in objects]
        found: dict[str, Member] = {}
        for member in (member for shape in objects for member in shape.members):
            always = all(member.name in names for names in required)
            found.setdefault(member.name, Member(member.name, member.node, always))
        return list(found.values())

    @property
    def is_form(self) -> bool:
        """Whether the parameters are a fixed list, each of which can be written without regard to the others."""
        shape, *others = self.root.shapes
        return not others and isinstance(shape, Object) and not (shape.extras or shape.fewest) and shape.most is None

    def violation(self, value: Any, under: str | None = None) -> Violation | None:
        """The first way in which `value` breaks the schema; with `under`, only within that member."""
        try:
            json.dumps(value, allow_nan=False)
            errors = self._validator.iter_errors(value)
            error = next((e for e in errors if under is None or list(e.absolute_path)[:1] == [under]), None)
        except (ValueError, OverflowError):
            return Violation((), "a number is too large")
        except RecursionError:
            return Violation((), "nested too deeply")
        if error is None:
            return None
        return Violation(tuple(error.absolute_path), error.message, error.instance, str(error.validator))

    def conform(self, value: Any) -> Any:
        """As the grammar writes it, at any depth: a `number` a float, an `integer` an int, keys as declared."""
        return conformed(value, [self.root])


def conformed(value: Any, nodes: list[Node]) -> Any:
    if isinstance(value, list | dict):
        shapes = [shape for node in nodes for shape in node.shapes]
        if isinstance(value, list):
            arrays = [shape for shape in shapes if isinstance(shape, Array)]
            return [conformed(item, _item_nodes(arrays, index)) for index, item in enumerate(value)]
        objects = [shape for shape in shapes if isinstance(shape, Object) and _could_be(value, shape)]
        declared = [member.name for shape in objects[:1] for member in shape.members if member.name in value]
        return {key: conformed(value[key], _member_nodes(objects, key)) for key in dict.fromkeys([*declared, *value])}
    types = {kind for node in nodes for kind in node.types}
    if type(value) is int and "number" in types and "integer" not in types:
        return float(value) if abs(value) <= _EXACT_AS_FLOAT else value
    if type(value) is float and "integer" in types and "number" not in types and value.is_integer():
        return int(value)
    return value


def _item_nodes(arrays: list[Array], index: int) -> list[Node]:
    nodes = [array.prefix[index] if index < len(array.prefix) else array.rest for array in arrays]
    return [node for node in dict.fromkeys(nodes) if node]


def _member_nodes(objects: list[Object], key: str) -> list[Node]:
    found: list[Node] = []
    for shape in objects:
        found += [member.node for member in shape.members if member.name == key] or [node for _, node in shape.extras]
    return list(dict.fromkeys(found))


def _could_be(value: dict[str, Any], shape: Object) -> bool:
    for member in shape.members:
        if member.name not in value:
            if member.required:
                return False
        elif len(member.node.choices) == len(member.node.shapes) and value[member.name] not in member.node.choices:
            return False
    return True
