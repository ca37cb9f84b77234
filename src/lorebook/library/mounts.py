"""The list of mounted libraries. It is the user's own, so no cloned repository can add to it."""

import json
from pathlib import Path
from typing import NamedTuple

from lorebook.code.worktree import LIBRARY_FOLDER
from lorebook.errors import BadFile, LorebookError
from lorebook.library import files
from lorebook.library.layout import Library

FILE = "mounts.json"


class Mount(NamedTuple):
    name: str
    source: str
    root: str
    """The folder that holds it: the source itself, or Lorebook's copy of a remote."""
    project: str
    """The key of the clone in which it is mounted; empty for all of the user's."""
    updated: str
    """When a remote was last fetched. Empty for a folder, which is read where it is."""

    @property
    def library(self) -> Library:
        root = Path(self.root)
        inner = root / LIBRARY_FOLDER
        return Library(self.name, inner if inner.is_dir() and not inner.is_symlink() else root, root)


def read(home: Path) -> list[Mount]:
    if not (home / FILE).exists():
        return []
    try:
        return [Mount(**each) for each in json.loads(files.read_bytes(home / FILE))]
    except (BadFile, ValueError, TypeError):
        raise LorebookError(f"{home / FILE} is damaged. Delete it, and mount the libraries again.") from None


def write(home: Path, mounts: list[Mount]) -> None:
    files.write(home / FILE, json.dumps([each._asdict() for each in mounts], indent=2) + "\n")
