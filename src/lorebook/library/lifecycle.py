"""Changes of state. Each one writes its record into the file, then commits with one rename.

A crash between the two leaves the entry whole in its old folder, where the record has no effect.
The caller holds the library's lock.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lorebook.entry import document, frontmatter, secrets
from lorebook.entry.model import Entry
from lorebook.errors import Conflict, LorebookError
from lorebook.library import files, layout
from lorebook.library.layout import Library
from lorebook.library.scanning import SKILL_FILE

_NOT_ARCHIVED = dict.fromkeys(("archived_from", "archived_reason", "archived_by", "archived_at"))
_PUBLISHED_FOLDER = r"(?:base|roles)(?:/[^./\\][^/\\]*)*"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def save(path: Path, text: str) -> None:
    """Write an entry, but never one that could not be read back."""
    data = text.encode()
    if len(data) > files.MAX_ENTRY_BYTES:
        raise LorebookError("An entry may not be larger than 1 MB.")
    document.parse(files.decode(data), path.stem)
    files.write(path, data)


def change(path: Path, changes: Mapping[str, Any]) -> None:
    text = files.read_text(path)
    if (edited := document.edit(text, secrets.redact_all(dict(changes)))) != text:
        save(path, edited)


def text_digest(text: str) -> str:
    """The same for a file whichever line ends git has checked it out with."""
    return files.digest(frontmatter.unix_lines(text))


def write_draft(library: Library, id: str, text: str) -> Path:
    path = library.path("drafts", f"{id}.md")
    save(path, text)
    return path


def publish(library: Library, path: Path, entry: Entry, person: str, record: Mapping[str, Any]) -> Path:
    record = {**record, "approved_by": person, "approved_at": now()}
    if profile := entry.text("profile"):
        folder, _, name = layout.profile_file(profile).rpartition("/")
        return _move(library, path, folder, record, name)
    return _move(library, path, layout.published_folder(entry.family, entry.text("role")), record)


def replace(path: Path, target: Path, person: str, record: Mapping[str, Any]) -> Path:
    """Put a revision in the place of the entry that it revises."""
    change(path, {**record, "approved_by": person, "approved_at": now()})
    files.move(path, target)
    change(target, {"revises": None, "revises_digest": None})
    return target


def archive(library: Library, path: Path, person: str, reason: str, name: str = "") -> Path:
    record = {
        "archived_from": unit(path).parent.relative_to(library.folder).as_posix(),
        "archived_reason": reason or None,
        "archived_by": person,
        "archived_at": now(),
    }
    return _move(library, path, "archive", record, name)


def restore(library: Library, path: Path, entry: Entry) -> Path:
    """Back to the folder that it left. One that was moved to the archive by hand returns as a draft."""
    folder = entry.text("archived_from")
    restored = _move(library, path, folder if re.fullmatch(_PUBLISHED_FOLDER, folder) else "drafts", {})
    change(restored, _NOT_ARCHIVED)
    return restored


def prune(folder: Path) -> None:
    """Remove the folders here that hold no file."""
    for each, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            os.rmdir(each)


def unit(path: Path) -> Path:
    """What moves: a skill takes its whole folder along."""
    return path.parent if path.name == SKILL_FILE else path


def _move(library: Library, path: Path, folder: str, record: Mapping[str, Any], name: str = "") -> Path:
    moving = unit(path)
    target = library.path(folder, name or moving.name)
    if target.exists():
        raise Conflict(f"{folder}/{target.name} already exists. Rename one of the two files.")
    change(path, record)
    files.move(moving, target)
    return target if moving == path else target / path.name
