"""Where in the text of the definitions a message about them points."""

import ast
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ...storage.documents import YAML_SUFFIXES, holds_json_lines
from ...storage.tidying import tidied

# The YAML parser takes seconds over more.
_MOST_CHARACTERS = 500_000
_NAME_KEYS = ("name", "fn_name", "function_name", "title", "operationid")
_PARAMETER_KEYS = ("parameters", "input_schema", "inputschema")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""


def _tree(text: str, path: Path) -> Node | None:
    """JSON is read as YAML too, since that parser knows where each value stands."""
    if len(text) > _MOST_CHARACTERS:
        return None
    if path.suffix.lower() not in YAML_SUFFIXES:
        is_lines, text = holds_json_lines(path, text), tidied(text).replace("\t", " ")
        text = re.sub(r"(?m)^ *(?=\S)", "- ", text) if is_lines else text
    try:
        tree: Node | None = YAML(typ="safe", pure=True).compose(text)
    except (YAMLError, RecursionError):
        return None
    return tree


def _pairs(node: Node) -> list[tuple[Node, Node]]:
    return [pair for pair in node.value if isinstance(pair[0], ScalarNode)] if isinstance(node, MappingNode) else []


def _outermost_first(root: Node) -> Iterator[Node]:
    waiting, seen = deque([root]), set[int]()
    while waiting:
        if id(node := waiting.popleft()) not in seen:  # an alias may lead back
            seen.add(id(node))
            yield node
            waiting += node.value if isinstance(node, SequenceNode) else [value for _, value in _pairs(node)]


def _named(root: Node, name: str) -> Iterator[tuple[Node, Node]]:
    """Where something is given this name, as a key or under `name`, and the thing itself."""
    for node in _outermost_first(root):
        for key, value in _pairs(node):
            if key.value.lower() in _NAME_KEYS and value.value == name:
                yield key, node
            elif key.value == name and (node is not root or isinstance(value, MappingNode)):
                yield key, value


def _repeated_key(root: Node, name: str) -> Node | None:
    uses = ([key for key, _ in _pairs(node) if key.value == name] for node in _outermost_first(root))
    return next((keys[1] for keys in uses if len(keys) > 1), None)


def _within(label: Node, function: Node, complaint: str) -> Node:
    """As far down the complaint's path, such as parameters.address.street, as the text goes."""
    keyed = {key.value.lower(): (key, value) for key, value in _pairs(function)}
    if key := re.match(r"the key '([^']*)'|(description) must|the (example) ", complaint):
        return next((keyed[name][0] for name in keyed if name.startswith(key[key.lastindex or 0])), label)
    if not (path := re.match(r"no value satisfies the optional (.*), so|(.*?): ", complaint)):
        return label
    label, node = next((keyed[name] for name in _PARAMETER_KEYS if name in keyed), (label, function))
    for step in re.findall(r"[^.\[\]]+", (path[1] or path[2]).removeprefix("parameters")):
        inside = next((value for key, value in _pairs(node) if key.value == "properties"), node)
        own = [(key, value) for key, value in _pairs(inside) if key.value == step]
        label, node = next(iter(own or _named(node, step)), (label, node))
    return label


def _node(root: Node, message: str) -> Node | None:
    if repeated := re.search(rf"the key ({_QUOTED}) is a duplicate", message):
        return _repeated_key(root, ast.literal_eval(repeated[1]))
    if not (about := re.search(rf"function (?:(\d+)|({_QUOTED})): (.*)", message)):
        return None
    if about[1]:
        listed = next((node.value for node in _outermost_first(root) if isinstance(node, SequenceNode)), [root])
        return next(iter(listed[int(about[1]) - 1 :]), None)
    found = list(_named(root, ast.literal_eval(about[2])))
    found = found[1:] if about[3].startswith("the name is a duplicate") else found
    return _within(*found[0], about[3]) if found else None


def placed(messages: list[str], text: str, path: Path) -> list[dict[str, Any]]:
    """Each message with its line, or with None where that cannot be told."""
    tree = _tree(text, path) if messages else None

    def line_of(message: str) -> int | None:
        if stated := re.match(rf"{re.escape(str(path))}, line (\d+)", message):
            return int(stated[1])
        node = _node(tree, message) if tree else None
        return node.start_mark.line + 1 if node else None

    return [{"message": message, "line": line_of(message)} for message in messages]
