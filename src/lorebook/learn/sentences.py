"""Says a change in one plain sentence."""

import re

from lorebook.code import symbols
from lorebook.guard.model import METAVARIABLE
from lorebook.learn.model import Candidate
from lorebook.learn.names import Names
from lorebook.learn.trees import Node

_ACCESS = ("private", "protected", "internal", "public", "pub", "export")
_LEAVING = ("return", "raise", "throw", "yield")
_STYLES = {
    "snake_case": r"[a-z0-9]+(?:_[a-z0-9]+)+",
    "camelCase": r"[a-z0-9]+(?:[A-Z][a-z0-9]*)+",
    "PascalCase": r"(?:[A-Z][a-z0-9]+)+",
}


def of_pattern(made: Candidate) -> str:
    old, new = (
        _readable(each, made.initialised)
        for each in (made.pattern, made.fix if made.is_safe else _call_only(made.fix))
    )
    context = f"followed by `{_readable(made.following, ())}`" if made.following else made.context
    return f"Write `{new}` instead of `{old}` {context}".strip()


def _call_only(fix: str) -> str:
    """Without the names and messages of the place where it was made."""
    return re.sub(r"""(["']).{12,}?\1""", r"\1…\1", re.sub(r"(?s)^([\w.$]+)\(.+\)$", r"\1($$$)", fix))


def _readable(pattern: str, initialised: tuple[str, ...]) -> str:
    def spelt(hole: re.Match[str]) -> str:
        return "…" if hole[1] == "$$$" else hole[2].lower() + " = value" * (hole[2] in initialised)

    short = METAVARIABLE.sub(spelt, " ".join(pattern.split()))
    return short if len(short) <= 80 else f"{short[:79]}…"


def of_declaration(old: Node, new: Node) -> str:
    """For changes that are no pattern: visibility, naming style and the language of messages."""
    definition = next((each for each in (old, *old.ancestors()) if symbols.name_of(each.raw)), None)
    what = (
        re.sub(r"_(?:declaration|definition|item|spec|declarator)$", "", definition.kind).replace("_", " ")
        if definition
        else ""
    )
    if definition and old.is_name and new.is_name and symbols.name_of(definition.raw) == old.text:
        return _of_rename(old.text, new.text, what, old.language)
    before, after = (
        next((word for word in _ACCESS if word in re.split(r"\W+", node.text.partition("\n")[0])), "")
        for node in (old, new)
    )
    if before != after and _without_access(old) == _without_access(new):
        wanted = "public" if after in ("pub", "export") else after or "private"
        return _of_visibility(wanted, what or "declaration")
    if "string" in old.kind and "string" in new.kind and _is_chinese(old.text) != _is_chinese(new.text):
        return f"Write messages in {'Chinese' if _is_chinese(new.text) else 'English'}"
    return ""


def _of_rename(old: str, new: str, what: str, language: str) -> str:
    if old.lower().replace("_", "") != new.lower().replace("_", ""):
        return ""
    hidden = [name[0].islower() if language == "go" else name[0] in "_#" for name in (old, new)]
    if hidden[0] != hidden[1]:
        return _of_visibility("private" if hidden[1] else "public", what)
    style = next((name for name, shape in _STYLES.items() if re.fullmatch(shape, new.strip("_"))), "")
    return f"Name a {what} in {style}" if style else ""


def _of_visibility(wanted: str, what: str) -> str:
    if wanted == "public":
        return f"Do not make a public {what} private"
    return f"Keep a {what} {wanted} unless it has to be public"


def _without_access(node: Node) -> list[str]:
    return [word for word in re.findall(r"\w+", node.text) if word not in _ACCESS]


def _is_chinese(text: str) -> bool:
    return re.search("[\u4e00-\u9fff]", text) is not None


def _only_drops_a_variable(old: Node, new: Node) -> bool:
    """From an index or a tuple, say. A call's arguments and a class's bases can be a matter of style."""
    kept = {each.key for each in new.named}
    gone = [each for each in old.named if each.key not in kept]
    is_shorter = old.kind == new.kind and kept and len(old.named) - len(gone) == len(new.named)
    return bool(is_shorter and gone) and "argument" not in old.kind and all(each.is_name for each in gone)


def is_logic(old: Node, new: Node, names: Names) -> bool:
    """Another variable, text or number is a change to what the code does here, not to how code is written."""
    operators = [
        {each.text for each in node.children if re.fullmatch(r"[-+*/%=!<>&|]+|and|or", each.text)}
        for node in (old, new)
    ]
    if all(operators) and [each.key for each in old.named] == [each.key for each in new.named]:
        # Only a stricter or another spelling of the same comparison is a matter of style.
        return not any(operators[0] | operators[1] <= same for same in ({"==", "==="}, {"!=", "!==", "<>"}))
    in_keyword = old.parent is not None and "keyword" in old.parent.kind
    if new.wraps(old) and new.children[0].text in _LEAVING:
        return True
    if old.is_literal and new.is_literal and not (old.parent and old.parent.is_keyword):
        return True
    if _only_drops_a_variable(old, new):
        return True
    if old.is_name and not old.is_member and not old.is_callee and not in_keyword:
        return names.is_local(old.text) or (
            old.text.islower()
            and "type" not in old.kind
            and not (old.parent and any(each.is_member for each in old.parent.children))
            and new.is_name
        )
    return (
        not old.children
        and bool(re.search("string|integer|float|number|int_literal", old.kind))
        and not new.is_call
    )
