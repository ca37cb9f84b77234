"""The indexes of one project, and looking entries up in them."""

import sqlite3
from typing import NamedTuple

from lorebook.errors import NotFound
from lorebook.library import layout
from lorebook.library.project import Project
from lorebook.recall import records
from lorebook.recall.index import Index, Listing
from lorebook.recall.records import Record
from lorebook.recall.usage import Usage


class Problem(NamedTuple):
    path: str
    reason: str


class Catalog:
    """Drafts and the archive have an index of their own, so no query of an agent's can reach them."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.published = Index(project.worktree_state, "published", lambda: self._list(layout.PUBLISHED))
        self.unpublished = Index(
            project.worktree_state, "unpublished", lambda: self._list(layout.UNPUBLISHED)
        )
        self.usage = Usage(project.clone_state)

    def _list(self, folders: tuple[str, ...]) -> Listing:
        return [(library, list(library.scan(folders))) for library in self.project.libraries]

    def all(self) -> list[Record]:
        return self.published.read(records.select) + self.unpublished.read(records.select)

    def find(self, id: str, *shelves: str) -> Record:
        """The entry with this id or alias. With shelves named, one on them is preferred."""
        id = clean_id(id)
        found = [each for index in (self.published, self.unpublished) for each in self._by_id(index, id)]
        if not found:
            raise NotFound(self._not_found(id, self.published, self.unpublished))
        return next((record for record in found if record.shelf in shelves), found[0])

    def find_published(self, id: str) -> Record:
        """As an agent may see it: drafts and the archive do not exist."""
        id = clean_id(id)
        found = self._by_id(self.published, id)
        if not found:
            raise NotFound(self._not_found(id, self.published))
        return found[0]

    def problems(self, drafts: bool = True) -> list[Problem]:
        """Each file that was skipped or only partly read at the last refresh, with the cause."""
        indexes = (self.published, self.unpublished) if drafts else (self.published,)
        found = [each for index in indexes for each in index.read(records.problems, refresh=False)]
        return [Problem(self.project.display(path), cause) for path, cause in found]

    def close(self) -> None:
        for store in (self.published, self.unpublished, self.usage):
            store.close()

    def _by_id(self, index: Index, id: str) -> list[Record]:
        return index.read(lambda db: records.by_id(db, id))

    def _not_found(self, id: str, *indexes: Index) -> str:
        import difflib

        def names(db: sqlite3.Connection) -> list[tuple[str, str | None]]:
            return list(db.execute("SELECT id, problem FROM files WHERE shelf != 'profile'"))

        known = {name.lower(): problem for index in indexes for name, problem in index.read(names, False)}
        if problem := known.get(id.lower()):
            return f"@{id} cannot be read: {problem}."
        close = [name for name in known if name.startswith(id.lower())]
        close = close or difflib.get_close_matches(id.lower()[:100], list(known)[:5000], 1, 0.7)
        return f"No entry has the id {id!r}." + (f" Did you mean {close[0]}?" if close else "")


def clean_id(id: str) -> str:
    return id.encode(errors="replace").decode().strip().removeprefix("@")
