"""Checks a change, and reports only what it adds."""

from collections import Counter
from pathlib import Path

from lorebook.guard.model import Match
from lorebook.guard.scanner import Result, Scanner, normalise


def added(
    scanner: Scanner, path: str, before: bytes | None, after: bytes, result: Result | None = None
) -> Result:
    """Findings are compared, not lines: code that only moved is old, and a deletion can break a rule."""
    result = result or scanner.scan(path, after)
    if not result.matches or not before:
        return result
    old = Counter(map(_identity, scanner.scan(path, before).matches))
    surplus = Counter(map(_identity, result.matches)) - old
    matches = result.matches
    if surplus.keys() & old.keys():  # an old line has a new twin, and only position tells them apart
        kept = _unchanged_lines(normalise(before), normalise(after))
        matches = sorted(matches, key=lambda match: kept.issuperset(range(match.line, match.end_line + 1)))
    new = []
    for match in matches:
        surplus[_identity(match)] -= 1
        new += [match] if surplus[_identity(match)] >= 0 else []
    return Result(sorted(new, key=lambda match: (match.start, -match.end)), result.doubts)


def _identity(match: Match) -> tuple[int, int, bool]:
    return match.guard, match.identity, bool(match.suppression)


def _unchanged_lines(before: str, after: str) -> set[int]:
    from difflib import SequenceMatcher

    blocks = SequenceMatcher(None, before.split("\n"), after.split("\n")).get_matching_blocks()
    return {line for _, start, size in blocks for line in range(start + 1, start + size + 1)}


def read(root: Path, path: str) -> bytes:
    try:
        return (root / path).read_bytes()
    except OSError:
        return b""
