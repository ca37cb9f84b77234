"""What the checks share. Each part is worked out once, and only if a check asks for it."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from lorebook.dream.codebase import Codebase
from lorebook.entry import references
from lorebook.entry.references import Reference
from lorebook.library import scanning
from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record
from lorebook.recall.standing import Standing

if TYPE_CHECKING:
    from lorebook.dream.similarity import Pair

T = TypeVar("T")
DAY = 86_400


class Inventory:
    def __init__(self, catalog: Catalog, found: list[Record]) -> None:
        self.catalog, self.project, self.everything = catalog, catalog.project, found
        self.own = [each for each in self.everything if each.library == "project" and each.shelf != "doc"]
        self.in_force = [
            each for each in self.own if each.shelf in ("published", "profile") and not each.hidden
        ]
        self.live = [each for each in self.in_force if each.shelf == "published"]
        self.standing, self.code = Standing(catalog), Codebase(self.project.root)
        self._kept: dict[object, Any] = {}

    def once(self, work: "Callable[[Inventory], T]") -> T:
        """For what two checks both need."""
        if work not in self._kept:
            self._kept[work] = work(self)
        return cast(T, self._kept[work])

    @cached_property
    def by_name(self) -> dict[str, Record]:
        """By id or alias, in lower case. What is published wins."""
        aliased = {name.lower(): each for each in self.everything for name in each.entry.items("aliases")}
        return aliased | {each.id.lower(): each for each in reversed(self.everything)}

    @cached_property
    def by_path(self) -> dict[str, Record]:
        return {self.path(each): each for each in self.own}

    @cached_property
    def _raw(self) -> set[str]:
        scans = ((library, library.scan(("raw",))) for library in self.project.libraries)
        return {library.place(path).id.lower() for library, found in scans for path in scanning.paths(found)}

    @cached_property
    def _unreadable(self) -> set[str]:
        def ids(db: sqlite3.Connection) -> list[str]:
            return [id.lower() for (id,) in db.execute("SELECT id FROM files WHERE problem IS NOT NULL")]

        return {*self.catalog.published.read(ids, False), *self.catalog.unpublished.read(ids, False)}

    def exists(self, id: str) -> bool:
        name = id.lower()
        return name in self.by_name or name.partition("#")[0] in (
            self._raw if name.startswith("raw/") else self._unreadable
        )

    def path(self, record: Record) -> str:
        return self.project.display(record.file)

    @cached_property
    def references(self) -> list[tuple[Record, Reference]]:
        """Each once for an entry."""
        return [
            (record, each)
            for record in self.in_force
            for each in {found.text: found for found in references.find(said(record))}.values()
        ]

    @cached_property
    def distilled(self) -> set[str]:
        """The experience that a lesson, or the draft of one, is linked with from either side."""
        lessons = [each for each in self.own if each.shelf != "archive" and is_lesson(each)]
        named = [id for each in lessons for ids in each.entry.relations.values() for id in ids]
        named += [each.target for record, each in self.references if each.is_id and is_lesson(record)]
        named += [path for each in lessons for path in each.entry.items("sources")]
        found = (self.by_name.get(name.lower()) or self.by_path.get(name) for name in named)
        pointing = (
            record
            for record, each in self.references
            if each.is_id and (other := self.by_name.get(each.target.lower())) and is_lesson(other)
        )
        return {each.file for each in (*found, *pointing) if each}

    @cached_property
    def roles(self) -> dict[str, list[Record]]:
        members = defaultdict(list)
        for each in self.live:
            members[each.role].append(each)
        return {role: found for role, found in members.items() if role}

    @cached_property
    def pairs(self) -> "list[Pair]":
        """Each live entry with the few that are most like it."""
        from lorebook.dream import similarity

        return similarity.of_entries(self.catalog, self.live)

    def age(self, record: Record) -> int:
        """In days, from its recorded date or the one that opens its id; a clone resets the file's time."""
        for day in (record.entry.text("created"), record.id, record.entry.date):
            with suppress(ValueError):
                return (date.today() - date.fromisoformat(day[:10])).days
        return int((time.time() - record.modified) // DAY)

    def is_open_question(self, record: Record) -> bool:
        return record.entry.family == "question" and record.id.lower() not in self.standing.solved

    def problems(self) -> list[tuple[str, str]]:
        found = (
            index.read(records.problems, False)
            for index in (self.catalog.published, self.catalog.unpublished)
        )
        own = str(self.project.library.folder)
        return [
            (self.project.display(path), cause)
            for each in found
            for path, cause in each
            if path.startswith(own)
        ]


def said(record: Record) -> str:
    return "\n".join([record.entry.prose, *(comment.text for comment in record.entry.comments)])


def rule_file(record: Record) -> str:
    """The rule file that it was imported from, if any. An entry of a migrated library has none."""
    fields = record.entry.fields
    is_imported = "fingerprint" in fields and "import_digest" not in fields
    return record.entry.text("origin").partition("#")[0] if is_imported else ""


def is_lesson(record: Record) -> bool:
    return record.shelf != "profile" and record.entry.family not in ("experience", "question")


def are_related(first: Record, second: Record, *kinds: str) -> bool:
    """Whether either states such a relation to the other. With no kind given, any will do."""
    return any(
        other.id.lower() in map(str.lower, ids)
        for one, other in ((first, second), (second, first))
        for kind, ids in one.entry.relations.items()
        if not kinds or kind in kinds
    )
