"""What a person decides: approve, reject, retire, restore."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lorebook.entry import document, secrets
from lorebook.entry.model import Entry
from lorebook.errors import Changed, Conflict, LorebookError
from lorebook.library import files, lifecycle
from lorebook.recall import reading, records
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record
from lorebook.recall.verification import Sources
from lorebook.review import confirming, holding, queue, validation
from lorebook.review.holding import on_shelf

Progress = Callable[[Sequence[Record]], Iterable[Record]]


class Moved(NamedTuple):
    id: str
    path: str


class Held(NamedTuple):
    id: str
    reason: str


class Approval(NamedTuple):
    approved: list[Moved]
    held: list[Held]


def approve(catalog: Catalog, ids: Sequence[str], force: bool = False, digest: str | None = None) -> Approval:
    """Every draft is checked before any is moved, so a slip in one id changes nothing."""
    with catalog.project.lock():
        # An earlier run with these ids may have been cut short.
        waiting = [id for id in ids if catalog.find_own(id, "drafts").shelf != "published"] if ids[1:] else []
        drafts = {
            each.file: each for each in (on_shelf(catalog, id, "drafts") for id in waiting or ids)
        }.values()
        for record in drafts:
            _approvable(catalog, record, force, digest)
        return Approval([publish(catalog, record, force, digest) for record in drafts], [])


def approve_all(catalog: Catalog, force: bool = False, progress: Progress = iter) -> Approval:
    """Publish each draft that needs no closer look, and name those that do."""
    result = Approval([], [])
    with catalog.project.lock():
        drafts = catalog.unpublished.read(lambda db: records.select(db, "shelf = 'drafts'"))
        catalog.published.refresh()
        for record in progress(drafts):
            try:
                result.approved.append(publish(catalog, record, force, None))
            except LorebookError as error:
                result.held.append(Held(record.id, str(error)))
    return result


def as_shown(catalog: Catalog, record: Record, digest: str | None) -> str:
    text = catalog.project.read(record.file)
    if digest not in (None, files.digest(text)):
        raise Changed(f"@{record.id} changed after it was shown. Look at it again.")
    return text


def _approvable(catalog: Catalog, record: Record, force: bool, digest: str | None) -> Entry:
    library = catalog.project.library_named(record.library)
    text = as_shown(catalog, record, digest)
    entry = reading.entry(text, library.place(record.file))
    if errors := validation.errors(validation.check(entry, Sources(library.root), "person")):
        raise LorebookError(f"@{record.id} is not valid. {' '.join(errors)}")
    if secrets.redact_all([text, entry.fields]) != [text, entry.fields]:
        raise LorebookError(f"@{record.id} holds what looks like a secret. Take it out of the file.")
    doubt = _doubt(catalog, record, entry, text)
    # A digest shows that the reviewer had the draft, with its warnings, on the screen.
    if doubt and not force and not digest:
        raise LorebookError(f"@{record.id} {doubt}. See it with `lorebook review`, or approve with --force.")
    return entry


def _doubt(catalog: Catalog, record: Record, entry: Entry, text: str) -> str:
    if revised := entry.text("revises"):
        if queue.is_outdated(entry, files.read_text(on_shelf(catalog, revised, "published").file)):
            return f"revises @{revised}, which has changed since"
    else:
        same_id = catalog.published.read(lambda db: records.select(db, "id = ?", [record.id]), refresh=False)
        if any(each.library == record.library for each in same_id):
            advice = f"Rename the draft, and add `revises: {record.id}` if it should replace that entry."
            raise Conflict(f"@{record.id} is also the id of a published entry. {advice}")
    if found := queue.hidden_in(text, entry):
        return f"holds hidden characters, the first {found[0].code} {found[0].name} on line {found[0].line}"
    return ""


def publish(catalog: Catalog, record: Record, force: bool, digest: str | None) -> Moved:
    project = catalog.project
    entry, person = _approvable(catalog, record, force, digest), str(project.person)
    library = project.library_named(record.library)
    evidence = confirming.fingerprints(Sources(library.root), entry.items("sources"))
    if revised := entry.text("revises"):
        original = on_shelf(catalog, revised, "published")
        if original.library != record.library:
            raise LorebookError(f"@{revised} is in another library, so @{record.id} cannot replace it.")
        path = lifecycle.replace(Path(record.file), Path(original.file), person, evidence)
        return Moved(original.id, project.display(path))
    path = lifecycle.publish(library, Path(record.file), entry, person, evidence)
    return Moved(library.place(str(path)).id, project.display(path))


def archive(catalog: Catalog, id: str, shelf: str, reason: str) -> Moved:
    """Reject a draft, or retire a published entry."""
    project = catalog.project
    with project.lock():
        if shelf == "drafts" and (broken := holding.unreadable(catalog, id, shelf)):
            _quote(broken)
        with holding.held(catalog, lambda: on_shelf(catalog, id, shelf)) as record:
            library = project.library_named(record.library)
            path = lifecycle.archive(library, Path(record.file), str(project.person), reason)
    return Moved(record.id, project.display(path))


def _quote(broken: Record) -> None:
    """Makes a file that cannot be parsed into an entry that holds its text, and can take a reason."""
    quoted = textwrap.indent(files.legible(files.read_bytes(broken.file)), "    ")
    body = f"This draft could not be read. Its text was:\n\n{quoted}"
    lifecycle.save(Path(broken.file), document.render(broken.id, body, {}))


def restore(catalog: Catalog, id: str) -> Moved:
    project = catalog.project
    with holding.held(catalog, lambda: on_shelf(catalog, id, "archive")) as record:
        path = lifecycle.restore(project.library_named(record.library), Path(record.file))
    return Moved(record.id, project.display(path))
