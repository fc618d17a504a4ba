"""Rules for any value of a schema's normal form."""

from dataclasses import replace

from ..schema.automaton import Automaton
from ..schema.normal_form import tracks_unique
from ..schema.patterns import translate
from ..schema.shapes import Array, Constant, Node, Number, Object, Shape, Text
from .notation import Brackets
from .rules import EMPTY, Choice, Expression, Literal, choice, sequence
from .ruleset import RuleSet
from .scalars import bare_text_rule, number_rule, text_rule

# Optional keys are offered this many at a time: llama.cpp refuses a chain of more than 256 rules.
_KEYS_PER_RULE = 16
# The note of a node that says where its values came from. No schema keyword is spelled so.
SOURCES = " sources"


def value_rule(rules: RuleSet, node: Node, prefix: str = "") -> Expression:
    hint = f"{prefix}-{node.path or 'arguments'}"
    if node.unconstrained:
        return rules.rule("any", "value", lambda: _body(rules, node, "any", "any"), "Any JSON value")
    if len(node.shapes) == 1 and isinstance(node.shapes[0], Text | Number):
        return _shape(rules, node.shapes[0], prefix, hint)
    if len(node.shapes) == 2 and [type(value) for value in node.choices] == [bool, bool]:
        words = [Literal(word) for value in (True, False) for word in rules.notation.spellings(value)]
        return rules.named(choice(words), "boolean")
    return rules.rule(node, hint, lambda: _body(rules, node, prefix, hint), node.notes.get(SOURCES, ""))


def member_rule(rules: RuleSet, node: Node, brackets: Brackets, prefix: str = "") -> Expression:
    """The value of an object's member."""
    if not brackets.bare_text:
        return value_rule(rules, node, prefix)
    hint, words = f"{prefix}-{node.path}", [value for value in node.choices if isinstance(value, str)]
    texts = [shape for shape in node.shapes if isinstance(shape, Text)]
    options = [bare_text_rule(rules, shape, brackets.after_value.rstrip(), hint) for shape in texts]
    options += [rules.trie(dict.fromkeys(words, EMPTY), hint)] if words else []
    rest = [s for s in node.shapes if s not in texts and not (isinstance(s, Constant) and isinstance(s.value, str))]
    if rest and Text() not in texts:  # any text covers them
        options.append(value_rule(rules, replace(node, shapes=rest, unconstrained=False), prefix))
    return choice(options)


def arguments_rule(rules: RuleSet, root: Node, prefix: str = "") -> Expression:
    """All of a function's arguments."""
    notation, hint = rules.notation, f"{prefix}-arguments"
    if (brackets := notation.arguments) == notation.nested:
        return value_rule(rules, root, prefix)

    def body() -> Expression:
        listed = [Literal(notation.members(value, brackets) + brackets.closing) for value in root.choices]
        objects = [shape for shape in root.shapes if isinstance(shape, Object)]
        return choice([*listed, *(_Members(rules, shape, brackets, prefix, hint).whole() for shape in objects)])

    return rules.rule((root, brackets), hint, body)


def _body(rules: RuleSet, node: Node, prefix: str, hint: str) -> Expression:
    shapes = [shape for shape in node.shapes if isinstance(shape, Text | Number | Array | Object)]
    options = [_shape(rules, shape, prefix, hint) for shape in shapes]
    spellings = [text for value in node.choices for text in rules.notation.spellings(value)]
    for value in node.choices:  # 2 and 2.0 are the same number
        if type(value) is float and value.is_integer() and abs(value) < 1e15:
            spellings.append(str(int(value)))
        elif type(value) is int and "number" in node.types and abs(value) < 1e15:
            spellings.append(str(float(value)))
    if spellings:
        listed = rules.trie(dict.fromkeys(spellings, EMPTY), hint)
        options += listed.options if isinstance(listed, Choice) else [listed]
    return choice(options)


def _shape(rules: RuleSet, shape: Shape, prefix: str, hint: str) -> Expression:
    if isinstance(shape, Text):
        return text_rule(rules, shape, hint)
    if isinstance(shape, Number):
        return number_rule(rules, shape, hint)
    if isinstance(shape, Array):
        items = _unique_items if shape.unique and tracks_unique(shape) else _items
        return sequence("[", items(rules, shape, prefix, hint), "]")
    assert isinstance(shape, Object)
    return _Members(rules, shape, rules.notation.nested, prefix, hint).whole()


def _items(rules: RuleSet, array: Array, prefix: str, hint: str) -> Expression:
    if array.most == 0:
        return EMPTY
    comma = rules.notation.nested.between
    leading = array.prefix or ([array.rest] if array.rest else [])
    tail: Expression = EMPTY
    if array.rest:
        more = sequence(comma, value_rule(rules, array.rest, prefix))
        most = array.most and array.most - len(leading)
        tail = rules.repeat(more, max(array.fewest - len(leading), 0), most, f"{hint}-next")
    for index in reversed(range(len(leading))):
        tail = sequence(comma if index else "", value_rule(rules, leading[index], prefix), tail)
        if index >= array.fewest:
            tail = choice([tail, EMPTY])
            tail = rules.named(tail, f"{hint}-rest") if index else tail
    return tail


def _unique_items(rules: RuleSet, array: Array, _: str, hint: str) -> Expression:
    comma, choices = rules.notation.nested.between, array.rest.choices if array.rest else ()
    words = {ways[0]: choice(map(Literal, ways)) for ways in map(rules.notation.spellings, choices)}

    def after(used: frozenset[str]) -> Expression:
        def body() -> Expression:
            left = [word for word in words if word not in used and len(used) != array.most]
            options = [sequence(comma if used else "", words[word], after(used | {word})) for word in left]
            return choice(options + ([EMPTY] if len(used) >= array.fewest or not options else []))

        return rules.rule((id(array), used), f"{hint}-unused", body)

    return after(frozenset())


def _bare_key(shape: Text) -> Automaton:
    """With no quotation marks, a key that held punctuation could not be told from what follows it."""
    word = translate(r"^[^\x00-\x1f\"'(),:<=>\[\]{}]+$")[0]
    return word & shape.automaton if shape.automaton else word


class _Members:
    """An object's keys in declared order. A state is the next key to consider and how many are written."""

    def __init__(self, rules: RuleSet, shape: Object, brackets: Brackets, prefix: str, hint: str) -> None:
        self.key = (id(shape), brackets)
        if rules.notation.sorted_keys:
            shape = replace(shape, members=sorted(shape.members, key=lambda member: member.name.lower()))
        self.rules, self.shape, self.brackets, self.prefix, self.hint = rules, shape, brackets, prefix, hint
        self.most = shape.most if shape.extras or (shape.most or 0) < len(shape.members) else None
        self.counted = max(shape.fewest, self.most or 0, 1)
        self.required_from = [0]
        for member in reversed(shape.members):
            self.required_from.insert(0, self.required_from[0] + member.required)

    def whole(self) -> Expression:
        return sequence(self.brackets.opening, self.inline(0, 0), self.brackets.closing)

    def value(self, node: Node) -> Expression:
        return sequence(member_rule(self.rules, node, self.brackets, self.prefix), self.brackets.after_value)

    def can_finish(self, index: int, count: int) -> bool:
        enough = bool(self.shape.extras) or count + len(self.shape.members) - index >= self.shape.fewest
        return enough and (self.most is None or count + self.required_from[index] <= self.most)

    def pair(self, index: int, count: int) -> Expression:
        member = self.shape.members[index]
        key = choice(map(Literal, self.rules.notation.keys(member.name, self.brackets)))
        return sequence(self.brackets.between if count else "", key, self.value(member.node))

    def free_key(self, shape: Text, hint: str) -> Expression:
        rules, brackets = self.rules, self.brackets
        if brackets.bare_keys:
            key = bare_text_rule(rules, replace(shape, automaton=_bare_key(shape)), brackets.after_key, hint)
        else:
            key = text_rule(rules, shape, hint)
        return sequence(brackets.before_key, key, brackets.after_key)

    def named(self, index: int, count: int) -> Expression:
        count = min(count, self.counted)
        if index == len(self.shape.members):
            return self.extras(count)
        return self.rules.rule((self.key, index, count), f"{self.hint}-rest", lambda: self.inline(index, count))

    def inline(self, index: int, count: int) -> Expression:
        members, pairs = self.shape.members, []
        while index < len(members) and members[index].required:
            pairs.append(self.pair(index, count))
            index, count = index + 1, count + 1
        options = []
        while True:
            if index < len(members) and self.can_finish(index + 1, count + 1):
                options.append(sequence(self.pair(index, count), self.named(index + 1, count + 1)))
            if index == len(members):
                options.append(self.extras(count))
            if index == len(members) or members[index].required or not self.can_finish(index + 1, count):
                break
            index += 1
            if index % _KEYS_PER_RULE == 0:
                options.append(self.named(index, count))
                break
        return sequence(*pairs, choice(options))

    def extras(self, count: int) -> Expression:
        least = max(self.shape.fewest - count, 0)
        most = None if self.most is None else self.most - count
        if not self.shape.extras or most == 0:
            return EMPTY
        rules, hint = self.rules, f"{self.hint}-entry"
        pair = rules.named(
            choice(sequence(self.free_key(key, hint), self.value(n)) for key, n in self.shape.extras), hint
        )
        another = sequence(self.brackets.between, pair)
        if count:
            return rules.repeat(another, least, most, f"{hint}-next")
        entries = sequence(pair, rules.repeat(another, max(least - 1, 0), most and most - 1, f"{hint}-next"))
        return entries if least else choice([entries, EMPTY])
