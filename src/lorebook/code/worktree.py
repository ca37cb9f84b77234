"""Finds the worktree that holds a path, without the cost of starting git."""

import os
from pathlib import Path
from typing import NamedTuple

from lorebook.errors import LorebookError

LIBRARY_FOLDER = ".lorebook"


class Worktree(NamedTuple):
    root: Path
    git_dir: Path | None
    """This worktree's own git folder."""
    common_dir: Path | None
    """The git folder that all worktrees of the clone share."""


def find(start: Path) -> Worktree:
    """The nearest folder that has a library or is a worktree's top, else `start` itself."""
    start = start.resolve()
    if not start.exists():
        raise LorebookError(f"{start} does not exist.")
    start = start if start.is_dir() else start.parent
    for folder in (start, *start.parents):
        if git_dir := _git_dir(folder):
            return Worktree(folder, git_dir, _pointed_at(git_dir / "commondir") or git_dir)
        if (folder / LIBRARY_FOLDER).is_dir():
            return Worktree(folder, None, None)
    return Worktree(start, None, None)


def _git_dir(folder: Path) -> Path | None:
    marker = folder / ".git"
    git_dir = _pointed_at(marker) or marker
    return git_dir if (git_dir / "HEAD").exists() else None


def _pointed_at(file: Path) -> Path | None:
    if not file.is_file():
        return None
    return (file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()).resolve()


def inside(root: Path, path: Path | str) -> Path | None:
    """Where `path` really leads, or None if that is outside `root` or within git's own folder."""
    try:
        real = Path(os.path.realpath(root / path))
        parts = real.relative_to(root).parts
    except ValueError:
        return None
    return None if ".git" in map(str.lower, parts) else real
