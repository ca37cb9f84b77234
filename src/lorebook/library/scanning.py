"""Lists Markdown files with their sizes and times. Every call does this for every entry, so it is tuned."""

import os
import stat
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lorebook.code.worktree import inside
from lorebook.entry.types import FAMILY_OF_FOLDER
from lorebook.library import files

SKILL_FILE = "SKILL.md"
_SUFFIXES = (".md", ".MD", ".Md", ".markdown")
_TEXT_SUFFIXES = (*_SUFFIXES, ".mdx", ".rst", ".txt")
_NOT_ENTRIES = ("README.md", "AGENTS.md", "CLAUDE.md", "_template")
_SHELVES = ("drafts", "archive", *FAMILY_OF_FOLDER)

Found = list[tuple[str, os.stat_result]]


class _Folder(NamedTuple):
    stamp: str
    names: list[str]
    paths: list[str]
    subfolders: list[str]


# A folder's names change only with its own stamp, so a server need not list it again.
_known: dict[tuple[str, bool], _Folder] = {}


def scan(folder: str, of_entries: bool, deep: bool = True) -> Found:
    """Links are listed, so that they can be reported, but never followed."""
    try:
        status = os.lstat(folder)
        if stat.S_ISLNK(status.st_mode):
            return [(folder, status)]
        stamp, known = files.stamp(status, time.time_ns()), _known.get((folder, of_entries))
        if not known or not stamp or known.stamp != stamp:
            known = _known[folder, of_entries] = _list(folder, of_entries, stamp)
        found = _statuses(folder, known)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError:
        return _if_there(folder)  # so that it is named as unreadable
    for subfolder in known.subfolders if deep else ():
        found += scan(subfolder, of_entries)
    return found


def _list(folder: str, of_entries: bool, stamp: str) -> _Folder:
    with os.scandir(folder) as listing:
        children = {child.name: child for child in listing if child.name[0] != "."}
    if of_entries:
        children = {name: child for name, child in children.items() if name not in _NOT_ENTRIES}
        if SKILL_FILE in children and os.path.basename(folder) not in _SHELVES:
            children = {SKILL_FILE: children[SKILL_FILE]}  # a skill's other files are its attachments
    listed, suffixes = _Folder(stamp, [], [], []), _SUFFIXES if of_entries else _TEXT_SUFFIXES
    for name, child in children.items():
        if child.is_dir(follow_symlinks=False):
            listed.subfolders.append(child.path)
        elif name.endswith(suffixes) or child.is_symlink():
            listed.names.append(name)
            listed.paths.append(child.path)
    return listed


def _statuses(folder: str, listed: _Folder) -> Found:
    # A name is found much faster from an open folder. Windows cannot open one.
    handle = os.open(folder, os.O_RDONLY) if os.name == "posix" and listed.names else None
    try:
        statuses = map(partial(os.lstat, dir_fd=handle), listed.paths if handle is None else listed.names)
        return list(zip(listed.paths, statuses, strict=True))
    except FileNotFoundError:  # one has moved since the listing
        return [found for path in listed.paths for found in _if_there(path)]
    finally:
        if handle is not None:
            os.close(handle)


def _if_there(path: str) -> Found:
    try:
        return [(path, os.lstat(path))]
    except OSError:
        return []


def scan_docs(root: Path, patterns: tuple[str, ...]) -> Found:
    """The text files that these files, folders and globs name, within the repository."""
    found = dict(each for pattern in patterns for each in _named_by(root, pattern))
    return [(path, status) for path, status in found.items() if path.endswith(_TEXT_SUFFIXES)]


def _named_by(root: Path, pattern: str) -> Found:
    import re
    from fnmatch import fnmatchcase

    pattern = pattern.replace("\\", "/").removeprefix("./").strip("/")
    fixed = re.sub(r"[^/]*[*?[].*", "", pattern)
    top, glob = inside(root, fixed), pattern[len(fixed) :]
    if top is None or not top.is_dir():
        return _if_there(str(top)) if top else []
    listed = scan(str(top), False, deep=not glob or "/" in glob or "**" in glob)
    wanted = glob.replace("**/", "*") or "*"
    return [each for each in listed if fnmatchcase(Path(each[0]).relative_to(top).as_posix(), wanted)]
