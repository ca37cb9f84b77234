"""Bootstrap's progress: for each dimension that is done, the versions of the files at that time.

A version is git's id for the content, so a rename, a commit or a rebase alone changes nothing. Each
dimension has a file of its own, so that agents who work side by side cannot undo each other's notes.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lorebook.code import git
from lorebook.conventions.checkout import Checkout
from lorebook.library import files
from lorebook.library.project import Project

_ID_LENGTH = 12


class Studied(NamedTuple):
    commit: str
    changed: set[str]
    """The files that are new or different since."""


def progress(checkout: Checkout, paths: list[str], done: Sequence[str]) -> dict[str, Studied]:
    """The dimensions that have been studied, after noting those that now are."""
    folder = _folder(checkout.project)
    if not done and not any(folder.glob("*.json")):
        return {}
    versions = _versions(checkout, paths)
    for name in done:
        files.write(folder / f"{name}.json", json.dumps([_head(checkout), sorted(versions.values())]))
    return {file.stem: found for file in folder.glob("*.json") if (found := _compared(file, versions))}


def forget(project: Project) -> None:
    for file in _folder(project).glob("*.json"):
        file.unlink(missing_ok=True)


def _folder(project: Project) -> Path:
    return project.clone_state / "bootstrap"


def _compared(file: Path, versions: dict[str, str]) -> Studied | None:
    try:
        commit, ids = json.loads(file.read_bytes())
        seen = set(ids)
    except (OSError, ValueError, TypeError):
        return None  # the dimension is only studied again
    return Studied(str(commit), {path for path, id in versions.items() if id not in seen})


def _head(checkout: Checkout) -> str:
    try:
        return git.line(checkout.project.root, "rev-parse", f"--short={_ID_LENGTH}", "HEAD")
    except git.GitError:
        return ""


def _versions(checkout: Checkout, paths: list[str]) -> dict[str, str]:
    root = checkout.project.root
    try:
        staged = (line.split("\t", 1) for line in git.names(root, "ls-files", "--stage"))
        known = {path: status.split()[1] for status, path in staged}
        for path in git.names(root, "ls-files", "--modified"):
            known.pop(path, None)
    except git.GitError:
        known = {}
    present = checkout.statuses([path for path in paths if path not in known])
    if others := [path for path in present if os.access(root / path, os.R_OK)]:
        # The ./ keeps a name that starts with a quotation mark from being read as quoted.
        asked = os.fsencode("".join(f"./{path}\n" for path in others))
        said = git.run(root, "hash-object", "--stdin-paths", stdin=asked).decode().split()
        known.update(zip(others, said, strict=True))
    return {path: known[path][:_ID_LENGTH] for path in paths if path in known}
