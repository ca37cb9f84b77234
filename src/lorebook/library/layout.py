"""Where things are in a library, and what a file's place says about it."""

import os
import re
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from lorebook.code.worktree import inside
from lorebook.entry.types import DEFAULT_TYPE, FAMILY_OF_FOLDER, FOLDER_OF_FAMILY
from lorebook.errors import LorebookError
from lorebook.library import scanning
from lorebook.library.scanning import SKILL_FILE, Group

PUBLISHED = ("base", "roles", "profiles")
UNPUBLISHED = ("drafts", "archive")
OWN = ("project", "personal")
"""The libraries that are written to. Mounted ones are only read."""
MAX_ID_LENGTH = 60
RESERVED_IDS = {"agents", "claude", "gemini", "readme", "skill"}
"""Where case is ignored, a host would load `claude.md` as instructions, even from drafts/."""

_WINDOWS_DEVICES = r"con|prn|aux|nul|com\d|lpt\d"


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

    @property
    def is_mounted(self) -> bool:
        return self.name not in OWN

    def scan(self, folders: tuple[str, ...]) -> list[Group]:
        """The entry files under these top folders."""
        found: list[Group] = []
        for name in folders:
            found += scanning.scan(os.path.join(self.folder, name), of_entries=name != "raw")
        return found

    def scan_docs(self, patterns: tuple[str, ...], others: list["Library"]) -> Group:
        """Another library may lie within the repository, and its entries are not documents too."""
        shelves = [os.path.join(each.folder, name, "") for each in others for name in PUBLISHED + UNPUBLISHED]
        taken = (os.path.join(self.folder, ""), *shelves)
        found = scanning.scan_docs(self.root, patterns)
        return Group("", [each for each in found if not each.startswith(taken)])

    def place(self, path: str) -> Place:
        if not path.startswith(f"{self.folder}{os.sep}"):
            return Place(Path(path).relative_to(self.root).as_posix(), "doc")
        return place(path[len(str(self.folder)) + 1 :].replace(os.sep, "/"))

    def path(self, *parts: str) -> Path:
        """A path to write to. A cloned repository's links must not carry a write elsewhere."""
        path = self.folder.joinpath(*parts)
        if self.is_mounted:
            raise LorebookError(f"The library {self.name} is mounted, so it is changed only at its source.")
        try:
            os.fsencode(path)
        except UnicodeEncodeError:
            advice = "Use a UTF-8 locale, or set PYTHONUTF8=1."
            raise LorebookError(f"This locale cannot spell the name {'/'.join(parts)}. {advice}") from None
        if inside(self.root, path) != path:
            raise LorebookError(f"{'/'.join(parts)} in the {self.name} library leads through a link.")
        return path

    def ids(self) -> set[str]:
        """Every id in use, in lower case, since some file systems ignore case."""
        return {self.place(path).id.lower() for path in scanning.paths(self.scan(PUBLISHED + UNPUBLISHED))}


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


def profile_file(name: str) -> str:
    """The file of `team`, `goals/x`, `projects/x`, `users/x` or `roles/x`."""
    *folders, last = name.split("/")
    if folders == ["roles"]:
        return f"roles/{check_role(last)}/ROLE.md"
    if not all(is_name(part, r"\w[\w.@-]{0,99}") for part in (*folders, last)):
        raise LorebookError(f"{name!r} cannot name a profile: use letters, digits and hyphens.")
    return f"profiles/{name}.md"


def check_role(role: str) -> str:
    if not is_name(role):
        raise LorebookError(f"{role!r} cannot name a role: use letters, digits and hyphens.")
    return role


def is_name(name: str, pattern: str = r"\w[\w-]{0,59}") -> bool:
    """Whether it can name a folder on every platform."""
    return bool(re.fullmatch(pattern, name)) and not re.fullmatch(
        _WINDOWS_DEVICES, name.lower().split(".")[0]
    )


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
    while id.lower() in taken or id.lower() in RESERVED_IDS:
        number += 1
        id = f"{wanted}-{number}"
    return id
