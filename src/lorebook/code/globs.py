"""Globs as rule files write them: braces are expanded, then each is read as a line of .gitignore."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

MAX_EXPANSIONS = 200
MAX_LENGTH = 1000
"""A longer glob matches nothing."""


class Glob(NamedTuple):
    """Plain data, so that it can be stored and a hook need not import the translator."""

    fixed: str
    """Text that every matching path holds."""
    regex: str
    negated: bool


def translate(patterns: Iterable[str]) -> list[Glob]:
    return [glob for pattern in patterns for glob in _translate(pattern)]


def is_universal(pattern: str) -> bool:
    return not pattern.strip("*/. ")


def matches(globs: Iterable[Glob], path: str) -> bool:
    """The last glob that matches decides."""
    found = [negated for fixed, regex, negated in globs if fixed in path and search(regex, path)]
    return bool(found) and not found[-1]


def search(regex: str, path: str) -> bool:
    return _compiled(regex).search(path.encode(errors="replace")) is not None


@cache
def _compiled(regex: str) -> Any:
    # With Python's own engine, a glob of many stars could take minutes.
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(regex.encode(errors="replace"), options)
    except re2.error:
        return re2.compile(b"$.^")


@cache
def _translate(pattern: str) -> list[Glob]:
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    globs = []
    for each in expand(pattern.strip()) if len(pattern) <= MAX_LENGTH else ():
        # A backslash before a letter or a star is a Windows separator, and `**.ts` means `**/*.ts`.
        tidy = re.sub(r"^(!?)\./", r"\1/", re.sub(r"\\(?=\w|\*)", "/", each))
        tidy = re.sub(r"\*\*(?=\.)", "**/*", tidy)
        try:
            regex, include = GitIgnoreBasicPattern.pattern_to_regex(tidy)
        except ValueError:
            continue
        fixed = max(re.split(r"\\.|\[.*\]|[*?/!]", tidy), key=len)
        globs += [Glob(fixed.strip(), str(regex), not include)] if regex else []
    return globs


def expand(pattern: str) -> list[str]:
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) + len(waiting) <= MAX_EXPANSIONS:
        text = waiting.pop(0)
        braces = re.search(r"(?<!\\)\{([^{}]*)\}", text) if len(text) <= MAX_LENGTH else None
        if braces:
            waiting += [
                text[: braces.start()] + part.strip() + text[braces.end() :] for part in braces[1].split(",")
            ]
        else:
            done.append(text)
    return done + waiting
