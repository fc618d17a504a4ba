"""A place for a value in a function's schema, with what its wording says of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..catalog import Function
from ..mentions import english
from ..mentions.words import spaced, terms
from ..schema.shapes import Constant, Member, Node, Number, Text


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    node: Node
    required: bool = True
    description: str = ""
    # The other members of its object.
    siblings: Sequence[Member] = ()

    @classmethod
    def of(cls, member: Member, members: Sequence[Member] = ()) -> "Parameter":
        siblings = [other for other in members if other.name != member.name]
        return cls(member.name, member.node, member.required, _description(member.node), siblings)

    def item(self, node: Node) -> "Parameter":
        """An item of this list goes by the list's name and description."""
        return replace(self, node=node, description=f"{self.description} {_description(node)}".strip())

    @cached_property
    def wording(self) -> str:
        return f"{spaced(self.name)}: {self.description}".rstrip(": ")

    @cached_property
    def name_terms(self) -> set[str]:
        return set(terms(self.name))

    @cached_property
    def terms(self) -> set[str]:
        return set(terms(self.wording))

    @property
    def is_closed(self) -> bool:
        """Whether the schema lists all of its values, as for an enum or a boolean."""
        return all(isinstance(shape, Constant) for shape in self.node.shapes)

    @property
    def takes_text(self) -> bool:
        return any(isinstance(shape, Text) for shape in self.node.shapes)

    @property
    def takes_number(self) -> bool:
        return any(isinstance(shape, Number) for shape in self.node.shapes)

    @cached_property
    def wants_composing(self) -> bool:
        """Whether it asks for other than the request's words: a pattern, a code, a stated format or prose."""
        wordings = (english.PATTERN_WORDING, english.FORMAT_WORDING, english.PROSE_WORDING)
        return any(wording.search(self.wording) for wording in wordings)

    @cached_property
    def shows_format(self) -> bool:
        """Whether its description has an example, which the request's words may have to be fitted to."""
        return bool(english.SHOWN_FORMAT.search(self.description))

    @cached_property
    def wants_identifier(self) -> bool:
        """An id, an address or a path is never the model's to make up."""
        return bool(english.IDENTIFIERS & self.name_terms)

    @cached_property
    def wants_email(self) -> bool:
        """Whether it is an e-mail address, and nothing else."""
        return bool(english.EMAIL_WORDING.search(self.wording))

    @cached_property
    def wants_moment(self) -> bool:
        """Whether it is a date or a time in a stated layout, and nothing else."""
        has_layout = english.DATE_LAYOUT.search(self.wording) or english.TIME_LAYOUT.search(self.wording)
        return bool(has_layout and not english.PROSE_WORDING.search(self.wording))


def _description(node: Node) -> str:
    return str(node.notes.get("description", ""))


def parameters_of(function: Function) -> list[Parameter]:
    members = function.compiled.members
    return [Parameter.of(member, members) for member in members]
