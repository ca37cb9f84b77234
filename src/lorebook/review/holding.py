"""Finds the entry that a person means to change, and keeps other writers from it meanwhile."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lorebook.entry.model import Entry
from lorebook.errors import LorebookError, NotFound
from lorebook.library import layout
from lorebook.recall.catalog import Catalog, clean_id
from lorebook.recall.records import Record

_WHERE = {"drafts": "a draft", "published": "published", "archive": "in the archive"}


@contextmanager
def held(catalog: Catalog, find: Callable[[], Record]) -> Iterator[Record]:
    """The personal library is shared with other projects, and so has a lock of its own."""
    project = catalog.project
    with project.lock():
        record = find()
        if record.library == project.library.name:
            yield record
        else:
            with project.lock(project.personal):
                yield find()


def on_shelf(catalog: Catalog, id: str, shelf: str) -> Record:
    record = catalog.find_own(id, shelf)
    if record.shelf != shelf:
        where = _WHERE.get(record.shelf, f"a {record.shelf}")
        raise LorebookError(f"@{record.id} is {where}, not {_WHERE[shelf]}.")
    return record


def even_unreadable(catalog: Catalog, id: str) -> Record:
    try:
        return catalog.find_own(id)
    except NotFound:
        if record := unreadable(catalog, id):
            return record
        raise


def unreadable(catalog: Catalog, id: str, shelf: str = "") -> Record | None:
    """A file that the index had to skip, as an empty entry."""
    query = "SELECT id, library, path, shelf FROM files WHERE id = ? AND problem IS NOT NULL ORDER BY rank"
    for index in (catalog.unpublished, catalog.published):
        for name, library, path, on in index.read(lambda db: db.execute(query, [clean_id(id)]).fetchall()):
            if library in layout.OWN and shelf in ("", on) and not os.path.islink(path):
                entry = Entry(name, name, "", {}, "")
                return Record(entry, library, os.fsdecode(path), on, "", None, 0, "", 0)
    return None
