"""Builds the graph of nodes for a schema, and prunes what nothing satisfies."""

import json
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

from .. import limits
from ..errors import DefinitionError
from .automaton import TooComplexError
from .combinators import Plain, alternatives, opposite
from .formats import FORMATS
from .matching import matches
from .patterns import translate
from .scalars import Defer, number_shape, refused_values, size_bounds, text_shape, values
from .shapes import Array, Constant, Member, Node, Number, Object, Shape, Text

TYPE_KEYWORDS = {
    "object": {"properties", "required", "additionalProperties", "patternProperties", "propertyNames"}
    | {"minProperties", "maxProperties"},
    "array": {"items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"},
    "string": {"minLength", "maxLength", "pattern"},
    "number": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
}
NOTES = ("description", "title", "default", "format", "examples")
_ALL_TYPES = ("string", "number", "integer", "boolean", "null", "array", "object")
_IDLE: dict[str, tuple[Any, ...]] = {
    "additionalProperties": (True, {}),
    "items": (True, {}),
    "required": ([],),
    "uniqueItems": (False,),
}
_KINDS_OF = {str: ("string",), int: ("integer", "number"), float: ("number",), bool: ("boolean",)}
_CHECKED_AFTERWARDS = ("contains", "minContains", "maxContains", "unevaluatedItems", "unevaluatedProperties")
# The grammar remembers which of this many choices an array of unique items has used.
UNIQUE_CHOICES = 7


def _saying(part: Plain) -> set[str]:
    """Its keywords, without those that allow everything."""
    return {keyword for keyword, value in part.items() if value not in _IDLE.get(keyword, ())}


def _is_of(value: Any, kinds: list[str]) -> bool:
    """Where its Python type settles it."""
    return not {*_KINDS_OF.get(type(value), ())}.isdisjoint(kinds)


def _still_open(part: Plain, listed: list[Any], exclusive: dict[int, bool]) -> Plain:
    """Without what a value of `listed` is known to meet. Checking that would take the square of their number."""
    if (options := part.get("oneOf")) and id(options) not in exclusive:
        constants = [option.get("const") for option in options if isinstance(option, dict) and "const" in option]
        exclusive[id(options)] = len({c for c in constants if isinstance(c, Hashable)}) == len(options)
    settled = {"allOf", "anyOf", "$ref", *["oneOf"] * exclusive.get(id(options), False)}
    return {key: value for key, value in part.items() if key not in settled and value is not listed}


def _allowed_types(parts: list[Plain]) -> list[str]:
    declared = [{kind} if isinstance(kind, str) else set(kind) for kind in values(parts, "type")]
    if not declared:  # a schema that lists properties and no type means an object
        implied = {kind for kind, keywords in TYPE_KEYWORDS.items() if any(keywords & _saying(part) for part in parts)}
        implied |= {"string" for name in values(parts, "format") if name in FORMATS}
        declared = [implied] if implied else []
    allowed = [k for k in _ALL_TYPES if all(k in kinds or (k == "integer" and "number" in kinds) for kinds in declared)]
    for negation in values(parts, "not"):
        if isinstance(negation, dict) and set(negation) == {"type"}:
            refused = _allowed_types([negation]) + (["integer"] if "number" in negation["type"] else [])
            allowed = [kind for kind in allowed if kind not in refused]
    return [kind for kind in allowed if kind != "integer" or "number" not in allowed]


class NormalForm:
    def __init__(self, document: Plain, is_valid: Callable[[Any, Any], bool]) -> None:
        self._document = document
        self._is_valid = is_valid
        self._nodes: dict[str, Node] = {}
        self._queue: list[tuple[Node, list[Any]]] = []
        self.deferred: dict[str, None] = {}
        self.left_out: list[str] = []
        self.root = self._node([document], "")
        for node, schemas in self._queue:
            try:
                self._fill(node, schemas)
            except DefinitionError as error:
                raise DefinitionError(f"{node.path or 'parameters'}: {error}") from error
        self._prune()

    def _node(self, schemas: list[Any], path: str) -> Node:
        distinct = {json.dumps(schema): schema for schema in schemas if schema is not True and schema != {}}
        key = "\n".join(distinct)
        if key not in self._nodes:
            if len(self._nodes) >= limits.SCHEMA_PARTS:
                raise DefinitionError(f"has more than the limit of {limits.SCHEMA_PARTS:,} parts")
            self._nodes[key] = Node(path)
            self._queue.append((self._nodes[key], list(distinct.values())))
        return self._nodes[key]

    def _fill(self, node: Node, schemas: list[Any]) -> None:
        def defer(keyword: str) -> None:
            self.deferred[f"{node.path or 'parameters'}: {keyword}"] = None

        exclusive: dict[int, bool] = {}
        for parts in alternatives(self._document, schemas):
            kinds = _allowed_types(parts)
            if any("type" in part for part in parts):
                node.types |= set(kinds)
            for part in parts:
                node.notes = {key: part[key] for key in (*NOTES, "minimum", "maximum") if key in part} | node.notes
            listed = values(parts, "enum") + [[value] for value in values(parts, "const")]
            if listed:
                plain = len(listed) == 1 and all(part.keys() <= {"type", "enum", *NOTES} - {"format"} for part in parts)
                shortest = min(listed, key=len)
                others = {"allOf": [_still_open(part, shortest, exclusive) for part in parts]}
                node.shapes += [
                    Constant(v) for v in shortest if (plain and _is_of(v, kinds)) or self._is_valid(v, others)
                ]
                continue
            node.unconstrained |= all(_saying(part) <= {*NOTES} - {"format"} for part in parts)
            for part in parts:
                self._defer_unsaid(part, defer)
            for kind in kinds:
                shapes = self._shapes(kind, parts, node.path, defer)
                node.shapes += [shape for shape in shapes if shape and shape not in node.shapes]

    @staticmethod
    def _defer_unsaid(part: Plain, defer: Defer) -> None:
        for keyword in _CHECKED_AFTERWARDS:
            if keyword in part:
                defer(keyword)
        if len(part.get("oneOf", ())) > 1:
            defer("oneOf (that only one alternative matches)")
        if "not" in part and opposite(part["not"]) is None:
            defer("not")

    def _shapes(self, kind: str, parts: list[Plain], path: str, defer: Defer) -> list[Shape | None]:
        match kind:
            case "string":
                return [text_shape(parts, defer)]
            case "number" | "integer":
                return [number_shape(parts, kind == "integer", defer)]
            case "array":
                return [self._array(parts, path, defer)]
            case "object":
                return [self._object(parts, path, defer)]
        constants = (True, False) if kind == "boolean" else (None,)
        return [Constant(value) for value in constants if not any(value is no for no in refused_values(parts))]

    def _array(self, parts: list[Plain], path: str, defer: Defer) -> Array:
        def item(index: int, label: str) -> Node:
            prefixes = [(part, part.get("prefixItems", [])) for part in parts]
            schemas = [prefix[index] if index < len(prefix) else part.get("items", True) for part, prefix in prefixes]
            return self._node(schemas, f"{path}[{label}]")

        length = max(map(len, values(parts, "prefixItems")), default=0)
        fewest, most = size_bounds(parts, "Items", defer)
        prefix = [item(index, str(index)) for index in range(length)]
        return Array(prefix, item(length, ""), fewest, most, any(values(parts, "uniqueItems")))

    def _object(self, parts: list[Plain], path: str, defer: Defer) -> Object:
        required = dict.fromkeys(name for names in values(parts, "required") for name in names)
        declared = dict.fromkeys(name for members in values(parts, "properties") for name in members)
        names = declared | required
        if len(names) > limits.PROPERTIES:
            raise DefinitionError(f"has {len(names):,} properties, past the limit of {limits.PROPERTIES:,}")
        name_rules = values(parts, "propertyNames")

        def member(name: str) -> Member:
            schemas = [] if all(self._is_valid(name, rule) for rule in name_rules) else [False]
            for part in parts:
                own = [part["properties"][name]] if name in part.get("properties", ()) else []
                own += [schema for key, schema in part.get("patternProperties", {}).items() if matches(key, name)]
                schemas += own or [part.get("additionalProperties", True)]
            return Member(name, self._node(schemas, f"{path}.{name}" if path else name), name in required)

        fewest, most = size_bounds(parts, "Properties", defer)
        # Keys are made up only where the schema asks for them, or lists none.
        is_map = bool(values(parts, "additionalProperties")) or not values(parts, "properties") or fewest > len(names)
        extras = self._extras(parts, list(names), is_map, f"{path}.*" if path else "*", defer)
        if extras and fewest > len(required) + 1:
            defer("minProperties")  # the grammar cannot see that a key is repeated
        return Object([member(name) for name in names], extras, fewest, most)

    def _extras(
        self, parts: list[Plain], names: list[str], is_map: bool, path: str, defer: Defer
    ) -> list[tuple[Text, Node]]:
        patterns = list(dict.fromkeys(key for keys in values(parts, "patternProperties") for key in keys))
        if len(patterns) > 1:
            defer("patternProperties (keys that match several)")
        extras = []
        for pattern in [*patterns, *([None] if is_map else [])]:
            schemas = [p.get("patternProperties", {}).get(pattern, p.get("additionalProperties", True)) for p in parts]
            if any(schema is False for schema in schemas):
                continue
            outside = []
            for other in patterns if pattern is None else ():
                with suppress(TooComplexError):
                    outside.append(translate(other)[0])
            for way in alternatives(self._document, values(parts, "propertyNames")):
                if any("type" in part for part in way) and "string" not in _allowed_types(way):
                    self.left_out.append(path)  # a key is always text
                    continue
                rules = [*way, {"not": {"enum": names}}, *([{"pattern": pattern}] if pattern else [])]
                if listed := values(way, "enum") + [[value] for value in values(way, "const")]:
                    words = [word for word in listed[0] if isinstance(word, str)]
                    spelled = ("".join(f"\\U{ord(character):08x}" for character in word) for word in words)
                    rules.append({"pattern": f"^(?:{'|'.join(spelled)})$"})
                if key := text_shape(rules, defer, tuple(outside)):
                    extras.append((key, self._node(schemas, path)))
        return extras

    def _prune(self) -> None:
        """Keep the shapes that have a finite value: a least fixed point, since schemas may be recursive."""
        alive: set[Node] = set()
        nodes = list(self._nodes.values())
        while True:
            known = len(alive)
            for node in reversed(nodes):
                if node not in alive and any(_trimmed(shape, alive) for shape in node.shapes):
                    alive.add(node)
            if len(alive) == known:
                break
        if self.root not in alive:
            raise DefinitionError(f"{self._cause(alive) or 'parameters'}: no value satisfies this schema")
        # `false` forbids a property on purpose, which needs no warning.
        excused = alive | {node for key, node in self._nodes.items() if "false" in key.split("\n")}
        for node in nodes:
            kept = [(shape, trimmed) for shape in node.shapes if (trimmed := _trimmed(shape, alive))]
            for shape, _ in kept:
                if isinstance(shape, Object):
                    dead = [member.name for member in shape.members if member.node not in excused]
                    self.left_out += [f"{node.path}.{name}" if node.path else name for name in dead]
                    self.left_out += [value.path for _, value in shape.extras if value not in excused]
                elif isinstance(shape, Array) and shape.rest and shape.rest not in excused:
                    self.left_out.append(f"{node.path}[]")
            node.shapes = [trimmed for _, trimmed in kept]
        for node in nodes:
            if any(isinstance(shape, Array) and shape.unique and not tracks_unique(shape) for shape in node.shapes):
                self.deferred[f"{node.path}: uniqueItems"] = None

    def _cause(self, alive: set[Node]) -> str:
        """The path of the innermost required value that nothing satisfies."""
        node, path, seen = self.root, "", set()
        while node not in seen:
            seen.add(node)
            members = [m for shape in node.shapes if isinstance(shape, Object) for m in shape.members]
            if dead := next((m for m in members if m.required and m.node not in alive), None):
                node, path = dead.node, f"{path}.{dead.name}" if path else dead.name
        return path


def tracks_unique(array: Array) -> bool:
    rest = array.rest
    return bool(rest and not array.prefix and len(rest.shapes) == len(rest.choices) <= UNIQUE_CHOICES)


def _trimmed(shape: Shape, alive: set[Node]) -> Shape | None:
    """The shape without its unsatisfiable parts, or None if it needs one."""
    if isinstance(shape, Constant | Text | Number):
        return shape
    if isinstance(shape, Array):
        length = next((i for i, node in enumerate(shape.prefix) if node not in alive), len(shape.prefix))
        rest = shape.rest if length == len(shape.prefix) and shape.rest in alive else None
        caps = [shape.most, None if rest else length]
        if shape.unique and rest and not length and len(rest.shapes) == len(rest.choices):
            caps.append(len(rest.choices))
        most = min((cap for cap in caps if cap is not None), default=None)
        if most is not None and shape.fewest > most:
            return None
        return Array(shape.prefix[:length][:most], rest, shape.fewest, most, shape.unique)
    members = [member for member in shape.members if member.node in alive]
    extras = [(key, node) for key, node in shape.extras if node in alive]
    required = sum(member.required for member in shape.members)
    lacks = required > sum(member.required for member in members) or (not extras and len(members) < shape.fewest)
    if lacks or (shape.most is not None and max(required, shape.fewest) > shape.most):
        return None
    return Object(members, extras, shape.fewest, shape.most)
