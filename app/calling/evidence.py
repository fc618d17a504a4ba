"""Whether the request gives a value, and the request's own spelling of it."""

import difflib
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ..catalog import Function
from ..retrieval.text import terms
from ..schema.shapes import Array, Member, Node, Text
from .offers import Offer, Offers

Span = tuple[int, int]
# The m of "I'm" starts no word.
_WORD_START = r"(?<![A-Za-z])(?<![A-Za-z]['’](?=[a-z]{1,2}\b))"
_NEARLY_SAME = 0.88
_LONGEST_COMPARED = 2000


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _equals(offer: Offer, number: float) -> bool:
    return (
        offer.kind == "number" and (float(offer.text) if isinstance(number, float) else Decimal(offer.text)) == number
    )


def places(value: Any, offers: Offers) -> list[Span]:
    """Where the request has this scalar, as whole words and in any case."""
    if is_number(value):
        return list(dict.fromkeys((offer.start, offer.end) for offer in offers.all if _equals(offer, value)))
    if not isinstance(value, str):
        return []
    quoted = [(offer.start, offer.end) for offer in offers.of_kind("quoted", "symbol") if offer.text == value]
    if quoted or not value.strip():
        return quoted
    before, after = (_WORD_START * value[0].isalpha(), r"(?![A-Za-z]{3})" * value[-1].isalpha())
    after = r"(?![A-Za-z])" if len(value) < 4 and after else after
    return [match.span() for match in re.finditer(before + re.escape(value) + after, offers.text, re.IGNORECASE)]


def respelled(value: Any, offers: Offers, unused: list[Offer]) -> Any:
    """Put back what models change as they copy: the sign, the case, spaces at the edges, a word's ending, a typo."""
    if isinstance(value, list):
        return [respelled(item, offers, unused) for item in value]
    if isinstance(value, dict):
        return {key: respelled(item, offers, unused) for key, item in value.items()}
    if is_number(value):
        flipped = not any(_equals(offer, value) for offer in offers.all) and any(_equals(o, -value) for o in unused)
        return -value if flipped else value
    if not isinstance(value, str):
        return value
    whole = [offer.text for offer in unused if offer.kind in ("quoted", "tail", "code")]
    if value in whole:
        return value
    if cut := next(
        (text for text in whole if value and text.startswith(value + '"')), None
    ):  # it ended at an inner quote
        return cut
    if same := next((text for text in whole if text.strip().lower() == value.strip().lower()), None):
        return same
    word_end = (
        re.search(rf"\b{re.escape(value)}[^\W\d_]*", offers.text) if value[-4:].isalpha() and len(value) > 3 else None
    )
    if word_end and not re.search(rf"{re.escape(value)}\b", offers.text) and word_end[0] != f"{value}s":
        return word_end[0]
    if value in offers.text:
        # The space before a word is part of its token, and of the value only inside quotes.
        quoted = any(value in offer.text for offer in offers.of_kind("quoted"))
        return value if quoted else re.sub(r"^ (?=\w)", "", value)
    if spans := [span for span in places(value, offers) if len(value) > 2]:
        return offers.text[slice(*spans[0])]
    # After a quote a name splits into other tokens than after a space, and the model may run on into another name.
    names = re.findall(r"(?<=\w )[A-Z][a-z]{3,}\b", offers.text) if value.isalpha() else ()
    if name := next((name for name in names if value.startswith(name) and len(value) > len(name) + 3), None):
        return name
    for text in whole if 12 <= len(value) <= _LONGEST_COMPARED else ():
        if difflib.SequenceMatcher(None, text, value, autojunk=False).ratio() >= _NEARLY_SAME:
            return text
    # In JSON a regular expression's \b is a backspace, which nobody asks for.
    return value.replace("\b", "\\b")


def _share_given(text: str, offers: Offers) -> float:
    words = [word.lstrip("0") or word for word in terms(text)]
    known = offers.terms | {word.lstrip("0") for word in offers.terms} | {o.text for o in offers.of_kind("number")}
    stems = {word[:5] for word in known if len(word) >= 5 and word.isalpha()}
    return sum(word in known or word[:5] in stems for word in words) / len(words) if words else 0.0


def _abbreviates(short: str, text: str) -> bool:
    """Whether `short` is a word's start, or letters of a name, in order and from its first: EUR, JPY, AMZN."""
    if not (2 <= len(short) <= 4 and short.isascii() and short.isalpha() and short.isupper()):
        return False
    names = re.findall(r"(?<=[\w,] )(?=([A-Z]\w*(?: \w+)?))", text)
    starts_a_word = len(short) > 2 and re.search(rf"\b{short}", text, re.IGNORECASE)
    return bool(starts_a_word) or any(re.match(".*".join(short), name, re.IGNORECASE) for name in names)


def is_given(value: Any, offers: Offers) -> bool:
    """Whether the request has the value, or most of its words, or the same digits at another scale."""
    if places(value, offers):
        return True
    if is_number(value):
        digits = Decimal(str(value)).normalize().as_tuple().digits
        numbers = [Decimal(offer.text).normalize().as_tuple().digits for offer in offers.of_kind("number")]
        return isinstance(value, float) and not value.is_integer() and digits in numbers
    if isinstance(value, str):  # most of an address is another address
        return "@" not in value and (_share_given(value, offers) >= 0.5 or _abbreviates(value, offers.text))
    if isinstance(value, list | dict):
        given = [is_given(leaf, offers) for leaf in leaves(value) if not isinstance(leaf, bool | None)]
        return sum(given) * 2 >= len(given) if given else any(o.text in ("[]", "{}") for o in offers.of_kind("list"))
    return False


def own_terms(member: Member, function: Function) -> tuple[set[str], set[str]]:
    """The words of a parameter's name, and of its description, that set it apart from the rest of the function."""
    others = [other for other in function.compiled.members if other.name != member.name]
    name = set(terms(member.name)) - set(terms(function.name)) - {word for o in others for word in terms(o.name)}
    shared = " ".join([function.name, function.description, *(f"{o.name} {_description(o)}" for o in others)])
    return name, set(terms(_description(member))) - set(terms(shared))


def _description(member: Member) -> str:
    return str(member.node.notes.get("description", ""))


def mention(member: Member, function: Function, offers: Offers) -> int:
    """2 if the request names the parameter or one of its choices, 1 if it shares a word with its description."""
    name, description = own_terms(member, function)
    nodes = [member.node, *(shape.rest for shape in member.node.shapes if isinstance(shape, Array) and shape.rest)]
    choices = [value for node in nodes for value in node.choices if isinstance(value, str)]
    if name & offers.terms or any(places(value, offers) or _share_given(value, offers) == 1 for value in choices):
        return 2
    return int(bool(description & offers.terms))


def is_echo(value: Any, member: Member, function: Function, offers: Offers) -> bool:
    """Whether a string only names the thing that it should be: "my order" for an order's id."""
    if not isinstance(value, str) or not is_free_text(member.node):
        return False
    if any(offer.text == value for offer in offers.of_kind("quoted", "tail")):
        return False
    words = set(terms(value))
    return bool(words) and words <= set(terms(f"{function.name} {member.name}"))


def is_flag(value: Any, node: Node) -> bool:
    """A boolean, also where an enum spells it as text."""
    return isinstance(value, bool) or (value in ("True", "False", "true", "false") and value in node.choices)


def is_anothers_choice(value: Any, member: Member, function: Function) -> bool:
    """Whether a free text is one of the choices of another parameter, which it then belongs to."""
    choices = (
        choice for other in function.compiled.members if other.name != member.name for choice in other.node.choices
    )
    return is_free_text(member.node) and str(value).lower() in {c.lower() for c in choices if isinstance(c, str)}


def is_pattern(member: Member) -> bool:
    wording = f"{member.name} {_description(member)}".lower()
    return is_free_text(member.node) and (bool(re.search("regex|regular expr", wording)) or member.name == "pattern")


def has_two_parts(member: Member) -> bool:
    """Whether the description's examples are like "Lyon, France"."""
    examples = re.findall(r"(?<!\w)['\"]([A-Z][^'\"]*)['\"]", _description(member))
    paired = [example for example in examples if re.fullmatch(r"[^,\d]+, [A-Z][^,\d]*", example)]
    return bool(paired) and paired[0] == examples[0] and len(paired) * 2 >= len(examples)


def is_free_text(node: Node) -> bool:
    return any(isinstance(shape, Text) for shape in node.shapes)
