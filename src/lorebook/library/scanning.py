"""Lists Markdown files and stamps them. Every call does this for every entry, so it is tuned."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from lorebook.code.worktree import inside
from lorebook.entry.types import FAMILY_OF_FOLDER
from lorebook.library import files

SKILL_FILE = "SKILL.md"
_SUFFIXES = (".md", ".MD", ".Md", ".markdown")
_TEXT_SUFFIXES = (*_SUFFIXES, ".mdx", ".rst", ".txt")
_NOT_ENTRIES = frozenset(("README.md", "AGENTS.md", "CLAUDE.md", "_template"))
_SHELVES = ("drafts", "archive", *FAMILY_OF_FOLDER)
_TIMES = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


class Group(NamedTuple):
    """Files whose paths begin alike. A large library is too many paths to make on every call."""

    prefix: str
    names: list[str]

    def paths(self) -> Iterator[str]:
        return map(self.prefix.__add__, self.names)

    def stamps(self) -> list[int]:
        """A number for each file, which differs once the file has changed."""
        try:
            # A name is found much faster from an open folder. Windows cannot open one.
            if self.prefix and os.name == "posix":
                handle = os.open(self.prefix, os.O_RDONLY)
                try:
                    return list(stamps_of(map(partial(os.lstat, dir_fd=handle), self.names)))
                finally:
                    os.close(handle)
            return list(stamps_of(map(os.lstat, self.paths())))
        except OSError:  # one has moved since the listing
            statuses = map(status, self.paths())
            return [next(stamps_of([each])) if each else 0 for each in statuses]


def stamps_of(statuses: Iterable[os.stat_result]) -> Iterator[int]:
    return map(hash, map(_TIMES, statuses))


def status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


class _Folder(NamedTuple):
    stamp: str
    names: list[str]
    subfolders: list[str]


# A folder's names change only with its own stamp, so a server need not list it again.
_known: dict[tuple[str, bool], _Folder] = {}


def scan(folder: str, of_entries: bool, deep: bool = True) -> list[Group]:
    """Links are listed, so that they can be reported, but never followed."""
    try:
        own = os.lstat(folder)
        if stat.S_ISLNK(own.st_mode):
            return [Group("", [folder])]
        stamp, known = files.stamp(own, time.time_ns()), _known.get((folder, of_entries))
        if not known or not stamp or known.stamp != stamp:
            known = _known[folder, of_entries] = _Folder(stamp, *_list(folder, of_entries))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError:
        return [Group("", [folder])] if status(folder) else []  # so that it is named as unreadable
    found = [Group(os.path.join(folder, ""), known.names)] if known.names else []
    for name in known.subfolders if deep else ():
        found += scan(os.path.join(folder, name), of_entries)
    return found


def _list(folder: str, of_entries: bool) -> tuple[list[str], list[str]]:
    names: list[str] = []
    subfolders: list[str] = []
    suffixes, left_out = (_SUFFIXES, _NOT_ENTRIES) if of_entries else (_TEXT_SUFFIXES, frozenset())
    with os.scandir(folder) as listing:
        for child in listing:
            name = child.name
            if name[0] == "." or name in left_out:
                continue
            if child.is_dir(follow_symlinks=False):
                subfolders.append(name)
            elif name.endswith(suffixes) or child.is_symlink():
                names.append(name)
    if of_entries and os.path.basename(folder) not in _SHELVES and SKILL_FILE in names:
        return [SKILL_FILE], []  # a skill's other files are its attachments
    return names, subfolders


def paths(groups: Iterable[Group]) -> list[str]:
    return [path for group in groups for path in group.paths()]


def scan_docs(root: Path, patterns: tuple[str, ...]) -> list[str]:
    """The text files that these files, folders and globs name, within the repository."""
    found = dict.fromkeys(path for pattern in patterns for path in _named_by(root, pattern))
    return [path for path in found if path.endswith(_TEXT_SUFFIXES)]


def _named_by(root: Path, pattern: str) -> list[str]:
    import re
    from fnmatch import fnmatchcase

    pattern = pattern.replace("\\", "/").removeprefix("./").strip("/")
    fixed = re.sub(r"[^/]*[*?[].*", "", pattern)
    top, glob = inside(root, fixed), pattern[len(fixed) :]
    if top is None or not top.is_dir():
        return [str(top)] if top and top.exists() else []
    listed = paths(scan(str(top), False, deep=not glob or "/" in glob or "**" in glob))
    wanted = glob.replace("**/", "*") or "*"
    return [each for each in listed if fnmatchcase(Path(each).relative_to(top).as_posix(), wanted)]
