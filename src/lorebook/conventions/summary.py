"""The few lines that an agent is given. They hold no figures, so that they seldom change."""

import re

from lorebook.conventions.model import SCRIPTS, Convention
from lorebook.entry.prose import tokens

MAX_TOKENS = 299
_HEADING = "Conventions detected in this repository:"
_OBVIOUS = {
    "python": ("4 spaces", "snake_case"),
    "go": ("tab", "MixedCaps", "snake_case", "*_test.go", "godoc", "testing", "stdlib first"),
    "rust": ("4 spaces", "snake_case", "rustdoc", "built-in #[test]", "tests/*.rs", "tests/**/*.rs"),
    "java": ("camelCase", "PascalCase", "javadoc"),
    "kotlin": ("4 spaces", "camelCase", "PascalCase", "kdoc"),
    "swift": ("camelCase", "PascalCase", "docc"),
    "csharp": ("4 spaces", "PascalCase", "xmldoc"),
    "ruby": ("2 spaces", "snake_case"),
    "php": ("4 spaces", "PascalCase", "phpdoc"),
}
_ALWAYS_OBVIOUS = {
    ("type_naming", "PascalCase"),
    ("errors", "built-in error classes"),
    ("imports", "one block"),
}
_WORDING = {
    "indent": "indent {}",
    "quotes": "{} quotes",
    "semicolons": "semicolons: {}",
    "function_naming": "{} functions",
    "type_naming": "{} types",
    "file_naming": "{} file names",
    "test_files": "tests in {}",
    "test_framework": "test with {}",
    "commit_style": "{} commit subjects",
    "imports": "imports: {}",
    "doc_comments": "{} docs",
    "errors": "errors: {}",
    "idiom": "{}",
}
_PLAIN_PATH = r"[\w./@+-]{0,80}"
"""A folder's name is written by anyone who can commit, and an agent would read it as prose."""


def write(conventions: list[Convention]) -> str:
    """When space runs out, subtrees go first, then the lesser languages."""
    general = {(each.language, each.key) for each in conventions if not each.subtree}
    worthwhile = [
        each
        for each in conventions
        if re.fullmatch(_PLAIN_PATH, each.subtree)
        # An exception to a rule is never obvious.
        and (not _is_obvious(each) or (each.subtree and (each.language, each.key) in general))
    ]
    kept: list[Convention] = []
    for each in sorted(worthwhile, key=lambda each: (bool(each.subtree), each.language is not None)):
        if tokens(_render([*kept, each])) > MAX_TOKENS:
            break
        kept.append(each)
    return _render(kept) if kept else ""


def _is_obvious(convention: Convention) -> bool:
    language, key, value = convention[:3]
    if language in SCRIPTS:
        return (key, value) in {*_ALWAYS_OBVIOUS, ("function_naming", "camelCase"), ("doc_comments", "jsdoc")}
    return (key, value) in _ALWAYS_OBVIOUS or value in _OBVIOUS.get(language or "", ())


def _render(conventions: list[Convention]) -> str:
    lines: dict[str, list[str]] = {}
    for each in conventions:
        scope = (each.language or "git") + (f" in {each.subtree}/" if each.subtree else "")
        lines.setdefault(scope, []).append(_WORDING[each.key].format(each.value))
    return "\n".join([_HEADING, *(f"- {scope}: {'; '.join(lines[scope])}" for scope in sorted(lines))])
