"""Finds where a name is defined, in any language, from the conventions that tree-sitter grammars share."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ast_grep_py import SgNode

from lorebook.code.syntax import span

# For other languages, a symbol is the first line that holds the name, and those indented under it.
LANGUAGES = frozenset(
    [
        "bash",
        "c",
        "cpp",
        "csharp",
        "dart",
        "go",
        "java",
        "javascript",
        "json",
        "kotlin",
        "lua",
        "php",
        "python",
        "ruby",
        "rust",
        "scala",
        "solidity",
        "swift",
        "tsx",
        "typescript",
        "yaml",
        "zig",
    ]
)
_DEFINES = re.compile(
    r"(?:definition|declaration|declarator|_item|_spec|specifier|signature|_def|_alias|assignment|assignment_expression|_element)$"
    r"|^(?:method|singleton_method|class|module|internal_module|pair|block_mapping_pair|enum_\w+|enumerator)$"
)
_NOT_A_DEFINITION = re.compile("import|export_spec|parameter|package|use_|augmented|operator_|jsx")
_NAME_FIELDS = ("name", "declarator", "left", "key", "pattern", "property")
_WRAPPERS = ("decorated_definition", "template_declaration", "export_statement")
_ATTRIBUTES = ("decorator", "attribute_item")
_SEPARATOR = re.compile(r"\.|::|#")


def find(root: SgNode, symbol: str) -> list[SgNode]:
    """The definitions of `name` or `Outer.name`: several if it is overloaded, the outermost if it recurs."""
    *outer, name = _SEPARATOR.split(re.sub(r"[(*)]", "", symbol))
    found: dict[tuple[int, int], tuple[int, SgNode]] = {}
    escaped = re.sub(r"\W", lambda match: f"\\x{{{ord(match[0]):x}}}", name)
    for leaf in root.find_all(regex=f"^{escaped}$") if name else ():
        if definition := _defined_by(leaf, name):
            scopes = _scopes(definition)
            if _ends_with(scopes, outer) and not _is_local(definition):
                found[span(definition)] = len(scopes), _with_wrapper(definition)
    least = min((depth for depth, _ in found.values()), default=0)
    return [node for depth, node in found.values() if depth == least]


def _ends_with(scopes: list[str], outer: list[str]) -> bool:
    return not outer or scopes[-len(outer) :] == outer


def _defined_by(leaf: SgNode, name: str) -> SgNode | None:
    """The outermost node that this occurrence names: in C, a function and not just its declarator."""
    found = None
    for node in leaf.ancestors()[:5]:
        named = _name_node(node)
        if named and span(named)[0] <= span(leaf)[0] < span(named)[1] and name_of(node) == name:
            found = node
    return found


def _name_node(node: SgNode) -> SgNode | None:
    kind = node.kind()
    if not _DEFINES.search(kind) or _NOT_A_DEFINITION.search(kind):
        return None
    if kind.endswith("specifier") and not node.field("body"):
        return None  # `struct x` as a type
    if kind == "impl_item":
        return node.field("type")
    named = next(filter(None, map(node.field, _NAME_FIELDS)), None)
    # Kotlin's grammar has no fields, and Dart's and Zig's few.
    unfielded = (
        child
        for child in node.named_children()
        if child.kind().endswith(("identifier", "variable_declaration"))
    )
    return named or (next(unfielded, None) if kind.endswith(("declaration", "_alias")) else None)


def _path_of(node: SgNode) -> list[str]:
    named = _name_node(node)
    while named and (inner := _name_node(named)):
        named = inner
    text = re.sub(r"(?s)<.*>|\(.*", "", named.text()).strip("\"'$&* ") if named else ""
    return re.split(r"\.|::?", text) if text and not text.startswith(("self.", "this.")) else []


def name_of(node: SgNode) -> str:
    return "".join(_path_of(node)[-1:])


def _scopes(definition: SgNode) -> list[str]:
    scopes = [name for node in reversed(definition.ancestors()) for name in _path_of(node)]
    if definition.kind() == "method_declaration" and (receiver := definition.field("receiver")):
        scopes += [each.text() for each in receiver.find_all(kind="type_identifier")[:1]]
    return scopes + _path_of(definition)[:-1]


def _is_local(definition: SgNode) -> bool:
    """A variable inside a function is nothing that an entry could cite."""
    is_variable = re.search(r"assignment|variable|var_|^let_|^declaration$|lexical", definition.kind())
    value = definition.field("value")
    if not is_variable or (value and "function" in value.kind()):
        return False
    return any(re.search("function|method|lambda", node.kind()) for node in definition.ancestors())


def is_nested(definition: SgNode) -> bool:
    return any("class" in node.kind() or "impl" in node.kind() for node in definition.ancestors())


def _is_code(node: SgNode) -> bool:
    return "comment" not in node.kind()


def _with_wrapper(definition: SgNode) -> SgNode:
    parent = definition.parent()
    return parent if parent and parent.kind() in _WRAPPERS else definition


def body_parts(definition: SgNode) -> Iterator[SgNode]:
    """Some grammars keep attributes, or a function's body, beside the definition and not inside it."""
    yield from reversed(
        list(takewhile(lambda node: node.kind() in _ATTRIBUTES, filter(_is_code, definition.prev_all())))
    )
    yield definition
    parent = definition.parent()
    holder = parent if parent and parent.kind() == "method_signature" else definition
    if (following := holder.next()) and following.kind() == "function_body":
        yield following
