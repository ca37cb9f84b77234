"""The validator's third layer: is this already known, or already turned down?"""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from lorebook.entry import likeness
from lorebook.entry.model import Entry
from lorebook.entry.prose import one_line
from lorebook.entry.spec import Writer
from lorebook.entry.validate import Issue, issue
from lorebook.recall import bm25, records
from lorebook.recall.analyzer import terms
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

NEAR_DUPLICATE = 0.6
RELATED = 0.3
COPIED = 0.9
_PROBE_TERMS = 16
_MAX_TERMS = 1000


class Similar(NamedTuple):
    record: Record
    share: float
    """The share of all their distinct terms that both have."""
    covered: float
    """The share of the new entry's distinct terms that the old one has."""


def is_rejected(record: Record) -> bool:
    return record.shelf == "archive" and record.entry.text("archived_from").startswith("drafts")


class Finder:
    """Finds look-alikes by their rarest terms, so the work does not grow with the square of the library."""

    def __init__(self, catalog: Catalog) -> None:
        self._indexes = catalog.published, catalog.unpublished
        self._frequencies: tuple[dict[str, int], ...] = {}, {}
        for index in self._indexes:
            index.refresh()

    def similar(self, entry: Entry, file: str = "") -> list[Similar]:
        """Best first, leaving out the entry itself and any that it says it replaces."""
        own, found = _terms(entry), []
        for index, seen in zip(self._indexes, self._frequencies, strict=True):
            found += index.read(lambda db, seen=seen: _candidates(db, entry, own, seen), refresh=False)  # type: ignore[misc]
        replaced = {id.lower() for id in (entry.text("revises"), *entry.relations.get("supersedes", ()))}
        scored = [
            _compare(own, each)
            for each in found
            if each.file != file and (each.id.lower() not in replaced or each.shelf != "published")
        ]
        return sorted((each for each in scored if _is_close(entry, each)), key=lambda each: -each.share)


def _terms(entry: Entry) -> set[str]:
    clauses = (entry.text(name) for name in ("when", "do", "dont", "why"))
    return set(terms(" ".join([entry.title, *clauses, entry.body[:50_000]])))


def _candidates(db: sqlite3.Connection, entry: Entry, own: set[str], seen: dict[str, int]) -> list[Record]:
    wanted = sorted(own)[:_MAX_TERMS]
    unknown = [term for term in wanted if term not in seen]
    seen.update(dict.fromkeys(unknown, 0) | bm25.frequencies(db, unknown))
    # A term that one file alone holds may be this very entry's, so the next rarest are tried too.
    rarest = sorted((term for term in wanted if seen[term] > 1), key=seen.__getitem__)[:_PROBE_TERMS]
    rarest += [term for term in wanted if seen[term] == 1][:_PROBE_TERMS]
    keys = ",".join(map(str, bm25.matching(db, rarest, "1", [], 6)))
    same = "SELECT key FROM (SELECT key FROM files WHERE {} = ? LIMIT 5)"
    where = f"key IN ({keys}) OR key IN ({same.format('title_key')} UNION {same.format('code_key')})"
    found = records.select(db, where, [likeness.title_key(entry), likeness.code_key(entry)])
    return [
        record
        for record in found
        if record.shelf in ("published", "drafts", "archive") and record.library != "personal"
    ]


def _compare(own: set[str], record: Record) -> Similar:
    other = _terms(record.entry)
    shared = len(own & other)
    return Similar(record, round(shared / max(len(own | other), 1), 2), shared / max(len(own), 1))


def _is_close(entry: Entry, similar: Similar) -> bool:
    return similar.share >= RELATED or bool(_sameness(entry, similar))


def _sameness(entry: Entry, similar: Similar) -> str:
    other = similar.record.entry
    if likeness.title_key(entry) == likeness.title_key(other):
        return "has the same title"
    if similar.share >= NEAR_DUPLICATE or (similar.covered >= COPIED and len(_terms(entry)) >= 12):
        return "says nearly the same"
    code = likeness.code_key(entry)
    return "has the same code" if code and code == likeness.code_key(other) else ""


def check(entry: Entry, similar: list[Similar], writer: Writer) -> Iterator[Issue]:
    # An entry that takes issue with another has to use much the same words.
    answered = {id.lower() for id in entry.relations.get("challenges", ())}
    for each in similar:
        record, how = each.record, _sameness(entry, each)
        if not how or (record.id.lower() in answered and record.shelf == "published"):
            continue
        if is_rejected(record):
            reason = one_line(record.entry.text("archived_reason")) or "no reason was given"
            yield issue(writer, "rejected", f"@{record.id} {how}, and a person rejected it: {reason}.")
        elif record.shelf == "archive" or record.hidden:
            yield Issue("warning", "retired", f"@{record.id} {how}, and is no longer in use.")
        elif _is_repeat(entry, record.entry):
            yield Issue("error", "repeat", f"@{record.id} already says exactly this.")
        else:
            yield issue(writer, "duplicate", f"@{record.id} {how}. {_advice(record, writer)}")


def _is_repeat(entry: Entry, other: Entry) -> bool:
    def said(each: Entry) -> list[object]:
        names = ("when", "do", "dont", "why", "paths", "guards", "relations", "role")
        return [each.title, each.body.split(), *map(each.fields.get, names)]

    return said(entry) == said(other)


def _advice(record: Record, writer: Writer) -> str:
    if writer == "person":
        return "Keep one of them, or say how they differ."
    if record.shelf == "drafts":
        return "It is waiting for review, so there is no need to propose it again."
    return f'To improve it, propose your changes with `revises: "{record.id}"`.'
