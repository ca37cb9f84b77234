"""A person's changes to an entry, made in place."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from lorebook.entry import document, secrets
from lorebook.entry.model import Comment, Entry
from lorebook.entry.values import coerce, field_name
from lorebook.errors import Changed, LorebookError, Refused
from lorebook.library import files, layout, lifecycle
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record
from lorebook.review import holding, validation
from lorebook.review.decisions import Moved


class Source(NamedTuple):
    id: str
    text: str
    digest: str


def set_fields(catalog: Catalog, id: str, given: Mapping[str, Any], digest: str | None = None) -> Moved:
    """An empty value removes the field. Relations are set a kind at a time."""
    named = {field_name(key): value for key, value in given.items()}
    fields, faults = coerce(named)
    faults += [
        f"`{name}` cannot be empty." for name in ("title", "body") if name in named and not fields.get(name)
    ]
    if faults:
        raise Refused(faults)
    if "role" in fields:
        layout.check_role(fields["role"])
    with holding.held(catalog, lambda: catalog.find_own(id)) as record:
        _refuse_changed(record, digest)
        _refuse_broken_guards(record.entry, record.entry._replace(fields=record.entry.fields | fields))
        if "relations" in fields:
            merged = record.entry.relations | fields["relations"]
            fields["relations"] = {kind: ids for kind, ids in merged.items() if ids} or None
        lifecycle.change(Path(record.file), dict.fromkeys(named) | fields)
    return Moved(record.id, catalog.project.display(record.file))


def source(catalog: Catalog, id: str) -> Source:
    """The file to edit, even if it cannot be read as an entry."""
    record = _editable(catalog, id)
    data = files.read_bytes(record.file)
    return Source(record.id, files.legible(data), files.digest(data))


def _editable(catalog: Catalog, id: str) -> Record:
    record = holding.even_unreadable(catalog, id)
    if not record.entry.belongs_in(catalog.project.key) and record.library == "personal":
        raise LorebookError(f"@{record.id} was learned in another project, and is edited there.")
    if record.shelf in ("doc", "raw"):
        raise LorebookError(
            f"@{record.id} is not an entry. Its file is {catalog.project.display(record.file)}."
        )
    return record


def replace_text(catalog: Catalog, id: str, text: str, digest: str | None) -> Moved:
    """Replace the whole file, unless it is no longer the one that `digest` stands for."""
    with holding.held(catalog, lambda: _editable(catalog, id)) as record:
        _refuse_changed(record, digest)
        text = secrets.redact(text)
        edited = document.parse(text, record.id)
        if edited.faults:
            raise Refused(list(edited.faults))
        _refuse_broken_guards(record.entry, edited)
        lifecycle.save(Path(record.file), text)
    return Moved(record.id, catalog.project.display(record.file))


def keep_unsaved(catalog: Catalog, id: str, text: str) -> Path:
    path = catalog.project.worktree_state / "unsaved" / f"{id.replace('/', '-')}.md"
    files.write(path, secrets.redact(text))
    return path


def _refuse_broken_guards(old: Entry, new: Entry) -> None:
    """Saving one would switch a check off."""
    is_changed = old.fields.get("guards") != new.fields.get("guards")
    if is_changed and (errors := validation.errors(list(validation.check_guards(new, "person")))):
        raise Refused(errors)


def _refuse_changed(record: Record, digest: str | None) -> None:
    if digest is not None and digest != files.digest(files.read_bytes(record.file)):
        raise Changed(f"@{record.id} changed on disk while it was being edited.")


def comment(catalog: Catalog, id: str, text: str) -> Moved:
    if not text.strip():
        raise LorebookError("The comment is empty.")
    project = catalog.project
    note = Comment(project.person.name, lifecycle.now()[:10], secrets.redact(text))
    with holding.held(catalog, lambda: catalog.find_own(id)) as record:
        lifecycle.save(Path(record.file), document.add_comment(project.read(record.file), note))
    return Moved(record.id, project.display(record.file))
