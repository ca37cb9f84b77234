"""Renames and rehomes entries, and keeps all that points at them working."""

import os
import posixpath
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from lorebook.code import sources
from lorebook.entry import document, references
from lorebook.entry.references import Reference
from lorebook.entry.types import FOLDER_OF_FAMILY
from lorebook.entry.values import coerce
from lorebook.errors import Conflict, LorebookError, Refused
from lorebook.library import layout, lifecycle
from lorebook.library.batch import Batch
from lorebook.library.scanning import SKILL_FILE
from lorebook.organise import links
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record


class Move(NamedTuple):
    record: Record
    id: str
    file: Path
    changes: dict[str, Any]


class Relocated(NamedTuple):
    id: str
    path: str
    rewritten: list[str]
    """The files whose references were brought up to date."""


def move(catalog: Catalog, id: str, new_id: str | None, role: str | None, type: str | None) -> Relocated:
    if new_id is role is type is None:
        raise LorebookError("Give a new id, a role or a type.")
    with catalog.project.lock():
        record = catalog.find_own(id)
        planned = plan(catalog, record, new_id, role and role_named(catalog, role), type)
        if planned.id.lower() != record.id.lower() and planned.id.lower() in _taken(catalog, record):
            raise Conflict(f"@{planned.id} is already an entry's id or alias.")
        batch = Batch()
        rewritten = add_steps(catalog, [planned], batch)
        catalog.usage.rename(record.id, planned.id)
        batch.run()
    return Relocated(planned.id, catalog.project.display(planned.file), rewritten)


def role_named(catalog: Catalog, name: str) -> str:
    """Some file systems ignore case, so a role's name is spelt one way."""
    known = ["base", *(each.role for each in catalog.all("role != '' AND shelf != 'archive'"))]
    return next((each for each in known if each.lower() == name.lower()), None) or layout.check_role(name)


def _taken(catalog: Catalog, record: Record) -> set[str]:
    elsewhere = "library != 'project' OR key IN (SELECT key FROM links WHERE kind = 'alias')"
    others = (each for each in catalog.all(elsewhere) if each.file != record.file)
    names = {name.lower() for each in others for name in (each.id, *each.entry.items("aliases"))}
    return names | catalog.project.library.ids()


def plan(
    catalog: Catalog, record: Record, id: str | None = None, role: str | None = None, type: str | None = None
) -> Move:
    """The role `base`, or an empty one, is no role."""
    if record.shelf not in ("published", "drafts") or record.library != "project":
        raise LorebookError(f"@{record.id} is not one of this project's drafts or published entries.")
    typed, faults = coerce({"type": type})
    if faults:
        raise Refused(faults)
    id = record.id if id is None else _checked(id.removeprefix("@"))
    role = record.role if role is None else "" if role == "base" else role and layout.check_role(role)
    entry, unit = record.entry._replace(**typed), lifecycle.unit(Path(record.file))
    changes: dict[str, Any] = dict(typed)
    if role != record.role and (record.shelf == "drafts" or "role" in entry.fields):
        changes["role"] = role or None
    if id != record.id:
        changes["aliases"] = [
            name for name in dict.fromkeys([*entry.items("aliases"), record.id]) if name != id
        ]
    stays = record.shelf == "drafts" or (role, entry.family) == (record.role, record.entry.family)
    folder = str(unit.parent) if stays else layout.published_folder(entry.family, role)
    name = f"{id}/{Path(record.file).name}" if unit.is_dir() else f"{id}.md"
    return Move(record, id, catalog.project.library.path(folder, name), changes)


def _checked(id: str) -> str:
    if id in (*FOLDER_OF_FAMILY.values(), *layout.RESERVED_IDS):
        raise LorebookError(f"{id!r} cannot be an id: a file or folder of that name means something else.")
    if layout.slug(id) != id:
        raise LorebookError(
            f"{id!r} cannot be an id. Use lower-case words with hyphens, as in {layout.slug(id)}."
        )
    return id


def add_steps(catalog: Catalog, moves: Sequence[Move], batch: Batch) -> list[str]:
    """Gives the files that are rewritten. The alias comes first, so the old id always leads to the entry."""
    moves = [each for each in moves if each.changes or str(each.file) != each.record.file]
    for each in moves:
        old, new = Path(each.record.file), lifecycle.unit(each.file)
        if new.exists() and not new.samefile(lifecycle.unit(old)):  # the same, where case is ignored
            raise Conflict(f"{catalog.project.display(new)} already exists.")
        batch.write(old, lifecycle.edited(batch.read(old), each.changes))
        batch.move(old, each.file)
    everything = catalog.all("library = 'project' AND shelf != 'doc'")
    redirection = _Redirection(catalog, moves, batch)
    return [path for record in everything if (path := redirection.mend(record))]


class _Redirection:
    def __init__(self, catalog: Catalog, moves: Sequence[Move], batch: Batch) -> None:
        self.project = project = catalog.project
        self.batch = batch
        self.ids = {each.record.id.lower(): each.id for each in moves if each.id != each.record.id}
        self.paths = {project.display(each.record.file): project.display(each.file) for each in moves}
        self.owners = {project.display(each.record.file): each.id for each in moves}
        self.names = re.compile(
            "|".join(re.escape(w) for each in moves for w in (each.record.id, quote(each.record.id))), re.I
        )

    def mend(self, record: Record) -> str:
        old = self.project.display(record.file)
        new, entry = self.paths.get(old, old), record.entry
        if not self.paths or (
            old not in self.paths and not self.names.search(str((entry.body, entry.fields, entry.comments)))
        ):
            return ""
        text = self.batch.read(self.project.root / new)
        mended = document.edit(
            references.rewrite(text, partial(self._reference, old, new)), self._fields(record)
        )
        if mended != text:
            self.batch.write(self.project.root / new, lifecycle.checked(mended))
        return new if mended != text else ""

    def _fields(self, record: Record) -> dict[str, Any]:
        entry = record.entry
        wanted = {
            "relations": {kind: [self._id(id) for id in ids] for kind, ids in entry.relations.items()},
            "revises": self._id(entry.text("revises")),
            "sources": [self._source(each) for each in entry.items("sources")],
            "evidence": {self._source(key): value for key, value in entry.fields.get("evidence", {}).items()},
        }
        return {name: value for name, value in wanted.items() if value and value != entry.fields[name]}

    def _id(self, id: str) -> str:
        return self.ids.get(id.lower(), id)

    def _source(self, cited: str) -> str:
        source = sources.parse(cited)
        return str(source._replace(path=self.paths[source.path])) if source.path in self.paths else cited

    def _reference(self, old: str, new: str, reference: Reference) -> str | None:
        if reference.is_id:
            return reference.as_id(self._id(reference.target))
        if not (path := links.written_path(reference)):
            return None
        readings = links.readings(path, old)
        moved = next((each for each in readings if each in self.paths), None)
        if reference.kind == "code" and moved:
            return reference.as_id(self.owners[moved])
        beside = readings[0]
        # A link from an entry that has moved must still lead where it did. A skill's own files go with it.
        # In backticks, `.` and `../` are words of prose.
        is_there = os.path.exists if reference.is_link else os.path.isfile
        is_own = posixpath.basename(old) == SKILL_FILE and f"{beside}/".startswith(
            old.removesuffix(SKILL_FILE)
        )
        stays = not is_own and not path.startswith("/") and is_there(self.project.root / beside)
        if moved or (old != new and stays):
            return links.leading_to(reference, self.paths[moved] if moved else beside, new)
        return None
