"""Entries of every state, as `list` and `show` report them."""

from typing import NamedTuple

from lorebook.code.sources import Verdict
from lorebook.entry.model import Entry
from lorebook.errors import NotFound
from lorebook.library import files
from lorebook.recall import records, scope
from lorebook.recall.catalog import Catalog
from lorebook.recall.memory import Memory
from lorebook.recall.records import Link, Record
from lorebook.recall.standing import Standing
from lorebook.review.queue import Draft, Queue
from lorebook.review.uniqueness import is_rejected


class Row(NamedTuple):
    id: str
    title: str
    type: str
    state: str
    path: str
    paths: list[str]
    role: str
    library: str


class Shown(NamedTuple):
    id: str
    title: str
    type: str
    state: str
    path: str
    paths: list[str]
    role: str
    library: str
    label: str
    confidence: float
    memory: Memory
    evidence: dict[str, Verdict]
    links: list[Link]
    digest: str
    text: str
    draft: Draft | None
    entry: Entry
    shelf: str


class Lister:
    """Made after the indexes have been refreshed."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.standing, self.queue = catalog, Standing(catalog), Queue(catalog)
        self.revised = catalog.unpublished.read(lambda db: records.targets(db, "revises", "shelf = 'drafts'"))

    def row(self, record: Record) -> Row:
        entry, path = record.entry, self.catalog.project.display(record.file)
        return Row(
            entry.id,
            entry.title,
            entry.type,
            self._state(record),
            path,
            entry.items("paths"),
            record.role,
            record.library,
        )

    def _state(self, record: Record) -> str:
        if record.shelf == "drafts":
            return self.queue.state(record)
        if record.shelf == "archive":
            return "rejected" if is_rejected(record) else "deprecated"
        return self.standing.state(record, record.id.lower() in self.revised)


def rows(catalog: Catalog, state: str | None = None, type: str | None = None) -> list[Row]:
    listed = "shelf = 'published' AND hidden IS NOT 'elsewhere'"
    found = catalog.published.read(lambda db: records.select(db, listed, bodies=False))
    found += catalog.unpublished.read(lambda db: records.select(db, "hidden IS NOT 'elsewhere'"))
    found = [record for record in found if type in (None, record.entry.type, record.entry.family)]
    return [row for row in map(Lister(catalog).row, found) if state in (None, row.state)]


def show(catalog: Catalog, id: str, for_agent: bool, count_use: bool, tried: bool) -> Shown:
    record = catalog.find_published(id) if for_agent else catalog.find(id)
    if not scope.visible(catalog.project, record.id, record.library):
        raise NotFound(f"@{record.id} is another user's profile.")
    lister = Lister(catalog)
    links = catalog.published.read(lambda db: records.neighbours(db, record), refresh=False)
    if for_agent and record.hidden:
        newer = [f"@{link.id}" for link in links if link.kind == "supersedes" and link.incoming]
        raise NotFound(f"@{record.id} no longer holds." + (f" See {', '.join(newer)}." if newer else ""))
    standing = lister.standing
    text = (
        record.entry.body
        if record.shelf in ("doc", "raw") or not record.entry.belongs_in(catalog.project.key)
        else catalog.project.read(record.file)
    )
    if count_use and record.shelf == "published":
        catalog.usage.record(record.id)
    draft = lister.queue.describe(record, tried) if record.shelf == "drafts" else None
    computed = (
        standing.label(record),
        standing.confidence(record),
        standing.memory(record),
        standing.verifier.verdicts(record) if record.shelf == "published" else {},
    )
    return Shown(
        *lister.row(record), *computed, links, files.digest(text), text, draft, record.entry, record.shelf
    )
