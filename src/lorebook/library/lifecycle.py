"""Changes of state. The folder is the state, so each takes effect with one rename.

A record that is written before the rename has no effect in the old folder. One that must be taken out
after it needs a batch. The caller holds the library's lock.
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
from lorebook.errors import Conflict
from lorebook.library import files, layout
from lorebook.library.batch import Batch
from lorebook.library.layout import Library
from lorebook.library.scanning import SKILL_FILE

NOT_ARCHIVED = dict.fromkeys(("archived_from", "archived_reason", "archived_by", "archived_at"))
NOT_APPROVED = dict.fromkeys(("approved_by", "approved_at"))
NOT_REVISING = dict.fromkeys(("revises", "revises_digest"))
_PUBLISHED_FOLDER = r"(?:base|roles)(?:/[^./\\][^/\\]*)*"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def checked(text: str) -> str:
    """An entry is never written if it could not be read back."""
    data = text.encode()
    files.refuse_large_entry(len(data))
    document.parse(files.decode(data), "")
    return text


def edited(text: str, changes: Mapping[str, Any]) -> str:
    new = document.edit(text, secrets.redact_all(dict(changes)))
    return text if new == text else checked(new)


def save(path: Path, text: str) -> None:
    files.write(path, checked(text))


def change(path: Path, changes: Mapping[str, Any]) -> None:
    text = files.read_text(path)
    if (new := edited(text, changes)) != text:
        files.write(path, new)


def text_digest(text: str) -> str:
    """The same for a file whichever line ends git has checked it out with."""
    return files.digest(frontmatter.unix_lines(text))


def write_draft(library: Library, id: str, text: str) -> Path:
    path = library.path("drafts", f"{id}.md")
    save(path, text)
    return path


def publish(library: Library, path: Path, entry: Entry, person: str, record: Mapping[str, Any]) -> Path:
    folder, name = layout.published_folder(entry.family, entry.text("role")), ""
    if profile := entry.text("profile"):
        folder, _, name = layout.profile_file(profile).rpartition("/")
    return _move(path, _destination(library, path, folder, name), {**record, **_approval(person)})


def replace(path: Path, target: Path, person: str, record: Mapping[str, Any]) -> Path:
    """Put a revision in the place of the entry that it revises."""
    batch = Batch()
    batch.write(path, edited(batch.read(path), {**record, **_approval(person)}))
    batch.move(path, target)
    batch.write(target, edited(batch.read(target), NOT_REVISING))
    batch.run()
    return target


def _approval(person: str) -> dict[str, Any]:
    # A rejection that was cut short has left its record in the draft.
    return NOT_ARCHIVED | {"approved_by": person, "approved_at": now()}


def archive(library: Library, path: Path, person: str, reason: str) -> Path:
    return _move(path, _destination(library, path, "archive"), archive_record(library, path, person, reason))


def archive_record(library: Library, path: Path, person: str, reason: str) -> dict[str, str | None]:
    return {
        "archived_from": unit(path).parent.relative_to(library.folder).as_posix(),
        "archived_reason": reason or None,
        "archived_by": person,
        "archived_at": now(),
    }


def restore(library: Library, path: Path) -> Path:
    """Back to the folder that it left. One that was moved to the archive by hand returns as a draft."""
    batch = Batch()
    folder = document.parse(batch.read(path), "").text("archived_from")
    target = _destination(library, path, folder if re.fullmatch(_PUBLISHED_FOLDER, folder) else "drafts")
    batch.move(path, target)
    batch.write(target, edited(batch.read(target), NOT_ARCHIVED))
    batch.run()
    return target


def prune(folder: Path) -> None:
    """Remove the folders here that hold no file."""
    for each, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            os.rmdir(each)


def unit(path: Path) -> Path:
    """What moves: a skill takes its whole folder along."""
    return path.parent if path.name == SKILL_FILE else path


def _destination(library: Library, path: Path, folder: str, name: str = "") -> Path:
    target = library.path(folder, name or unit(path).name)
    if target.exists():
        raise Conflict(f"{folder}/{target.name} already exists. Rename one of the two files.")
    return target if unit(path) == path else target / path.name


def _move(path: Path, target: Path, record: Mapping[str, Any]) -> Path:
    change(path, record)
    files.move(unit(path), unit(target))
    return target
