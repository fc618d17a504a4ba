"""A finished grammar, and its text."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import jinja2

from ..schema.automaton import Ranges
from .rules import Choice, Expression, Reference, Repeat

_SHORT_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def _code_point(character: str) -> str:
    point = ord(character)
    return f"\\x{point:02x}" if point < 0x100 else f"\\u{point:04x}" if point < 0x10000 else f"\\U{point:08x}"


def _quoted(text: str) -> str:
    """GBNF's escapes are not JSON's."""
    if not text.isprintable() or "\\" in text or '"' in text:
        text = "".join(_SHORT_ESCAPES.get(c) or (c if c.isprintable() else _code_point(c)) for c in text)
    return f'"{text}"'


def _character_class(ranges: Ranges) -> str:
    def member(point: int) -> str:
        return chr(point) if 32 < point < 127 and chr(point) not in '\\[]^-"' else _code_point(chr(point))

    return "[" + "".join(member(a) if a == b else f"{member(a)}-{member(b)}" for a, b in ranges) + "]"


def _count(repeat: Repeat) -> str:
    short: dict[tuple[int, int | None], str] = {(0, None): "*", (1, None): "+", (0, 1): "?"}
    return short.get((repeat.least, repeat.most)) or f"{{{repeat.least},{repeat.most or ''}}}"


def _one_line(text: str) -> str:
    """Users' text cannot leave a comment."""
    return "".join(c if c.isprintable() else " " for c in text[:160]).rstrip()


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(quoted=_quoted, character_class=_character_class, count=_count, one_line=_one_line)
    return environment.get_template("grammar.gbnf.jinja")


@dataclass(frozen=True, eq=False)
class Grammar:
    rules: dict[str, Expression]
    comments: dict[str, str]
    title: str
    checked_afterwards: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    # The text of a grammar that was read from a file.
    written: str = ""
    # What walkers have worked out about this grammar.
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def text(self) -> str:
        return self.written or _template().render(grammar=self)

    @property
    def alternatives(self) -> list[str]:
        """The rules that the root is a choice of, or else the root."""
        root = self.rules["root"]
        names = [option.name for option in getattr(root, "options", ()) if isinstance(option, Reference)]
        return names if isinstance(root, Choice) and len(names) == len(root.options) else ["root"]
