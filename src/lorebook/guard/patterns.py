"""Turns the pattern that a person would naturally write into one that ast-grep matches."""

import re
from collections.abc import Iterator
from typing import Any

from lorebook.code import fragments, syntax
from lorebook.guard.model import METAVARIABLE
from lorebook.guard.search import words_of

Rule = dict[str, Any]

_EITHER_QUOTE = ("python", "javascript", "typescript", "tsx", "php", "ruby", "lua", "dart")
_NUMBERS = ("startChar", "endChar", "line", "column", "position", "nthChild")
_RELATIONS = ("inside", "has", "precedes", "follows")
_MAX_ALTERNATIVES = 32


def readings(pattern: str, language: str) -> list[Rule]:
    """The rules that the pattern could mean, likeliest first."""
    found: dict[str, tuple[int, Rule]] = {}
    for before, after in fragments.scaffolds(language):
        for stand_in in _stand_ins(pattern, language):
            kind = _kind_spanning(before + stand_in + after, len(before), len(stand_in), language)
            # In TypeScript, `x: any` alone is a label, which no one means.
            faults = syntax.faults(before + stand_in + after, language) + (kind == "labeled_statement")
            if kind and faults < found.get(kind, (faults + 1,))[0]:
                spelt = [
                    {"context": before + each + after, "selector": kind}
                    for each in _spellings(pattern, language)
                ]
                found[kind] = faults, any_of([{"pattern": each} for each in spelt])
    ranked = [rule for _, rule in sorted(found.values(), key=lambda each: each[0] > 0)]
    return [*ranked, any_of([{"pattern": each} for each in _spellings(pattern, language)])]


def kind_of(pattern: str, language: str) -> str:
    reading = readings(pattern, language)[0]
    spelt = reading.get("any", [reading])[0]["pattern"]
    return str(spelt["selector"]) if isinstance(spelt, dict) else ""


def any_of(rules: list[Rule]) -> Rule:
    return rules[0] if len(rules) == 1 else {"any": rules}


def _stand_ins(pattern: str, language: str) -> Iterator[str]:
    """The pattern as ordinary code."""
    yield METAVARIABLE.sub(lambda found: f"x{found[2]}", pattern)
    if language == "php":
        yield METAVARIABLE.sub(lambda found: f"$x{found[2]}", pattern)


def examples_of(pattern: str, language: str) -> list[str]:
    """Code that the pattern may match, for a guard that brings no example."""
    # A name is not valid everywhere that a list is, and a list cannot always be empty.
    bare = re.sub(r"\$\$\$\w*\s*,\s*|,\s*\$\$\$\w*|(?<=[{(;])\s*\$\$\$\w*(?=\s*[})])", "", pattern)
    keywords = re.sub(r"(=[^,()]+,\s*)\$\$\$\w*", r"\1k=v", pattern)
    return [*dict.fromkeys(code for each in (bare, keywords) for code in _stand_ins(each, language))]


def natural(pattern: str, language: str) -> str:
    """Other tools write `f(...)` for any arguments, and a Python clause is written without its body."""
    pattern = re.sub(r"(?<=[(,])(\s*)\.\.\.(?=\s*[,)])", r"\1$$$", pattern.strip())
    return f"{pattern} $$$" if language == "python" and pattern.endswith(":") else pattern


def has_every_reading(pattern: str, language: str, has_example: bool) -> bool:
    """`a: T` may be a variable, a parameter or a field, and Python's `List[T]` a value or an annotation.

    Its `a=b` may be an argument or an assignment, unless an example shows which.
    """
    if language == "python":
        is_binding = not has_example and re.fullmatch(r"[$\w]+=\S.*", pattern)
        return bool(is_binding or re.fullmatch(r"\w+\[.+\]", pattern))
    return language in ("typescript", "tsx") and bool(re.fullmatch(r"\$\w+\??: .*", pattern))


def _kind_spanning(text: str, start: int, length: int, language: str) -> str:
    """The kind of the innermost node that is exactly the fragment, with any `;` that it needs."""
    nodes = [node for node in syntax.walk(syntax.parse(text, language)) if node.is_named()][1:]
    for end in (start + length, *[start + length + 1] * (text[start + length : start + length + 1] in ";\n")):
        exact = [node.kind() for node in nodes if syntax.span(node) == (start, end)]
        if exact and exact[-1] != "ERROR":
            # ast-grep takes the first node of that kind, which must not be part of the scaffold.
            first = next(node for node in nodes if node.kind() == exact[-1])
            return exact[-1] if syntax.span(first)[0] == start else ""
    return ""


def _spellings(pattern: str, language: str) -> list[str]:
    """ast-grep tells 'a' from "a", which in these languages no one means."""
    if language not in _EITHER_QUOTE or "\\" in pattern or ("'" in pattern) == ('"' in pattern):
        return [pattern]
    return [pattern, pattern.translate(str.maketrans("'\"", "\"'"))]


def adapt(rule: Any, language: str, key: str = "") -> Any:
    """A full rule with its patterns given their context, and its numbers and flags no longer text."""
    if isinstance(rule, list):
        return [adapt(each, language) for each in rule]
    if isinstance(rule, str) and key in _NUMBERS and re.fullmatch(r"-?\d{1,9}", rule):
        return int(rule)
    if not isinstance(rule, dict):
        return rule == "true" if key == "reverse" and isinstance(rule, str) else rule
    adapted = {name: adapt(value, language, name) for name, value in rule.items()}
    if isinstance(adapted.get("pattern"), str) and not METAVARIABLE.fullmatch(adapted["pattern"].strip()):
        reading = readings(adapted.pop("pattern").strip(), language)[0]
        adapted["all"] = [reading, *adapted.get("all", [])]
    return adapted


def needed_words(rule: Any) -> list[list[str]]:
    """Lists of words such that a matching file has all of one. Most files can then go unparsed."""
    if not isinstance(rule, dict):
        return [[]]
    parts = [
        needed_words(each)
        for each in (*rule.get("all", ()), *(rule[name] for name in _RELATIONS if name in rule))
    ]
    if "any" in rule:
        parts.append([words for each in rule["any"] for words in needed_words(each)])
    parts.append([_pattern_words(rule.get("pattern"))])
    needed: list[list[str]] = [[]]
    for alternatives in parts:
        if len(needed) * len(alternatives) <= _MAX_ALTERNATIVES:
            needed = [sorted({*left, *right}) for left in needed for right in alternatives]
    return [list(each) for each in dict.fromkeys(map(tuple, needed))]


def _pattern_words(pattern: Any) -> list[str]:
    if not isinstance(pattern, str):
        return []
    return [word.decode() for word in words_of(METAVARIABLE.sub(" ", pattern))]
