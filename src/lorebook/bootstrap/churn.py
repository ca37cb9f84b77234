"""What recent history says of each file: how often it changed, and which commits mended it."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from lorebook.code import git

MAX_COMMITS = 1000
_SECONDS = 1.0
_SWEEPING = 30
"""A commit to more files than this is a rename or a reformatting, and says nothing of any one."""
_FIX = re.compile(r"(?i)\b(?:fix(?:e[sd])?|bug|revert|regression|prevent|avoid|crash|leak|race)\b|修复")
_TRIVIAL = re.compile(
    r"(?i)\b(?:typos?|spelling|grammar|lint\w*|format(?:ting)?|docs?|documentation|\w+doc|docstrings?|comments?"
    r"|warnings?|links?|chore|ruff|mypy|eslint|clippy)\b"
)


class Commit(NamedTuple):
    id: str
    subject: str


class Churn(NamedTuple):
    commits: Counter[str]
    fixes: dict[str, list[Commit]]
    """The newest first."""


def read(root: Path) -> Churn:
    churn = Churn(Counter(), defaultdict(list))
    for commit, paths in _commits(root):
        if len(paths) <= _SWEEPING:
            churn.commits.update(paths)
            is_fix = _FIX.search(commit.subject) and not _TRIVIAL.search(commit.subject)
            for path in paths if is_fix else ():
                churn.fixes[path].append(commit)
    return churn


def _commits(root: Path) -> Iterator[tuple[Commit, list[str]]]:
    options = "--no-merges", "--no-renames", "--no-show-signature", "--name-only", "--format=%x00%h %s"
    commit, deadline = None, time.monotonic() + _SECONDS
    paths: list[str] = []
    with closing(git.lines(root, "log", f"-{MAX_COMMITS}", "--relative", *options)) as lines:
        for line in lines:
            if line.startswith("\0"):
                if commit and time.monotonic() > deadline:
                    break
                if commit:
                    yield commit, paths
                id, _, subject = line[1:].strip().partition(" ")
                commit, paths = Commit(id, subject), []
            elif line.strip():
                paths.append(line.rstrip("\n"))
    if commit:
        yield commit, paths
