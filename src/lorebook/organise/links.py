"""Works out what a path in an entry's prose leads to."""

import posixpath
import re
from urllib.parse import quote, unquote

from lorebook.code.worktree import LIBRARY_FOLDER
from lorebook.entry.references import Reference

_PLACE = re.compile(r"(?:#.*|::.*|:\d[\d:-]*)$")


def written_path(reference: Reference) -> str:
    """The path that it names, without an anchor or line number. Empty for an address or an id."""
    target = reference.target
    if reference.is_id or re.match(r"[a-zA-Z][\w+-]*:(?!\d)|//|#", target):
        return ""
    path = _PLACE.sub("", target)
    return unquote(path) if reference.is_link else path


def leading_to(reference: Reference, path: str, file: str) -> str:
    """The reference as `file` must write it to reach `path`, with its anchor or line number."""
    relative = posixpath.relpath(path, posixpath.dirname(file))
    if reference.is_link:
        relative = re.sub(r"[ %()#]", lambda found: quote(found[0]), relative)
    return reference.pointing_at(relative + "".join(_PLACE.findall(reference.target)))


def readings(path: str, file: str) -> list[str]:
    """People write a path from the entry, its role, the library or the repository. All are from the last."""
    folder = posixpath.dirname(file)
    bases = [folder, "/".join(folder.split("/")[: 3 if "/roles/" in folder else 2]), LIBRARY_FOLDER, ""]
    return [posixpath.normpath(posixpath.join(base, path.lstrip("/"))) for base in bases]
