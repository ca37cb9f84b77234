"""Rules for the other ways of writing a mistake, which its pattern cannot spell. They get no fix."""

import re

from lorebook.guard.patterns import Rule
from lorebook.learn import conditions
from lorebook.learn.model import Candidate
from lorebook.learn.names import Names
from lorebook.learn.trees import Hole, Node


def of(made: Candidate) -> Rule | None:
    return made.wider or _imported_otherwise(made) or _reached_otherwise(made)


def fixes_a_count(old: Node, pattern: str, spine: list[Node]) -> bool:
    """A pattern fixes the number of clauses or trailing operands, which the change did not need."""
    has_clause = any(node.kind.endswith("clause") for node in spine) and not old.has_block
    return has_clause or bool(old.kind.endswith("statement") and re.search(r", \$[A-Z]\w*$", pattern))


def repeats_matter(old: Node, new: Node, spine: list[Node], holes: list[Hole]) -> bool:
    """A shape cannot say that two places hold the same. It need not, within brackets that are kept whole."""
    contents = [[each.key for each in node.named] for node in new.walk()]
    kept = [
        node
        for node in spine
        if node is not old and len(node.named) > 1 and [each.key for each in node.named] in contents
    ]
    names = [name for _, _, name in holes]
    return any(
        names.count(name) > 1 and not any(node.start <= start < node.end for node in kept)
        for start, _, name in holes
    )


def shape(node: Node, spine: list[Node]) -> Rule:
    """The nodes that are no holes, each by its kind and its position."""
    if not node.children:
        return {"kind": node.kind, "regex": f"^{re.escape(node.text)}$"}
    fixed = ((at, child) for at, child in enumerate(node.named, 1) if child in spine)
    inner = [
        {"has": shape(child, spine) | {"nthChild": at}} for at, child in fixed if "clause" not in child.kind
    ]
    return {"kind": node.kind} | ({"all": inner} if inner else {})


def _imported_otherwise(made: Candidate) -> Rule | None:
    """A static method may be called with its class or without. If its name is distinctive, both are meant."""
    call = re.fullmatch(r"(?:[A-Z$][\w$]+\.)?([a-z]+[A-Z]\w+)\(\$\$\$A\)", made.pattern)
    if not call or call[1] in made.fix or made.old.language not in ("java", "kotlin", "scala"):
        return None
    return {
        "kind": made.old.kind,
        "regex": rf"^(?:[A-Z$][\w$]*\s*\.\s*)?{call[1]}\([^()]*(?:\([^()]*\)[^()]*)*\)$",
    }


def _reached_otherwise(made: Candidate) -> Rule | None:
    """In Python, a module's function may be called through the module or imported by name."""
    call = re.fullmatch(r"(?s)(?:([\w.]+)\.)?(\w+)(\(.*\))", made.pattern)
    if (
        not call
        or made.old.language != "python"
        or made.constraints
        or len(made.conditions) > bool(made.context)
    ):
        return None
    module, name, arguments = call.groups()
    names = Names(made.old.root)
    if module and names.import_of(module.partition(".")[0]).startswith("from"):
        return None  # it may be a class or an object, out of which nothing can be imported
    if module:
        return {"pattern": name + arguments} | conditions.imported_from(name, re.escape(module))
    source = re.match(r"from (\w[\w.]*) import", names.import_of(name))
    return {"pattern": f"{source[1]}.{made.pattern}"} if source else None
