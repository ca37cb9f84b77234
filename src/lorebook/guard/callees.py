"""What a guard asks to be called: whether a file has that name in scope, and whether a match is its body."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from ast_grep_py import SgNode

from lorebook.code import symbols

CALLEE = r"(?<![\w$.])[A-Za-z_$][\w$]*+(?:(?:\.|::|->|\\)[A-Za-z_$][\w$]*+)*+(?=!?\()"
"""A name, with whatever qualifies it, before its arguments."""
IMPORT = r"import|^use_decl|using_dir|include|namespace_use"
"""Kinds of node."""
_OWN_OBJECT = ("self", "this", "$this", "cls", "static")
_BARE_METHODS = ("java", "kotlin", "csharp", "ruby", "swift", "cpp", "scala", "dart")


def parts(callee: str) -> list[str]:
    return re.split(r"\.|::|->|\\", callee)


def introduced(old: str, new: str) -> list[str]:
    """What the new code calls and the old does not."""
    called = re.findall(CALLEE, old)
    return [name for name in dict.fromkeys(re.findall(CALLEE, new)) if name not in called]


def implements(node: SgNode, callee: str, path: str, language: str) -> bool:
    """Whether the node is within the definition of `callee`, which has to use what it wraps."""
    *qualifiers, name = parts(callee)
    definition = next((each for each in node.ancestors() if symbols.name_of(each) == name), None)
    if definition is None or _is_variable(definition):
        return False
    if not qualifiers:
        return language in _BARE_METHODS or not symbols.is_nested(definition)
    file = PurePosixPath(path)
    homes = file.stem, file.parent.name, *map(symbols.name_of, definition.ancestors())
    receiver = definition.field("receiver")
    owners = [*homes, *(re.findall(r"\w+", receiver.text())[-1:] if receiver else ())]
    owner = _folded(qualifiers[-1])
    # An object is often named after the end of its class, as `client` is after `HttpClient`.
    return qualifiers[-1] in _OWN_OBJECT or any(
        each == owner or (len(owner) > 2 and each.endswith(owner)) for each in map(_folded, owners)
    )


def _is_variable(definition: SgNode) -> bool:
    value = definition.field("value") or definition.field("right")
    return value is not None and not re.search("function|lambda", value.kind())


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def are_in_scope(names: Sequence[str], root: SgNode, language: str) -> bool:
    """Whether the file imports or defines each name, or already calls it or reads a member of it."""
    imports = (top for top in root.children() if re.search(IMPORT, top.kind()))
    bound = {name for each in imports for name in _bound_by(each.text(), language)}
    return all(name in bound or symbols.find(root, name) or _is_used(name, root) for name in names)


def _bound_by(statement: str, language: str) -> list[str]:
    """`import a.b` binds `a` in Python and `b` in Java."""
    text = re.sub(r"""\bfrom\s+\S+|[\w.:\\]+\s+as\b|/v\d+(?=")""", " ", statement)
    paths = (re.findall(r"[\w$]+", each) for each in re.findall(r"[\w$./:\\-]+", text))
    return [path[0 if language == "python" else -1] for path in paths if path]


def _is_used(name: str, root: SgNode) -> bool:
    use = re.compile(rf"(?:new )?{re.escape(name)}(?:\.|::|!?\()")
    found = (leaf.ancestors() for leaf in root.find_all(regex=f"^{re.escape(name)}$"))
    return any(
        outer and use.match(outer[0].text()) and not any(re.search(IMPORT, each.kind()) for each in outer)
        for outer in found
    )
