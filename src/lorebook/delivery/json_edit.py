"""Adds to and removes from a JSON settings file in place, keeping its layout and comments."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from lorebook.errors import BadFile

Keys = tuple[str, ...]

_TOKEN = re.compile(
    r'(?s)"(?:\\.|[^"\\])*+"?|//[^\n]*|/\*(?:.*?\*/|.*)|[{}\[\]:,]|[^\s\ufeff{}\[\]:,"/]+|[^\s\ufeff]'
)


class _Node(NamedTuple):
    key: str | None
    start: int
    """Of its key, if it has one."""
    opening: int
    end: int
    children: list["_Node"]


def load(text: str) -> Any:
    tokens = [token[0] for token in _tokens(text)]
    strict = (
        token
        for token, after in zip(tokens, [*tokens[1:], ""], strict=True)
        if token != "," or after not in "]}"
    )
    try:
        return json.loads(" ".join(strict))
    except (ValueError, RecursionError):
        raise BadFile("it is not valid JSON") from None


def _tokens(text: str) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text) if not re.fullmatch(r"(?s)//.*|/\*.*\*/", token[0]))


def _parse(text: str) -> _Node:
    if not isinstance(load(text), dict):
        raise BadFile("it is not a JSON object")
    tokens = (token for token in _tokens(text) if token[0] not in ",:")

    def value(first: re.Match[str], key: re.Match[str] | None) -> _Node:
        children, last = [], first
        while first[0] in "{[" and (last := next(tokens))[0] not in "}]":
            children.append(value(next(tokens), last) if first[0] == "{" else value(last, None))
        return _Node(key and json.loads(key[0]), (key or first).start(), first.start(), last.end(), children)

    try:
        return value(next(tokens), None)
    except RecursionError:
        raise BadFile("it is nested too deeply") from None


def _descend(text: str, keys: Keys) -> list[_Node]:
    """The nodes along the keys, as far as they exist."""
    nodes = [_parse(text)]
    for key in keys:
        if not (found := [child for child in nodes[-1].children if child.key == key]):
            break
        nodes.append(found[-1])
    return nodes


def add(text: str, keys: Keys, value: Any, as_item: bool) -> str:
    """Set a key that is not set, or add an item to a list that lacks it."""
    nodes = _descend(text, keys)
    node, missing = nodes[-1], keys[len(nodes) - 1 :]
    present = load(text[node.opening : node.end])
    if not missing and (not as_item or (isinstance(present, list) and value in present)):
        return text
    if not isinstance(present, dict if missing else list):
        raise BadFile(f"`{node.key}` is not {'an object' if missing else 'a list'}")
    value = [value] if as_item and missing else value
    for key in reversed(missing[1:]):
        value = {key: value}
    step = (re.search(r"\n([ \t]+)\S", text) or [None, "  "])[1]
    newline, inner = "\r\n" if "\r\n" in text else "\n", str(step) * len(nodes)
    written = (f"{json.dumps(missing[0])}: " if missing else "") + json.dumps(value, indent=step)
    written = f"\n{written}".replace("\n", newline + inner)
    if node.children:
        return f"{text[: node.children[-1].end]},{written}{text[node.children[-1].end :]}"
    closing = "" if text[node.opening + 1 : node.end - 1] else newline + inner.removeprefix(str(step))
    return text[: node.opening + 1] + written + closing + text[node.opening + 1 :]


def remove(text: str, keys: Keys, is_ours: Callable[[Any], bool], as_item: bool) -> str:
    """Take out the value or items that are ours, and any parents that this leaves empty."""
    nodes = _descend(text, keys)
    if len(nodes) <= len(keys):
        return text
    target = next(
        (
            n
            for n in (nodes[-1].children if as_item else nodes[-1:])
            if is_ours(load(text[n.opening : n.end]))
        ),
        None,
    )
    if target is None:
        return text
    parents = nodes if as_item else nodes[:-1]
    while len(parents) > 1 and len(parents[-1].children) == 1:
        target = parents.pop()
    return remove(_cut(text, parents[-1], target), keys, is_ours, as_item)


def _cut(text: str, parent: _Node, child: _Node) -> str:
    at = parent.children.index(child)
    if at:
        between = text[parent.children[at - 1].end : child.start]
        comma = next(token for token in _tokens(between) if token[0] == ",")
        kept = between[: comma.start()] + between[comma.end() :]
        return text[: parent.children[at - 1].end] + (kept if "/" in kept else "") + text[child.end :]
    if len(parent.children) > 1:
        return text[: child.start] + text[parent.children[1].start :]
    rest = text[parent.opening + 1 : child.start].rstrip() + text[child.end : parent.end - 1].removeprefix(
        ","
    )
    return text[: parent.opening + 1] + (rest if rest.strip() else "") + text[parent.end - 1 :]
