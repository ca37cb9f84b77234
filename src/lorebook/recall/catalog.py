"""The indexes of one project, and looking entries up in them."""

from __future__ import annotations

import sqlite3
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from lorebook.errors import LorebookError, NotFound
from lorebook.library import layout
from lorebook.library.config import DEFAULT_MODEL, NO_MODEL
from lorebook.library.database import Database
from lorebook.library.project import Project
from lorebook.recall import records
from lorebook.recall.index import Index, Listing
from lorebook.recall.records import Record
from lorebook.recall.usage import Usage
from lorebook.vectors import manifest as manifests
from lorebook.vectors.manifest import Manifest, ModelError

if TYPE_CHECKING:
    from lorebook.recall.semantic import Semantic


class Problem(NamedTuple):
    path: str
    reason: str


class Catalog:
    """Drafts and the archive have an index of their own, so no query of an agent's can reach them."""

    def __init__(self, project: Project) -> None:
        self.project = project
        state = project.worktree_state
        self.published = Index(state, "published", self._list_published)
        self.unpublished = Index(state, "unpublished", lambda: self._list(layout.UNPUBLISHED))
        self.raw = Index(state, "raw", lambda: self._list(("raw",)))
        self.usage = Usage(project.clone_state)
        self.notice = ""
        """Why the model could not be used, if it was installed and should have been."""
        self.has_searched_raw = False
        self.unsynced: list[Problem] = []
        """Rule files that the last change could not be written to."""
        self.queue_places: dict[tuple[str, float], tuple[bool, float]] = {}
        self._stores: dict[str, Database] = {}
        self._semantic: Semantic | None = None

    def store(self, name: str, schema: str) -> Database:
        """A further cache that belongs to this worktree."""
        if name not in self._stores:
            self._stores[name] = Database(self.project.worktree_state / f"{name}.db", schema)
        return self._stores[name]

    def _list(self, folders: tuple[str, ...]) -> Listing:
        libraries = self.project.libraries
        wanted = (each for each in libraries if not each.is_mounted or folders != layout.UNPUBLISHED)
        return [(library, library.scan(folders)) for library in wanted]

    def _list_published(self) -> Listing:
        listing = self._list(layout.PUBLISHED)
        if docs := self.project.config.docs:
            (own, groups), *others = listing
            groups.append(own.scan_docs(docs, [library for library, _ in others]))
        return listing

    def manifest(self) -> Manifest | None:
        """The installed model that the settings name."""
        name, self.notice = self.project.config.model, ""
        try:
            found = None if name == NO_MODEL else manifests.read(self.project.home, name)
        except ModelError as error:
            self.notice = str(error)
            return None
        if not found and name not in (NO_MODEL, DEFAULT_MODEL):
            self.notice = (
                f"The model {name} is not installed, so recall is lexical. `lorebook model` installs it."
            )
        return found

    def semantic(self) -> Semantic | None:
        """Never downloads anything."""
        manifest = self.manifest()
        if manifest and (self._semantic is None or self._semantic.manifest != manifest):
            from lorebook.vectors.encoder import Encoder

            try:
                encoder = Encoder(manifest)
            except ModelError as error:
                self.notice = str(error)
                return None
            from lorebook.recall import matrix
            from lorebook.recall.semantic import Semantic

            self._semantic = Semantic(encoder, self.published, self.store("matrix-1", matrix.SCHEMA))
        return self._semantic if manifest else None

    def all(self, where: str = "1") -> list[Record]:
        select = partial(records.select, where=where)
        return self.published.read(select) + self.unpublished.read(select)

    def find(self, id: str, *shelves: str) -> Record:
        """The entry with this id or alias. With shelves named, one on them is preferred."""
        id = clean_id(id)
        found = [each for index in (self.published, self.unpublished) for each in self._by_id(index, id)]
        if not found:
            raise NotFound(self._not_found(id, self.published, self.unpublished))
        return next((record for record in found if record.shelf in shelves), found[0])

    def find_own(self, id: str, *shelves: str) -> Record:
        """An entry that may be changed from here."""
        record = self.find(id, *shelves)
        if record.library not in layout.OWN:
            raise LorebookError(
                f"@{record.id} is in the mounted library {record.library}. Change it at its source."
            )
        return record

    def find_published(self, id: str) -> Record:
        """As an agent may see it: drafts and the archive do not exist."""
        id = clean_id(id)
        found = self._by_id(self.published, id)
        if not found:
            raise NotFound(self._not_found(id, self.published))
        return found[0]

    def problems(self, drafts: bool = True) -> list[Problem]:
        """Each file that was skipped or only partly read at the last refresh, with the cause."""
        indexes = [self.published, *[self.unpublished] * drafts]
        indexes += [self.raw] * self.has_searched_raw
        found = [each for index in indexes for each in index.read(records.problems, refresh=False)]
        return [Problem(self.project.display(path), cause) for path, cause in found] + self.unsynced

    def close(self) -> None:
        indexes = self.published, self.unpublished, self.raw
        for store in (*indexes, self.usage, self._semantic, *self._stores.values()):
            if store:
                store.close()

    def _by_id(self, index: Index, id: str) -> list[Record]:
        index = self.raw if id.startswith("raw/") else index
        found = index.read(lambda db: records.by_id(db, id))
        return [record for record in found if record.hidden != "elsewhere"]

    def _not_found(self, id: str, *indexes: Index) -> str:
        import difflib

        if any(index.read(lambda db: records.by_id(db, id), False) for index in indexes):
            return f"@{id} is a correction that was learned in another project."

        def names(db: sqlite3.Connection) -> list[tuple[str, str | None]]:
            query = (
                "SELECT id, CAST(path AS TEXT) || ': ' || problem FROM files"
                " WHERE shelf != 'profile' AND hidden IS NOT 'elsewhere'"
            )
            return list(db.execute(query))

        known = {name.lower(): problem for index in indexes for name, problem in index.read(names, False)}
        if problem := known.get(id.lower()):
            return f"@{id} cannot be read. {self.project.display(problem)}."
        close = [name for name in known if name.startswith(id.lower())]
        close = close or difflib.get_close_matches(id.lower()[:100], list(known)[:5000], 1, 0.7)
        return f"No entry has the id {id!r}." + (f" Did you mean {close[0]}?" if close else "")


def clean_id(id: str) -> str:
    return id.encode(errors="replace").decode().strip().removeprefix("@")
