"""Conditions that keep a pattern away from code that only looks like its example."""

import re

from lorebook.guard.patterns import Rule
from lorebook.learn.trees import Node


def not_wrapped(old: Node, new: Node) -> list[Rule]:
    """Code that gains `await` or `defer` is still there afterwards, and is then right."""
    if not new.wraps(old):
        return []
    if old.parent and new.kind.endswith("statement"):  # it can stand only where a statement did
        return [
            {"inside": {"kind": old.parent.kind}},
            {"not": {"inside": {"kind": new.kind, "stopBy": "end"}}},
        ]
    return [{"not": {"inside": {"kind": new.kind}}}]


def not_imported(hole: str, language: str) -> list[Rule]:
    """A rule about a value's method is none about a module's function of the same name."""
    root = {"python": "module", "javascript": "program", "typescript": "program", "tsx": "program"}
    imports = {
        "kind": "import_statement",
        "has": {"kind": "identifier", "pattern": f"${hole}", "stopBy": "end"},
    }
    if language not in root:
        return []
    return [{"not": {"inside": {"kind": root[language], "stopBy": "end", "has": imports}}}]


def not_empty(pattern: str, fix: str) -> list[Rule]:
    """With nothing in them, other brackets may mean something else, as `{}` does in Python."""
    runs = [
        name
        for name in re.findall(r"\$\$\$\w+", pattern)
        if f"{{{name}" in fix and f"{{{name}" not in pattern
    ]
    return [{"not": {"pattern": pattern.replace(name, "")}} for name in runs]


def followed_by(statement: Node, pattern: str) -> Rule:
    """With no `;` to end it, a statement's pattern matches the expression inside it."""
    precedes = {"precedes": {"pattern": pattern}}
    is_bare = statement.kind == "expression_statement" and len(statement.children) == 1
    return {"inside": {"kind": statement.kind} | precedes} if is_bare else precedes


def lacks(keyword: Node, arguments: Node) -> Rule:
    """It is not missing where the arguments are spread from elsewhere."""
    given = {"regex": rf"^(?:{re.escape(keyword.children[0].text)}\s*[=:]|\*\*|\.\.\.)"}
    return {"not": {"has": {"kind": arguments.kind, "has": given}}}


def imported_from(name: str, module: str = r"\S+") -> Rule:
    """In a Python file that has this bare name from an import."""
    statement = {"kind": "import_from_statement", "regex": rf"(?s)^from {module} import\b.*\b{name}\b"}
    return {"inside": {"kind": "module", "stopBy": "end", "has": statement}}
