"""Works out the text that replaces a match. Where a rewrite could change the meaning, it gives none."""

from __future__ import annotations

import re
from itertools import groupby
from typing import TYPE_CHECKING

from lorebook.code.languages import SCRIPTS
from lorebook.guard.model import METAVARIABLE, Guard

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LOOSE = r"binary|boolean_op|comparison|conditional|ternary|lambda|not_op|unary|await|as_expr|arrow|cast"
"""Kinds of expression that may need brackets in a new place."""
_POSTFIX = r"attribute|member|selector|field_|subscript|index|call|invocation"
_BLOCK = r"block|module|program|body|source_file|statements|statement_list|translation_unit|compound"


def rewrite(guard: Guard, node: SgNode, text: str) -> str | None:
    if guard.fix is None or (guard.pattern and not is_whole(guard.pattern, node, text)):
        return None
    if guard.shapes and shape(guard.pattern, node) not in guard.shapes:
        return None
    if not guard.fix:
        return "" if _can_vanish(node) else None
    is_script = any(each in SCRIPTS for each in guard.languages)
    if is_script and (_rebinds_this(guard.fix, node) or _counts_up_a_call(guard.fix, node)):
        return None
    if "python" in guard.languages and _unites_a_quoted_type(guard.fix, node):
        return None
    start = node.range().start.index
    indent = re.findall(r"^[ \t]*", text[text.rfind("\n", 0, start) + 1 : start])[0]
    result = fill(guard.fix.replace("\n", f"\n{indent}"), node, text, guard.pattern)
    if (guard.fix_is_loose and _binds_tightly(node)) or (is_script and _reads_as_a_block(result, node)):
        return f"({result})"
    return f"{result};" if node.text().endswith(";") and not result.endswith((";", "}")) else result


def shape(pattern: str, node: SgNode) -> str:
    """What the pattern's lists hold: each argument by its keyword or its spread, or else as `_`."""

    def mark(argument: SgNode) -> str:
        kind = argument.kind()
        if kind == "keyword_argument":
            return argument.children()[0].text()
        return kind if re.search("splat|spread|variadic", kind) else "_"

    runs = (node.get_multiple_matches(name) for name in re.findall(r"\$\$\$(\w+)", pattern))
    # In a macro, an argument is a run of tokens.
    lists = (groupby(run, lambda each: each.text() == ",") for run in runs)
    return ";".join(",".join(mark(next(part)) for is_comma, part in each if not is_comma) for each in lists)


def _unites_a_quoted_type(fix: str, node: SgNode) -> bool:
    """Python takes a type's name in quotes within brackets, but not beside `|`."""
    operands = (node.get_match("".join(name)) for name in re.findall(r"\$(\w+) \||\| \$(\w+)", fix))
    return any(each and each.text().startswith(("'", '"')) for each in operands)


def _rebinds_this(fix: str, node: SgNode) -> bool:
    """An arrow function has no `this` or `arguments` of its own."""
    becomes_an_arrow = node.kind().startswith("function") and "=>" in fix
    return becomes_an_arrow and bool(re.search(r"\b(?:this|arguments)\b", node.text()))


def _counts_up_a_call(fix: str, node: SgNode) -> bool:
    """The parser accepts `f()++`, but nothing runs it."""
    parent = node.parent()
    return fix.endswith(")") and parent is not None and parent.kind() == "update_expression"


def _reads_as_a_block(result: str, node: SgNode) -> bool:
    """An object needs brackets at the start of a statement, or of an arrow function's body."""
    if not result.startswith("{") or not node.kind().endswith("expression"):
        return False
    start = node.range().start.index
    starts = (
        each.field("body") if each.kind() == "arrow_function" else each
        for each in node.ancestors()
        if each.kind() in ("arrow_function", "expression_statement")
    )
    return any(each and each.range().start.index == start for each in starts)


def fill(template: str, node: SgNode, text: str, pattern: str) -> str:
    parts = METAVARIABLE.split(template)
    result = parts[0]
    for dollars, name, following in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        value, before_comma = captured(node, name, text), following.lstrip().startswith(",")
        if value is None and dollars != "$$$":
            value = dollars + name  # a variable of the language itself
        elif value and _needs_brackets(node.get_match(name), result, following, dollars + name, pattern):
            value = f"({value})"
        elif value and before_comma:
            value = value.removesuffix(",")
        elif before_comma:
            following = following.lstrip()[1:].lstrip()
        elif not value:
            result = re.sub(r",\s*$", "", result)
        result += (value or "") + following
    return result


def captured(node: SgNode, name: str, text: str) -> str | None:
    one = node.get_match(name)
    if nodes := [one] if one else node.get_multiple_matches(name):
        return text[nodes[0].range().start.index : nodes[-1].range().end.index]
    return node.get_transformed(name)


def is_whole(pattern: str, node: SgNode, text: str) -> bool:
    """ast-grep also matches a node that has more in it than the pattern names, which a fix would drop."""
    if re.search(r"\$\$\$(?![A-Z])|\$_", pattern):
        return True  # its writer has said what may be dropped
    extent = node.range()
    matched, named = text[extent.start.index : extent.end.index], fill(pattern, node, text, pattern)
    return _essence(matched) == _essence(named)


def _essence(code: str) -> str:
    """Without layout. Empty brackets and empty quotes are values, and stay."""
    return re.sub(r"[\s,;()]", "", re.sub(r"\(\s*\)", "<>", code)).replace("'", '"')


def _needs_brackets(value: SgNode | None, before: str, after: str, variable: str, pattern: str) -> bool:
    if value is None or not re.search(LOOSE, value.kind()):
        return False
    opens = re.search(
        r"(?:^|[(\[{,:;\n]|(?<![=!<>])=|=>|\b(?:return|if|while|from|yield|assert))\s*$", before
    )
    closes = re.match(r"[ \t]*(?:$|[)\]},:;\n{]|for\b)", after)
    # Beside the same operators as in the pattern, it binds as it did.
    same = "".join([*before.split()[-1:], variable, *after.split()[:1]]) in "".join(pattern.split())
    return not (opens and closes) and not same


def _binds_tightly(node: SgNode) -> bool:
    parent = node.parent()
    if parent is None or re.search("boolean_op|conditional|ternary|lambda|arrow", parent.kind()):
        return False
    is_first = parent.range().start.index == node.range().start.index
    return bool(re.search(LOOSE, parent.kind()) or (is_first and re.search(_POSTFIX, parent.kind())))


def _can_vanish(node: SgNode) -> bool:
    """Taking out the body of `if (a) b()` would make the next statement its body."""
    parent = node.parent()
    if parent and parent.kind() == "expression_statement":
        parent = parent.parent()
    elif parent and parent.kind().endswith(("definition", "declaration")):
        return True
    return (
        parent is not None
        and re.search(f"{_BLOCK}|argument|object|attribute|element", parent.kind()) is not None
    )
