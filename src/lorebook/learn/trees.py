"""Two versions of some code as trees, and the separate changes between them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from ast_grep_py import SgNode

from lorebook.code import syntax
from lorebook.code.fingerprints import token_texts

_BLOCK = re.compile(
    r"block$|body$|^module$|^program$|source_file|statement_list|^statements$|_unit$|compound_statement|declaration_list"
)
_CALL = re.compile(r"call|invocation|object_creation|new_expression")
_LIST = re.compile(r"argument|^list$|^tuple$|^set$|^array$|^dictionary$|^object$|parameters$|literal_value")


class Node:
    def __init__(self, raw: SgNode, language: str, parent: Node | None = None) -> None:
        self.raw, self.language, self.parent = raw, language, parent
        self.kind, self.text = raw.kind(), raw.text()
        self.start, self.end = syntax.span(raw)

    @cached_property
    def children(self) -> list[Node]:
        if "string" in self.kind:
            return []
        found = (
            each for each in self.raw.children() if each.text().strip() and not syntax.is_comment(each.kind())
        )
        return [Node(each, self.language, self) for each in found]

    @cached_property
    def named(self) -> list[Node]:
        return [child for child in self.children if child.raw.is_named()]

    @cached_property
    def key(self) -> tuple[str, ...]:
        """The same for code that differs only in layout and comments."""
        return token_texts(self.raw, self.language)

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    @property
    def is_block(self) -> bool:
        return bool(_BLOCK.search(self.kind))

    @property
    def has_block(self) -> bool:
        return any(child.is_block for child in self.children)

    @property
    def is_call(self) -> bool:
        return bool(_CALL.search(self.kind)) and "suffix" not in self.kind

    @property
    def is_list(self) -> bool:
        return bool(_LIST.search(self.kind)) and self.text[:1] in "([{" and bool(self.children)

    @property
    def is_name(self) -> bool:
        return (
            self.raw.is_named()
            and not self.children
            and bool(re.search("identifier|name|constant", self.kind))
        )

    @property
    def is_import(self) -> bool:
        return any(
            re.search("import|^use_decl|using_dir|include|^package_[cd]", node.kind)
            for node in (self, *self.ancestors())
        )

    @property
    def previous(self) -> Node | None:
        siblings = self.parent.children if self.parent else [self]
        return siblings[at - 1] if (at := siblings.index(self)) else None

    @property
    def is_member(self) -> bool:
        """The name after a dot."""
        return self.text[:1] == "." or (
            self.previous is not None and self.previous.text in (".", "?.", "->", "::")
        )

    @property
    def is_callee(self) -> bool:
        return bool(
            self.parent
            and self.parent.is_call
            and self is not self.parent.children[-1]
            and self.raw.is_named()
        )

    @property
    def line(self) -> int:
        return self.raw.range().start.line + 1


class Change(NamedTuple):
    """One side is None for a statement that was only added or only removed."""

    old: Node | None
    new: Node | None


def changes(old: Node, new: Node) -> Iterator[Change]:
    if old.text == new.text:
        return
    if old.kind != new.kind or not old.children or not new.children:
        yield from [Change(old, new)] * (old.key != new.key)
        return
    runs = _differing(old, new)
    if old.is_block:
        for olds, news in runs:
            yield from _statements(olds, news)
        return
    pairs = [pair for olds, news in runs for pair in zip(olds, news, strict=False)]
    aligned = all(len(olds) == len(news) for olds, news in runs) and all(
        a.raw.is_named() and b.raw.is_named() for a, b in pairs
    )
    # Arguments that only change places are one change; so are a callee and its arguments.
    swapped = {a.key for a, _ in pairs} & {b.key for _, b in pairs}
    if aligned and (len(pairs) == 1 or ((old.has_block or old.is_list) and not swapped)):
        for a, b in pairs:
            yield from changes(a, b)
    elif runs and old.key != new.key:
        yield Change(old, new)


def _differing(old: Node, new: Node) -> list[tuple[list[Node], list[Node]]]:
    a, b = ([child for child in node.children if child.text not in (",", ";")] for node in (old, new))
    # Most of a file is the same to the letter, and need not be taken apart.
    same = {child.text for child in a} & {child.text for child in b}
    first, second = [[child.text if child.text in same else child.key for child in side] for side in (a, b)]
    codes = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    return [(a[i:j], b[k:m]) for tag, i, j, k, m in codes if tag != "equal"]


def _statements(olds: list[Node], news: list[Node]) -> Iterator[Change]:
    """Each old statement with the new one most like it."""
    if len(olds) == len(news):
        for old, new in zip(olds, news, strict=True):
            yield from changes(old, new)
        return
    left = list(news)
    for old in olds:
        if folded := _folded(old, olds, news):
            yield folded
            continue
        likeness, at = max(((_likeness(old, new), -at) for at, new in enumerate(left[:30])), default=(0, 0))
        yield from changes(old, left.pop(-at)) if likeness >= 0.4 else [Change(old, None)]
    yield from (Change(None, new) for new in left)


def _folded(old: Node, olds: list[Node], news: list[Node]) -> Change | None:
    """A call that stood alone, replaced by one with the same arguments inside another statement."""
    call = old.named[0] if len(old.named) == 1 and old.named[0].is_call else None
    if not call or not call.children[-1].named or len(news) >= len(olds) or len(news) > 3:
        return None
    before = "".join(each.text for each in olds)
    calls = (
        node
        for new in news
        for node in new.walk()
        if node.is_call and node.children and node.text not in before
    )
    twin = next((node for node in calls if node.children[-1].key == call.children[-1].key), None)
    return twin and Change(call, twin)


def _likeness(old: Node, new: Node) -> float:
    a, b = (set(re.findall(r"\w+", node.text)) for node in (old, new))
    return len(a & b) / max(len(a | b), 1)
