"""The candidate guards for one change, from the most general that is justified to the most literal."""

import re
from collections.abc import Iterator

from lorebook.learn import conditions
from lorebook.learn.abstraction import Abstraction
from lorebook.learn.model import Candidate
from lorebook.learn.names import Names, is_another_error, is_built_in
from lorebook.learn.trees import Node

MAX_PATTERN = 300
_LEVELS = 3


def candidates(old: Node, new: Node, names: Names) -> Iterator[Candidate]:
    if new.wraps(old) and len(old.named) == 1 and old.named[0].is_call:
        old = old.named[0]  # the rule is about the call, not the statement that it makes up
    if not _swaps_a_type(old, new):
        old, new = _whole(old, new)
    for _ in range(_LEVELS):
        for literal in (False, True):
            made = Abstraction(old, new, names, literal).candidate()
            if made and len(made.pattern) <= MAX_PATTERN:
                yield from _in_context(made, names)
        if not (parents := _parents(old, new)) or parents[0].is_block:
            return
        old, new = _whole(*parents)


def of_two(old: Node, second: Node, new: Node, names: Names) -> Iterator[Candidate]:
    """Two statements became one. If the second had names that are gone, the change was to the logic."""
    made = Abstraction(old, new, names, False, second).candidate()
    spelt = re.findall(r"(?<![$\w])\w+", made.following) if made else []
    lost = [
        each for each in second.walk() if each.text in spelt and each.is_name and each.text not in new.key
    ]
    if made and made.anchors and not lost and not made.has_sample and len(made.pattern) <= MAX_PATTERN:
        yield made


def _swaps_a_type(old: Node, new: Node) -> bool:
    """A type is named in many places besides calls, so one that replaces another needs no context."""
    is_bare = old.is_name and new.is_name and not old.is_member and not old.is_qualifier
    is_from_module = re.fullmatch(r"[a-z]\w*\.\w+", old.text) and new.is_name and old.is_callee
    name = old.text if is_bare else new.text if is_from_module else ""
    return name[:1].isupper() and not name.isupper() and not is_another_error(old.text, new.text)


def _parents(old: Node, new: Node) -> tuple[Node, Node] | None:
    if old.parent and new.parent and old.parent.kind == new.parent.kind and not old.parent.has_block:
        return old.parent, new.parent
    return None


def _whole(old: Node, new: Node) -> tuple[Node, Node]:
    while (parents := _parents(old, new)) and _needs_its_parent(old, parents[0]):
        old, new = parents
    return old, new


def _needs_its_parent(node: Node, parent: Node) -> bool:
    """A member's name, a callee, arguments or a literal among them mean little without their call."""
    if not node.children:
        is_dotted = any(child.is_member for child in parent.children)
        if is_dotted or parent.is_keyword or ("argument" in parent.kind and not node.is_name):
            return True
    is_arguments = "argument" in node.kind or "suffix" in node.kind or (node.is_list and parent.is_call)
    return is_arguments or (node.is_callee and not node.is_call)


def _in_context(made: Candidate, names: Names) -> Iterator[Candidate]:
    """A change that only unwraps a value is seldom right everywhere, so it is tied to its place."""
    keyword = made.old.previous
    has_own_keyword = made.old.kind.startswith(("lambda", "arrow"))
    unwraps_a_literal = made.new.is_literal or made.new.is_list
    if has_own_keyword or unwraps_a_literal or not re.fullmatch(r"\$[A-Z]\w*", made.fix):
        yield from [_with_import(made, names)] if made.anchors else []
    elif keyword and not keyword.raw.is_named() and re.fullmatch(r"[a-z ]+", keyword.text):
        word = keyword.text.split()[-1]
        placed = *made.conditions, {"follows": {"regex": rf"^(?:not\s+)?{word}$"}}
        yield made._replace(conditions=placed, anchors=(word, *made.anchors), context=f"after `{word}`")


def _with_import(made: Candidate, names: Names) -> Candidate:
    """In Python, a bare name means one thing where it is imported and another where it is built in."""
    name = "".join(re.findall(r"^(\w+)\(", made.pattern))
    if not name or made.old.language != "python" or names.is_local(name) or not names.imports:
        return made
    imported = conditions.imported_from(name)
    if names.import_of(name):
        return made._replace(conditions=(*made.conditions, imported), context=f"where `{name}` is imported")
    if is_built_in(name, "python"):
        return made._replace(conditions=(*made.conditions, {"not": imported}))
    return made
