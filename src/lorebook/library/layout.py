"""Where things are in a library, and what a file's place says about it."""

import os
import re
import stat
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from lorebook.code.worktree import inside
from lorebook.entry.types import DEFAULT_TYPE, FAMILY_OF_FOLDER, FOLDER_OF_FAMILY
from lorebook.errors import LorebookError

PUBLISHED = ("base", "roles", "profiles")
UNPUBLISHED = ("drafts", "archive")
SKILL_FILE = "SKILL.md"
SUFFIXES = (".md", ".MD", ".Md", ".markdown")
_TEXT_SUFFIXES = (*SUFFIXES, ".mdx", ".rst", ".txt")
MAX_ID_LENGTH = 60

_WINDOWS_DEVICES = r"con|prn|aux|nul|com\d|lpt\d"

Found = list[tuple[str, os.stat_result]]


class Place(NamedTuple):
    id: str
    shelf: str
    """published, profile, drafts, archive, raw or doc."""
    role: str = ""
    type: str = DEFAULT_TYPE


class Library(NamedTuple):
    name: str
    folder: Path
    root: Path
    """What the library's paths and sources are relative to, and must stay within."""
    seen_from: str = ""
    """For the personal library, the key of the project that is looking at it."""

    def scan(self, folders: tuple[str, ...]) -> Found:
        """The entry files under these top folders. Links are reported, never followed."""
        found = []
        for name in folders:
            top = os.path.join(self.folder, name)
            found += [(top, os.lstat(top))] if os.path.islink(top) else _scan(top, name != "raw")
        return found

    def scan_docs(self, patterns: tuple[str, ...]) -> Iterator[tuple[str, os.stat_result]]:
        """The Markdown that these files, folders and globs name, within the repository."""
        from fnmatch import fnmatchcase

        found: dict[str, os.stat_result] = {}
        for pattern in (each.replace("\\", "/").removeprefix("./").strip("/") for each in patterns):
            fixed = re.sub(r"[^/]*[*?[].*", "", pattern)
            top = inside(self.root, fixed)
            if top is None or not top.exists():
                continue
            deep = fixed == pattern or "/" in pattern[len(fixed) :] or "**" in pattern
            listed = _scan(str(top), False, deep) if top.is_dir() else [(str(top), top.lstat())]
            glob = f"{top}/{pattern[len(fixed) :].replace('**/', '*')}".replace(os.sep, "/")
            found |= {
                path: s
                for path, s in listed
                if fixed == pattern or fnmatchcase(path.replace(os.sep, "/"), glob)
            }
        own = os.path.join(self.folder, "")
        return (
            (path, s)
            for path, s in found.items()
            if path.endswith(_TEXT_SUFFIXES) and not path.startswith(own)
        )

    def place(self, path: str) -> Place:
        if not path.startswith(f"{self.folder}{os.sep}"):
            return Place(Path(path).relative_to(self.root).as_posix(), "doc")
        return place(path[len(str(self.folder)) + 1 :].replace(os.sep, "/"))

    def path(self, *parts: str) -> Path:
        """A path to write to. A cloned repository's links must not carry a write elsewhere."""
        path = self.folder.joinpath(*parts)
        if inside(self.root, path) != path:
            raise LorebookError(f"{'/'.join(parts)} in the {self.name} library leads through a link.")
        return path

    def ids(self) -> set[str]:
        """Every id in use, in lower case, since some file systems ignore case."""
        return {self.place(path).id.lower() for path, _ in self.scan(PUBLISHED + UNPUBLISHED)}


def _scan(folder: str, of_entries: bool, deep: bool = True) -> Found:
    try:
        children = _children(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError:
        return [(folder, os.lstat(folder))]  # so that it is named as unreadable
    if (
        of_entries
        and SKILL_FILE in children
        and os.path.basename(folder) not in (*UNPUBLISHED, *FAMILY_OF_FOLDER)
    ):
        children = {SKILL_FILE: children[SKILL_FILE]}  # a skill's other files are its attachments
    if of_entries:
        children.pop("README.md", None)
    found, prefix, suffixes = [], folder + os.sep, SUFFIXES if of_entries else _TEXT_SUFFIXES
    for name, status in children.items():
        if stat.S_ISDIR(status.st_mode):
            found += _scan(prefix + name, of_entries) if deep else []
        elif name.endswith(suffixes) or stat.S_ISLNK(status.st_mode):
            found.append((prefix + name, status))
    return found


def _children(folder: str) -> dict[str, os.stat_result]:
    """Every call does this for every entry, and a name is found much faster from an open folder."""
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY) if os.name == "posix" else None
    prefix, children = folder + os.sep if handle is None else "", {}
    try:
        for name in os.listdir(folder):
            try:
                if name[0] != ".":
                    children[name] = os.lstat(prefix + name, dir_fd=handle)
            except FileNotFoundError:
                continue  # moved since the listing
    finally:
        if handle is not None:
            os.close(handle)
    return children


def place(relative: str) -> Place:
    top, *rest = parts = relative.split("/")
    stem = os.path.splitext(parts[-1])[0]
    if top == "raw":
        return Place(os.path.splitext(relative)[0], "raw", type="experience")
    role = rest[0] if top == "roles" and len(rest) > 1 else ""
    if top == "profiles" or (role and rest[1:] == ["ROLE.md"]):
        return Place(os.path.splitext(relative)[0], "profile", role, "project-profile")
    shelf = top if top in UNPUBLISHED else "published"
    if parts[-1] == SKILL_FILE and len(rest) > 1:
        return Place(parts[-2], shelf, role, "skill")
    return Place(stem, shelf, role, type_of_folder("/".join(parts[:-1])))


def type_of_folder(folder: str) -> str:
    parts = folder.lower().split("/")
    for name in parts[2:] if parts[0] == "roles" else parts[1:]:
        if family := FAMILY_OF_FOLDER.get(name, name if name in FOLDER_OF_FAMILY else ""):
            return family
    return DEFAULT_TYPE


def published_folder(family: str, role: str = "") -> str:
    return f"{f'roles/{check_role(role)}' if role else 'base'}/{FOLDER_OF_FAMILY[family]}"


def check_role(role: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,59}", role) or re.fullmatch(_WINDOWS_DEVICES, role.lower()):
        raise LorebookError(f"{role!r} cannot name a role: use letters, digits and hyphens.")
    return role


def slug(title: str) -> str:
    """A file name that works on every platform. Chinese and other scripts are kept."""
    import unicodedata

    words = re.findall(r"[^\W_]+", re.sub("['’]", "", unicodedata.normalize("NFKC", title).lower()))
    name = "-".join(words)
    if len(name) > MAX_ID_LENGTH:
        cut = name[: MAX_ID_LENGTH + 1]
        name = cut.rpartition("-")[0] if "-" in cut[MAX_ID_LENGTH // 2 :] else cut[:-1]
    return f"{name}-entry".lstrip("-") if re.fullmatch(f"|{_WINDOWS_DEVICES}", name) else name


def free_id(wanted: str, taken: Container[str]) -> str:
    id, number = wanted, 1
    while id.lower() in taken:
        number += 1
        id = f"{wanted}-{number}"
    return id
