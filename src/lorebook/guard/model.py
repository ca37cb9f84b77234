"""A guard that is ready to run, and what it finds."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

SEVERITIES = ("error", "warning", "info")
FIX_PASSES = 5
METAVARIABLE = re.compile(r"(\$\$\$|\$\$?(?=[A-Z_][A-Z0-9_]*+(?![a-z$])))([A-Z_][A-Z0-9_]*|)(?![a-z])")


class Guard(NamedTuple):
    """Plain data, so that it can be cached and sent to another process."""

    entry: str
    severity: str
    message: str
    languages: list[str]
    """Empty for a regex that applies to any text."""
    configs: dict[str, dict[str, Any]]
    """For each language, the ast-grep configuration."""
    words: list[list[str]]
    """A file can match only if it has every word of one of these lists."""
    regex: str
    fix: str | None
    paths: list[Any]
    excepted: list[Any]
    pattern: str = ""
    whole: bool = False
    """Whether a match may hold nothing that the pattern does not name."""
    fix_is_loose: bool = False
    """Whether the fix is an expression that an operator beside it could pull apart."""
    needs: Sequence[str] = ()
    """The names that a file must have in scope for the fix to be made there."""
    shapes: Sequence[str] = ()
    """If there are any, the only lists of arguments for which the fix is made."""
    wrappers: Sequence[str] = ()
    """What the guard asks to be called instead. Their own definitions are not flagged."""
    aliases: Sequence[str] = ()
    """The entry's earlier ids, by which a comment may still suppress it."""


class Match(NamedTuple):
    guard: int
    """Its place in the list of guards that was run."""
    start: int
    end: int
    line: int
    column: int
    end_line: int
    end_column: int
    source: str
    """The line on which it starts."""
    replacement: str | None
    suppression: str | None
    """The reason that a comment gives; empty if it gives none, None if there is no such comment."""
    identity: int
    """The same for the same code, wherever it is and however it is laid out."""


class Finding(NamedTuple):
    entry: str
    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    severity: str
    message: str
    do: str
    why: str
    source: str
    fix: str | None


class Unchecked(NamedTuple):
    """Either a guard that could not run, or a file that could not be checked."""

    entry: str | None
    file: str
    reason: str


class Touched(NamedTuple):
    entry: str
    source: str
    state: str
    detail: str


class Report(NamedTuple):
    findings: list[Finding]
    unchecked: list[Unchecked]
    suppressed: list[Finding]
    fixed: list[Finding]
    evidence: list[Touched]
    files: int
    guards: int

    def fails(self, strict: bool) -> bool:
        failing = SEVERITIES[: 1 + strict]
        return any(each.severity in failing for each in self.findings) or (strict and bool(self.unchecked))
