"""A function's schema, narrowed to the values that a request offers."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from ..candidates import Candidate, Candidates, Parameter
from ..schema.formats import FORMATS
from ..schema.shapes import Array, Constant, Member, Node, Number, Object, Shape, Text
from .runs import SOURCE_NAMES, Run
from .values import SOURCES

# Deeper than this, or past this many parts, the schema is left as it is: it may be recursive.
_DEPTH, _PARTS = 4, 400
# Few runs of words meet a tighter limit on a text's length.
_ROOM_FOR_WORDS = 16
_LACKING = Constant(None)


@dataclass
class Narrowing:
    candidates: Candidates
    # None, where the conversation has too many words for a rule each.
    run: Run | None
    # Whether a text that is to be composed may be any text.
    composing: bool = False
    # The paths of the parameters that are left as they are.
    free: Collection[str] = ()
    # Whether a required value may be null, for one that the request lacks.
    may_lack: bool = True
    # Set once a text that is to be composed has been met.
    met_composed: bool = False
    _parts: int = 0

    def arguments(self, root: Node) -> Node:
        return self._node(Parameter("", root), "", 0)

    def _node(self, parameter: Parameter, path: str, depth: int) -> Node:
        """It has no shapes if the request offers nothing."""
        node, self._parts = parameter.node, self._parts + 1
        if parameter.is_closed or path in self.free or depth > _DEPTH or self._parts > _PARTS:
            return node
        if self.may_lack and not node.unconstrained and self.candidates.doubt_about(parameter):
            return Node(path)
        # Pasted JSON is taken as it stands wherever the schema would let the model rewrite it.
        is_pasted = depth and any(candidate.kind == "json" for candidate in self.candidates.offered(parameter))
        if node.unconstrained and not is_pasted:
            return node
        open_shapes = [shape for shape in node.shapes if not (is_pasted and isinstance(shape, Object) and shape.extras)]
        shapes = [narrowed for shape in open_shapes for narrowed in self._shape(shape, parameter, path, depth)]
        offered = self._listed(parameter, shapes) if depth else []
        sources = ", ".join(self._source(candidate) for candidate in offered)
        shapes += [Constant(candidate.value) for candidate in offered]
        return Node(path, shapes, node.types, {SOURCES: sources})

    def _listed(self, parameter: Parameter, shapes: list[Shape]) -> list[Candidate]:
        """Each candidate once, unless `shapes` allow it already."""
        first: dict[object, Candidate] = {}
        for candidate in self.candidates.offered(parameter):
            first.setdefault(repr(candidate.value), candidate)
        if Text() in shapes:
            return [candidate for candidate in first.values() if not isinstance(candidate.value, str)]
        return [c for c in first.values() if not (self.run in shapes and self._is_run(c))]

    def _is_run(self, candidate: Candidate) -> bool:
        if not candidate.span or candidate.value != self.candidates.text_at(candidate.span):
            return False
        return bool(candidate.value[:1].isalnum() and not candidate.value[-1].isspace())

    def _source(self, candidate: Candidate) -> str:
        if not candidate.span:
            return f"{candidate.value} from the definition"
        source = SOURCE_NAMES[self.candidates.mentions.source(candidate.span)]
        return f'{candidate.value} from "{self.candidates.text_at(candidate.span)}" in {source}'

    def _shape(self, shape: Shape, parameter: Parameter, path: str, depth: int) -> list[Shape]:
        match shape:
            case Number():
                return []
            case Text():
                return self._text(shape, parameter, depth)
            case Array(rest=Node() as rest):
                items = self._node(parameter.item(rest), f"{path}[]", depth + 1)
                return [replace(shape, rest=items)] if items.shapes else []
            case Object() if not shape.fewest:
                members = (self._member(member, shape, path, depth) for member in shape.members)
                return [replace(shape, members=[member for member in members if member.node.shapes])]
        return [shape]

    def _text(self, shape: Text, parameter: Parameter, depth: int) -> list[Shape]:
        if shape.note in FORMATS or parameter.wants_moment or (parameter.wants_email and not shape.automaton):
            return []
        takes_words = (
            not shape.automaton and shape.shortest <= 1 and (shape.longest or _ROOM_FOR_WORDS) >= _ROOM_FOR_WORDS
        )
        may_differ = not takes_words or parameter.wants_composing or parameter.shows_format
        is_composed = may_differ and not parameter.wants_identifier
        self.met_composed |= is_composed
        if (is_composed and self.composing) or (not shape.automaton and not self.run):
            return [shape]
        if shape.automaton or not self.run:
            return []
        # A model that has begun a text, and finds no words for it, can leave it empty.
        return [self.run, Constant("")] if depth == 1 and self.may_lack else [self.run]

    def _member(self, member: Member, parent: Object, path: str, depth: int) -> Member:
        """An optional one with nothing on offer is left with no shapes, and so out of the grammar."""
        node = self._node(Parameter.of(member, parent.members), f"{path}.{member.name}".lstrip("."), depth + 1)
        if member.required and not self.may_lack:
            return replace(member, node=node if node.shapes else member.node)
        if member.required and (not depth or not node.shapes) and _LACKING not in node.shapes:
            sources = ", ".join(filter(None, [node.notes.get(SOURCES), "null if the request lacks it"]))
            node = Node(node.path or member.name, [*node.shapes, _LACKING], node.types, {SOURCES: sources})
        return replace(member, node=node)
