"""The review queue: each draft with all that a person needs to judge it."""

import difflib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from lorebook.entry import document, frontmatter, hidden
from lorebook.entry.model import Entry
from lorebook.entry.quality import quality
from lorebook.entry.validate import Issue
from lorebook.errors import NotFound
from lorebook.guard import backtest
from lorebook.guard.backtest import Backtest
from lorebook.library import files, lifecycle
from lorebook.recall import reading, records
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record
from lorebook.recall.verification import Sources
from lorebook.review import uniqueness, validation

FAST_LANE_CONFIDENCE = 0.85
_BOOKKEEPING = lifecycle.NOT_REVISING | lifecycle.NOT_APPROVED


class Draft(NamedTuple):
    id: str
    title: str
    type: str
    state: str
    path: str
    quality: float
    digest: str
    """Give it to `approve` to approve these bytes and no others."""
    issues: list[Issue]
    hidden: list[hidden.Hidden]
    similar: list[dict[str, object]]
    revises: str
    diff: str
    backtest: Backtest | None
    entry: Entry
    text: str


class Waiting(NamedTuple):
    id: str
    title: str
    type: str
    state: str
    quality: float
    digest: str
    author: str
    revises: str


class Queue:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.project = catalog, catalog.project
        self.code = Sources(self.project.root)

    def records(self) -> list[Record]:
        """The fast lane first, then by quality."""
        drafts = self.catalog.unpublished.read(lambda db: records.select(db, "shelf = 'drafts'"))
        # A server sorts the queue for every page, and a draft's place changes only with its file.
        known, places = self.catalog.queue_places, {}
        for each in drafts:
            key = each.file, each.modified
            places[key] = known.get(key) or (self.state(each) != "staging", -self._quality(each.entry))
        self.catalog.queue_places = places
        return sorted(drafts, key=lambda each: places[each.file, each.modified])

    def waiting(self, drafts: list[Record]) -> Iterator[Waiting]:
        for record in drafts:
            with suppress(files.Gone):
                yield self._waiting(record)

    def _waiting(self, record: Record) -> Waiting:
        text, entry = self._read(record)
        facts = self.state(record), self._quality(entry), files.digest(text)
        author = entry.text("revised_by") or entry.text("author") or entry.text("origin")
        return Waiting(record.id, entry.title, entry.type, *facts, author, entry.text("revises"))

    def _read(self, record: Record) -> tuple[str, Entry]:
        """Everything shown comes from one read of the file, so the digest stands for what was seen."""
        text = self.project.read(record.file)
        return text, reading.entry(text, self.project.library_named(record.library).place(record.file))

    def __iter__(self) -> Iterator[Draft]:
        drafts = self.records()
        backtests = backtest.run(self.catalog, drafts)
        for record in drafts:
            with suppress(files.Gone):  # decided on, or switched away from, since it was listed
                yield self.describe(record, tried=False)._replace(backtest=backtests.get(record.id))

    def state(self, record: Record) -> str:
        entry = record.entry
        if entry.confidence < FAST_LANE_CONFIDENCE or not validation.sources_found(entry, self.code):
            return "pending"
        doubts = validation.errors(validation.check(entry, self.code, "agent")) or hidden.find(
            str(entry.body)
        )
        return "pending" if doubts else "staging"

    def describe(self, record: Record, tried: bool = True) -> Draft:
        """Unless it is to be `tried`, the backtest is left out, since it reads the whole repository."""
        text, entry = self._read(record)
        similar = self._finder.similar(entry, record.file)
        issues = validation.check(entry, self.code, "person")
        issues += [each._replace(severity="warning") for each in uniqueness.check(entry, similar, "person")]
        diff = self._diff(entry, text, issues)
        alike = [{"id": s.record.id, "title": s.record.entry.title, "share": s.share} for s in similar[:3]]
        return Draft(
            record.id,
            entry.title,
            entry.type,
            self.state(record),
            self.project.display(record.file),
            self._quality(entry),
            files.digest(text),
            issues,
            hidden_in(text, entry),
            alike,
            entry.text("revises"),
            diff,
            backtest.run(self.catalog, [record._replace(entry=entry)]).get(record.id) if tried else None,
            entry,
            text,
        )

    @cached_property
    def _finder(self) -> uniqueness.Finder:
        return uniqueness.Finder(self.catalog)

    def _quality(self, entry: Entry) -> float:
        return quality(entry, validation.sources_found(entry, self.code))

    def _diff(self, entry: Entry, text: str, issues: list[Issue]) -> str:
        if not entry.text("revises"):
            return ""
        try:
            original = self.catalog.find_published(entry.text("revises"))
        except NotFound:
            issues.append(Issue("error", "revision", f"@{entry.text('revises')} is no longer published."))
            return ""
        old = self.project.read(original.file)
        if is_outdated(entry, old):
            message = (
                f"@{original.id} changed after this revision was written; check that the diff undoes nothing."
            )
            issues.append(Issue("warning", "revision", message))
        before, after = (frontmatter.unix_lines(document.edit(each, _BOOKKEEPING)) for each in (old, text))
        lines = difflib.unified_diff(before.split("\n"), after.split("\n"), "published", "draft", lineterm="")
        return "\n".join(lines)


def is_outdated(revision: Entry, published_text: str) -> bool:
    return revision.text("revises_digest") not in ("", lifecycle.text_digest(published_text))


def hidden_in(text: str, entry: Entry) -> list[hidden.Hidden]:
    """Also in the fields as they are read, since YAML can spell any character as an escape."""
    found = hidden.find(frontmatter.unix_lines(text).removeprefix("\ufeff"))
    escaped = hidden.find(" ".join(_texts([entry.title, entry.fields])))
    return found + [each for each in escaped if each.code not in {known.code for known in found}]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value
