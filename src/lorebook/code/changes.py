"""What differs between two states of the repository, and what files held in them."""

import os
from pathlib import Path
from typing import NamedTuple

from lorebook.code import git
from lorebook.errors import LorebookError

INDEX = ""
"""As a revision: what is staged."""


class Change(NamedTuple):
    old: str | None
    new: str | None


def staged(root: Path) -> list[Change]:
    return _changes(root, "--cached")


def since(root: Path, commit: str) -> list[Change]:
    """Up to the work tree, with the files that git does not track yet."""
    untracked = git.names(root, "ls-files", "--others", "--exclude-standard")
    return _changes(root, commit) + [Change(None, path) for path in untracked]


def fork_point(root: Path, revision: str) -> str:
    """Where this branch left `revision`, so that what others have done since is not counted."""
    if revision == "HEAD" and not git.run(root, "rev-list", "-1", "--ignore-missing", "HEAD", "--"):
        return git.line(root, "hash-object", "-t", "tree", "--stdin")  # nothing is committed yet
    try:
        commit = git.line(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except git.GitError:
        raise LorebookError(
            f"git knows no commit {revision!r}. In a shallow clone, fetch it first."
        ) from None
    try:
        return git.line(root, "merge-base", commit, "HEAD")
    except git.GitError:
        raise LorebookError(f"{revision} shares no history with HEAD here. Fetch the full history.") from None


def _changes(root: Path, against: str) -> list[Change]:
    words = iter(git.names(root, "diff", "--name-status", "-M", "--relative", "--no-ext-diff", against, "--"))
    found = []
    for status in words:
        path = next(words)
        new = next(words) if status[0] in "RC" else path
        found.append(Change(None if status == "A" else path, None if status == "D" else new))
    return found


def contents(root: Path, revision: str, paths: list[str]) -> dict[str, bytes]:
    """The files that `revision` holds, among these."""
    paths = [path for path in paths if "\n" not in path]
    asked = b"".join(os.fsencode(f"{revision}:./{path}\n") for path in paths)
    output, at = git.run(root, "cat-file", "--batch", stdin=asked) if paths else b"", 0
    found: dict[str, bytes] = {}
    for path in paths:
        end = output.index(b"\n", at)
        header, at = output[at:end].split(b" "), end + 1
        if header[-1].isdigit():
            size = int(header[-1])
            found |= {path: output[at : at + size]} if header[1] == b"blob" else {}
            at += size + 1
    return found


def introduced(root: Path, file: str, text: str) -> str | None:
    """The last commit that put `text` into `file`, across renames."""
    options = "-1", "--follow", "--no-textconv", "--no-show-signature", "--format=%H"
    try:
        return git.line(root, "log", *options, f"-S{text}", "--", file) or None
    except git.GitError:
        return None


def is_shallow_edge(root: Path, commit: str) -> bool:
    """In a shallow clone, the oldest commit seems to have added everything."""
    shallow = root / git.line(root, "rev-parse", "--git-path", "shallow")
    return shallow.exists() and commit in shallow.read_text()
