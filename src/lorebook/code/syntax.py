"""Syntax trees, from ast-grep."""

from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot


def decode(data: bytes) -> str:
    """Source in any encoding that extends ASCII. Encoding the result the same way gives the same bytes."""
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def parse(text: str, language: str) -> SgNode:
    # The parser refuses bytes that are not UTF-8. Each becomes one `?`, so offsets still hold.
    return SgRoot(text if text.isascii() else text.encode(errors="replace").decode(), language).root()


def span(node: SgNode) -> tuple[int, int]:
    extent = node.range()
    return extent.start.index, extent.end.index


def walk(root: SgNode) -> Iterator[SgNode]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(node.children())


def depth(root: SgNode) -> int:
    level, count = [root], 0
    while level:
        level, count = [child for node in level for child in node.children()], count + 1
    return count


def is_comment(kind: str) -> bool:
    return "comment" in kind


def faults(text: str, language: str) -> int:
    """How many places do not parse. A token that the parser had to make up is a leaf with no text."""
    nodes = list(walk(parse(text, language)))[1:]
    found = sum(node.kind() == "ERROR" or (node.is_leaf() and _is_made_up(node)) for node in nodes)
    return found + (language == "python" and not _is_python(text))


def _is_made_up(leaf: SgNode) -> bool:
    return not leaf.text() and (not leaf.is_named() or "identifier" in leaf.kind())


def _is_python(text: str) -> bool:
    """The grammar lets through much that Python refuses, such as bad indents and arguments out of order."""
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            compile(
                text.encode(errors="replace").decode().removeprefix("\ufeff"), "", "exec", dont_inherit=True
            )
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
