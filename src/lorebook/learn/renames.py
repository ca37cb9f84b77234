"""Tells a replacement that could need a rule from a change of name, after which the old form cannot recur."""

import re
from contextlib import closing
from pathlib import Path

from lorebook.code import changes, git, languages, syntax
from lorebook.guard import callees
from lorebook.guard.scanner import normalise
from lorebook.learn.history import Replacement, defined_in
from lorebook.learn.names import Names, is_built_in
from lorebook.learn.trees import Node


def could_recur(root: Path, replacement: Replacement) -> bool:
    language, site = replacement.language, replacement.sites[0]
    old, new = callees.parts(replacement.old), callees.parts(replacement.new)
    if old[0] != "$this" and (old[-len(new) :] == new or new[-len(old) :] == old):
        return False  # only imported in another way
    before, after = (_names(root, each, site.path) for each in (f"{site.commit}^", site.commit))
    if not _means_the_same_everywhere(old, before) or _is_new_alias(old[0], new[0], before, after):
        return False
    # If both names were the project's own and the old one is gone, it no longer compiles.
    return (
        not _is_defined(root, new, language, site.commit)
        or _is_defined(root, old, language)
        or not _is_defined(root, old, language, f"{replacement.sites[-1].commit}^")
    )


def _names(root: Path, revision: str, path: str) -> Names:
    text, language = changes.contents(root, revision, [path]).get(path, b""), languages.of_path(path)
    return Names(Node(syntax.parse(normalise(text), language), language))


def _means_the_same_everywhere(callee: list[str], names: Names) -> bool:
    """A method of some variable does not, and nor does a helper that one file has for itself."""
    first, *rest = callee
    if not rest:
        return names.has_from_outside(first) or not names.is_bound(first)
    is_global = first.lstrip("$")[:1].isupper() or first == "$this" or is_built_in(first, names.root.language)
    return (is_global or names.has_from_outside(first)) and not any(
        re.match(r"\$[a-z]", each) for each in rest
    )


def _is_new_alias(old: str, new: str, before: Names, after: Names) -> bool:
    """The file imports the same thing, and has only chosen another name for it."""
    name = re.escape(old)
    alias = re.search(
        rf"(?m)^import {name} from.*|^.*\bas {name}\b.*|\b{name} = require\(.*", before.root.text
    )
    return alias is not None and old != new and re.sub(name, new, alias[0], count=1) in after.root.text


def _is_defined(root: Path, callee: list[str], language: str, *revision: str) -> bool:
    """Whether the project defines its class, if it has one, or else the function itself."""
    name = callee[0] if callee[0].lstrip("$")[:1].isupper() else callee[-1]
    files = [f"*.{ending}" for ending in languages.EXTENSIONS[language].split()]
    search = "--no-literal-pathspecs", "grep", "-hIwF", "-e", name, *revision, "--", *files
    with closing(git.lines(root, *search)) as lines:
        return any(name in defined_in(line[:400]) for line in lines)
