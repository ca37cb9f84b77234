"""Turns one change into candidate guards, from the most general that is justified to the most literal.

What the change keeps becomes a hole. What it removes stays as it is, unless it is one of the file's
own names or a piece of text. The thing being called is what the rule is about, so it stays too.
"""

import builtins
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lorebook.code import syntax
from lorebook.learn.names import Names
from lorebook.learn.trees import Node

MAX_PATTERN = 300
_WRAPPING = r",?\s*\n\s*(?=[)\]}])|(?<=[(\[{])\s*\n\s*|\s*\n\s*(?=\.)|\\(?=\n)"
_KEYWORD = re.compile(r"keyword_argument|named_argument|^pair$")
_NOT_A_VALUE = re.compile(r"clause|keyword_argument|^pair$|splat|spread|suffix|^argument")


class Candidate(NamedTuple):
    old: Node
    new: Node
    pattern: str
    fix: str
    is_safe: bool
    """Whether the fix needs nothing that is particular to the place where it was made."""
    anchors: tuple[str, ...]
    """The words that make it this rule and no other."""
    conditions: tuple[dict[str, Any], ...] = ()
    constraints: dict[str, Any] | None = None
    context: str = ""
    """In words, for the sentence."""
    wider: dict[str, Any] | None = None
    """A rule for the variants that the pattern cannot spell. They get no fix."""


def candidates(old: Node, new: Node, names: Names) -> Iterator[Candidate]:
    # A type is named in many places besides calls, so one that replaces another needs no context.
    is_type = (
        old.is_name and new.is_name and not old.is_member and old.text[0].isupper() and not old.text.isupper()
    )
    old, new = (old, new) if is_type and not _is_qualifier(old) else _whole(old, new)
    for _ in range(3):
        for literal in (False, True):
            made = _Abstraction(old, new, names, literal).candidate()
            if made and len(made.pattern) <= MAX_PATTERN:
                yield from _in_context(made, names)
        if (
            not old.parent
            or not new.parent
            or old.parent.is_block
            or old.parent.has_block
            or old.parent.kind != new.parent.kind
        ):
            return
        old, new = _whole(old.parent, new.parent)


def _whole(old: Node, new: Node) -> tuple[Node, Node]:
    """A member's name, a callee, an argument list or a keyword argument means little without its call."""
    while old.parent and new.parent and old.parent.kind == new.parent.kind and not old.parent.has_block:
        in_dotted = any(child.is_member for child in old.parent.children) and not old.children
        in_arguments = (
            "argument" in old.kind
            or "suffix" in old.kind
            or (_KEYWORD.search(old.parent.kind) and not old.children)
        )
        is_literal = "argument" in old.parent.kind and not old.children and not old.is_name
        if not (
            in_dotted
            or in_arguments
            or is_literal
            or (old.is_callee and not old.is_call)
            or (old.is_list and old.parent.is_call)
        ):
            break
        old, new = old.parent, new.parent
    return old, new


def _in_context(made: Candidate, names: Names) -> Iterator[Candidate]:
    """A change that only unwraps a value is seldom right everywhere, so it is tied to its place."""
    keyword = made.old.previous
    unwraps = re.fullmatch(r"\$[A-Z]\w*", made.fix)
    if unwraps and keyword and not keyword.raw.is_named() and re.fullmatch(r"[a-z ]+", keyword.text):
        word = keyword.text.split()[-1]
        condition = {"follows": {"regex": rf"^(?:not\s+)?{word}$"}}
        yield made._replace(
            conditions=(*made.conditions, condition), anchors=(word, *made.anchors), context=f"after `{word}`"
        )
    elif made.anchors and not unwraps:
        yield _with_import(made, names)


def _with_import(made: Candidate, names: Names) -> Candidate:
    """In Python, a bare name means one thing where it is imported and another where it is built in."""
    name = re.match(r"(\w+)\(", made.pattern)
    if not name or made.old.language != "python" or names.is_local(name[1]) or not names.imports:
        return made
    imports = {"kind": "import_from_statement", "regex": rf"(?s)\bimport\b.*\b{name[1]}\b"}
    imported = {"inside": {"kind": "module", "stopBy": "end", "has": imports}}
    if names.import_of(name[1]):
        return made._replace(
            conditions=(*made.conditions, imported), context=f"where `{name[1]}` is imported"
        )
    return (
        made._replace(conditions=(*made.conditions, {"not": imported}))
        if hasattr(builtins, name[1])
        else made
    )


class _Abstraction:
    def __init__(self, old: Node, new: Node, names: Names, literal: bool) -> None:
        self.old, self.new, self.names, self.literal = old, new, names, literal
        self.kept: dict[tuple[str, ...], list[Node]] = {}
        for node in new.walk():
            if (
                node.raw.is_named()
                and not node.is_member
                and not _is_label(node)
                and not _only_wraps(node)
                and not (node.is_list and "argument" in node.kind)
            ):
                self.kept.setdefault(node.key, []).append(node)
        self.holes: dict[tuple[str, ...], str] = {}
        self.edits: dict[bool, list[tuple[int, int, str]]] = {True: [], False: []}
        """For the old side and for the new, the spans that holes replace."""
        self.anchors: list[str] = []
        self.conditions: list[dict[str, Any]] = []
        self.constraints: dict[str, Any] = {}
        self.spine: list[Node] = []
        self.is_safe, self.is_loose = True, False

    def candidate(self) -> Candidate | None:
        self._abstract(self.old)
        self._substitute(self.new)
        pattern, fix = _spelt(self.old, self.edits[True]), _spelt(self.new, self.edits[False])
        if re.fullmatch(r"\$+[A-Z]\w*", pattern) or pattern == fix:
            return None
        runs = [name for name in re.findall(r"\$\$\$\w+", pattern) if self._is_rewrapped(name, pattern, fix)]
        self.conditions += [{"not": {"pattern": pattern.replace(name, "")}} for name in runs]
        return Candidate(
            self.old,
            self.new,
            pattern,
            fix,
            self.is_safe,
            tuple(self.anchors),
            tuple(self.conditions),
            self.constraints or None,
            "",
            self._wider(),
        )

    def _is_rewrapped(self, name: str, pattern: str, fix: str) -> bool:
        """With nothing in them, other brackets may mean something else, as `{}` does in Python."""
        return (
            name in fix
            and fix[: fix.index(name)].rstrip()[-1:] == "{" != pattern[: pattern.index(name)].rstrip()[-1:]
        )

    def _hole(self, key: tuple[str, ...], start: int, end: int, dollars: str = "$") -> str:
        name = self.holes.setdefault(
            key, f"{dollars}{chr(65 + len(self.holes) % 26)}{len(self.holes) // 26 or ''}"
        )
        self.edits[True].append((start, end, name))
        return name

    def _abstract(self, node: Node) -> None:
        if node is not self.old and self._is_hole(node):
            name = self._hole(node.key, node.start, node.end)
            if (
                node.is_callee
                and re.search(r"(?:^|\.)[A-Z]\w*$", node.text)
                and node.parent
                and node.parent.children[-2] is node
            ):
                self.constraints[name[1:]] = {
                    "regex": r"(?:^|\.)[A-Z]\w*$"
                }  # a class, as in the example, and no function
            if (node.key not in self.kept and not node.is_name and not node.children) or any(
                map(_is_defined, self.kept.get(node.key, ()))
            ):
                self.constraints[name[1:]] = {"kind": node.kind}
            self.is_safe &= node.key in self.kept or not self._is_respelt(node)
            return
        self.spine.append(node)
        if node.is_list and self._as_run(node):
            return
        if (
            not node.children
            and re.search(r"\w", node.text)
            and (node.raw.is_named() or node.parent is self.old or node.text not in self.new.key)
        ):
            self.anchors.append(node.text)
        elif (
            node.parent is self.old
            and re.fullmatch(r"[=!<>&|]{2,3}", node.text)
            and node.text not in self.new.key
        ):
            self.anchors.append(node.text)  # one spelling of a comparison for another
        for child in node.children:
            self._abstract(child)

    def _is_hole(self, node: Node) -> bool:
        if _is_label(node) and self._is_respelt(node) and not self.literal:
            self.is_loose = True
            return True
        if (
            _only_wraps(node)
            or not node.raw.is_named()
            or node.is_member
            or _is_label(node)
            or (node.is_list and node.parent and node.parent.is_call)
        ):
            return False
        if _NOT_A_VALUE.search(node.kind) or (node.is_block and node.key not in self.kept):
            return False
        twins = self.kept.get(node.key, [])
        if self._is_subject(node, twins):
            return False
        if twins:
            return not (self.literal and not node.children and not node.is_name)
        if self.literal:
            return False
        if node.is_name or node.kind in ("self", "this"):
            return self.names.is_local(node.text)
        return "string" in node.kind and self._callee_changes()

    def _is_respelt(self, node: Node) -> bool:
        """Whether a text comes back as a name or the other way round, which no fix can do."""
        word = node.text.strip("\"'")
        return any(
            each.text.strip("\"'") == word and each.kind != node.kind
            for each in self.new.walk()
            if not each.children
        )

    def _is_subject(self, node: Node, twins: list[Node]) -> bool:
        """What is called, or the module that it is called on, if it still is afterwards."""
        if _is_qualifier(node):
            is_module = re.fullmatch(r"[\w$.:]+", node.text) and self.names.is_module(
                re.split(r"[.:]", node.text)[0]
            )
            return bool(is_module) and (
                not twins
                or any(
                    twin.parent and twin.parent.children[-1].text != twin.text and twin is not self.new
                    for twin in twins
                )
            )
        return node.is_callee and (not twins or any(twin.is_callee for twin in twins))

    def _callee_changes(self) -> bool:
        return self.old.is_call and _callee(self.old) != _callee(self.new)

    def _as_run(self, node: Node) -> bool:
        """A list whose items all survive in order may have any number of them."""
        items = [each.key for each in node.named]
        lists = [each for each in self.new.walk() if each.is_list]
        for other in lists if items and not self.literal else ():
            keys, is_arguments = [each.key for each in other.named], "argument" in other.kind
            at = keys.index(items[0]) if items[0] in keys and not is_arguments else 0
            extra = other.named[len(items) :] if is_arguments else []
            if keys[at : at + len(items)] == items and all(_KEYWORD.search(each.kind) for each in extra):
                name = self._hole(("run", *node.key), node.named[0].start, node.named[-1].end, "$$$")
                self.edits[False].append((other.named[at].start, other.named[at + len(items) - 1].end, name))
                self.conditions += [_lacks(each, node) for each in extra]
                return True
        if (
            not self.literal
            and self._callee_changes()
            and node.parent is self.old
            and items
            and not any(each.key in self.kept or each.children for each in node.named)
        ):
            self._hole(("run", *node.key), node.named[0].start, node.named[-1].end, "$$$")
            self.is_safe = False
            return True
        return False

    def _substitute(self, node: Node) -> None:
        if any(start <= node.start and node.end <= end for start, end, _ in self.edits[False]):
            return
        if node.key in self.holes and node in self.kept.get(node.key, ()):
            self.edits[False].append((node.start, node.end, self.holes[node.key]))
            return
        is_value = (
            not node.is_member
            and not node.is_callee
            and not _is_label(node)
            and node.text not in self.anchors
        )
        own_name = (
            node.is_name
            and is_value
            and (
                self.names.is_local(node.text)
                or (node.text.islower() and not _is_qualifier(node) and node is not self.new)
            )
        )
        in_keyword = node.parent is not None and _KEYWORD.search(node.parent.kind)
        if own_name or ("string" in node.kind and is_value and not in_keyword):
            self.is_safe = False
        for child in node.children:
            self._substitute(child)

    def _wider(self) -> dict[str, Any] | None:
        """A pattern fixes the number of clauses or trailing operands, which the change did not need."""
        has_clause = any(node.kind.endswith("clause") for node in self.spine) and not self.old.has_block
        has_tail = self.old.kind.endswith("statement") and re.search(
            r", \$[A-Z]\w*$", _spelt(self.old, self.edits[True])
        )
        return (
            self._shape(self.old)
            if (has_clause or has_tail or self.is_loose)
            and not self.literal
            and len(self.holes) == len(self.edits[True])
            else None
        )

    def _shape(self, node: Node) -> dict[str, Any]:
        if not node.children:
            return {"kind": node.kind, "regex": f"^{re.escape(node.text)}$"}
        inner = [
            {"has": self._shape(child) | {"nthChild": at}}
            for at, child in enumerate(node.named, 1)
            if child in self.spine and not child.kind.endswith("clause")
        ]
        return {"kind": node.kind} | ({"all": inner} if inner else {})


def _is_qualifier(node: Node) -> bool:
    return (
        node.parent is not None
        and node is node.parent.children[0]
        and any(child.is_member for child in node.parent.children)
    )


def _only_wraps(node: Node) -> bool:
    """Brackets leave no trace in a key, so `(a)` would pass for `a`."""
    return len(node.named) == 1 and node.key == node.named[0].key and not node.is_block


def _is_defined(node: Node) -> bool:
    return (
        node.is_name
        and node.parent is not None
        and node.parent.has_block
        and node.parent.raw.field("name") == node.raw
    )


def _is_label(node: Node) -> bool:
    return bool(
        node.parent
        and _KEYWORD.search(node.parent.kind)
        and node.parent.kind != "pair"
        and node is node.parent.children[0]
    )


def _callee(node: Node) -> str:
    return "".join(child.text for child in node.children[:-1]) if node.is_call else ""


def _lacks(keyword: Node, among: Node) -> dict[str, Any]:
    """Nor is it missing where the arguments are spread from elsewhere."""
    label = re.escape(keyword.children[0].text)
    return {
        "not": {
            "has": {
                "kind": among.kind,
                "stopBy": "neighbor",
                "has": {"regex": rf"^(?:{label}\s*[=:]|\*\*|\.\.\.)"},
            }
        }
    }


def _spelt(node: Node, edits: list[tuple[int, int, str]]) -> str:
    """The node's text with its holes, without comments, on one line unless it has a block."""
    comments = [(*syntax.span(each), "") for each in syntax.walk(node.raw) if syntax.is_comment(each.kind())]
    text, done = "", node.start
    for start, end, name in sorted(edits + comments, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            text, done = text + node.text[done - node.start : start - node.start] + name, end
    text += node.text[done - node.start :]
    if not any(each.is_block for each in node.walk()):
        return re.sub(r"\s*\n\s*", " ", re.sub(_WRAPPING, "", text))
    column = node.raw.range().start.column
    return re.sub(rf"\n[ \t]{{0,{column}}}", "\n", re.sub(r"\n\s*\n", "\n", text))
