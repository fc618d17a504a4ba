"""Rules for any value of a schema's normal form."""

from ..schema.normal_form import tracks_unique
from ..schema.shapes import Array, Node, Number, Object, Shape, Text
from .rules import EMPTY, Expression, Literal, choice, sequence
from .ruleset import RuleSet
from .scalars import number_rule, spelled, text_rule

# Optional keys are offered this many at a time: llama.cpp refuses a chain of more than 256 rules.
_KEYS_PER_RULE = 16


def value_rule(rules: RuleSet, node: Node, prefix: str = "") -> Expression:
    hint = f"{prefix}-{node.path or 'arguments'}"
    if node.unconstrained:
        return rules.rule("any", "value", lambda: _body(rules, node, "any", "any"), "Any JSON value")
    if len(node.shapes) == 1 and isinstance(node.shapes[0], Text | Number):
        return _shape(rules, node.shapes[0], prefix, hint)
    if len(node.shapes) == 2 and [type(value) for value in node.choices] == [bool, bool]:
        return rules.named(choice([Literal("true"), Literal("false")]), "boolean")
    return rules.rule(node, hint, lambda: _body(rules, node, prefix, hint))


def _body(rules: RuleSet, node: Node, prefix: str, hint: str) -> Expression:
    shapes = [shape for shape in node.shapes if isinstance(shape, Text | Number | Array | Object)]
    options = [_shape(rules, shape, prefix, hint) for shape in shapes]
    spellings = [spelled(value) for value in node.choices]
    for value in node.choices:  # 2 and 2.0 are the same number
        if type(value) is float and value.is_integer() and abs(value) < 1e15:
            spellings.append(spelled(int(value)))
        elif type(value) is int and "number" in node.types and abs(value) < 1e15:
            spellings.append(spelled(float(value)))
    if spellings:
        options.append(rules.trie(dict.fromkeys(spellings, EMPTY), hint))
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
    return sequence("{", _Members(rules, shape, prefix, hint).inline(0, 0), "}")


def _items(rules: RuleSet, array: Array, prefix: str, hint: str) -> Expression:
    if array.most == 0:
        return EMPTY
    leading = array.prefix or ([array.rest] if array.rest else [])
    tail: Expression = EMPTY
    if array.rest:
        more = sequence(", ", value_rule(rules, array.rest, prefix))
        most = array.most and array.most - len(leading)
        tail = rules.repeat(more, max(array.fewest - len(leading), 0), most, f"{hint}-next")
    for index in reversed(range(len(leading))):
        tail = sequence(", " if index else "", value_rule(rules, leading[index], prefix), tail)
        if index >= array.fewest:
            tail = choice([tail, EMPTY])
            tail = rules.named(tail, f"{hint}-rest") if index else tail
    return tail


def _unique_items(rules: RuleSet, array: Array, _: str, hint: str) -> Expression:
    words = dict.fromkeys(spelled(value) for value in (array.rest.choices if array.rest else ()))

    def after(used: frozenset[str]) -> Expression:
        def body() -> Expression:
            left = [word for word in words if word not in used and len(used) != array.most]
            options = [sequence(", " if used else "", word, after(used | {word})) for word in left]
            return choice(options + [EMPTY] * (len(used) >= array.fewest or not options))

        return rules.rule((id(array), used), f"{hint}-unused", body)

    return after(frozenset())


class _Members:
    """An object's keys in declared order. A state is the next key to consider and how many are written."""

    def __init__(self, rules: RuleSet, shape: Object, prefix: str, hint: str) -> None:
        self.rules, self.shape, self.prefix, self.hint = rules, shape, prefix, hint
        self.most = shape.most if shape.extras or (shape.most or 0) < len(shape.members) else None
        self.counted = max(shape.fewest, self.most or 0, 1)
        self.required_from = [0]
        for member in reversed(shape.members):
            self.required_from.insert(0, self.required_from[0] + member.required)

    def can_finish(self, index: int, count: int) -> bool:
        enough = bool(self.shape.extras) or count + len(self.shape.members) - index >= self.shape.fewest
        return enough and (self.most is None or count + self.required_from[index] <= self.most)

    def pair(self, index: int, count: int) -> Expression:
        member = self.shape.members[index]
        value = value_rule(self.rules, member.node, self.prefix)
        return sequence(", " if count else "", f"{spelled(member.name)}: ", value)

    def named(self, index: int, count: int) -> Expression:
        count = min(count, self.counted)
        if index == len(self.shape.members):
            return self.extras(count)
        return self.rules.rule((id(self.shape), index, count), f"{self.hint}-rest", lambda: self.inline(index, count))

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
        pairs = [
            sequence(text_rule(rules, key, hint), ": ", value_rule(rules, node, self.prefix))
            for key, node in self.shape.extras
        ]
        pair = rules.named(choice(pairs), hint)
        if count:
            return rules.repeat(sequence(", ", pair), least, most, f"{hint}-next")
        entries = sequence(
            pair, rules.repeat(sequence(", ", pair), max(least - 1, 0), most and most - 1, f"{hint}-next")
        )
        return entries if least else choice([entries, EMPTY])
