"""One page of the library, searched and filtered. Only the entries on the page are worked out in full."""

import sqlite3
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lorebook.entry.types import STATES
from lorebook.errors import LorebookError
from lorebook.recall import bm25, records, scope
from lorebook.recall.analyzer import terms
from lorebook.recall.catalog import Catalog
from lorebook.recall.index import Index
from lorebook.recall.records import Record
from lorebook.review.listing import Lister

_SHELF_OF_STATE = {"pending": "drafts", "staging": "drafts", "deprecated": "archive", "rejected": "archive"}
_AT_ONCE = 100


class Filter(NamedTuple):
    query: str = ""
    state: str = ""
    type: str = ""
    role: str = ""
    library: str = ""


class Listed(NamedTuple):
    id: str
    title: str
    type: str
    state: str
    path: str
    paths: list[str]
    role: str
    library: str
    summary: str


class Page(NamedTuple):
    entries: list[Listed]
    more: bool
    roles: list[str]
    libraries: list[str]


def page(catalog: Catalog, wanted: Filter, offset: int, limit: int) -> Page:
    if wanted.state not in ("", *STATES):
        raise LorebookError(f"{wanted.state!r} is not a state. The states are: {', '.join(STATES)}.")
    catalog.published.refresh()
    lister = Lister(catalog)
    found = _records(catalog, wanted, 0 if wanted.state else offset)
    rows = (Listed(*lister.row(record), record.entry.summary) for record in found)
    matching = (row for row in rows if wanted.state in ("", row.state))
    start = offset if wanted.state else 0
    shown = list(islice(matching, start, start + limit + 1))
    query = "SELECT DISTINCT role FROM files WHERE role != '' ORDER BY role"
    roles = [role for (role,) in catalog.published.read(lambda db: db.execute(query).fetchall(), False)]
    return Page(shown[:limit], len(shown) > limit, roles, [each.name for each in catalog.project.libraries])


def _records(catalog: Catalog, wanted: Filter, skipped: int) -> Iterator[Record]:
    indexes = [catalog.published, catalog.unpublished]
    if wanted.state:
        indexes = [indexes[wanted.state in _SHELF_OF_STATE]]
    for index in indexes:
        keys = _keys(index, wanted)
        keys, skipped = keys[skipped:], max(0, skipped - len(keys))
        for at in range(0, len(keys), _AT_ONCE):
            part = keys[at : at + _AT_ONCE]
            found = index.read(lambda db, part=part: records.by_keys(db, part), False)  # type: ignore[misc]
            yield from (found[key] for key in part if key in found)


def _keys(index: Index, wanted: Filter) -> list[int]:
    where = scope.Condition(
        "problem IS NULL AND shelf NOT IN ('profile', 'doc') AND hidden IS NOT 'elsewhere'"
    )
    for column, value in (
        ("role", wanted.role),
        ("library", wanted.library),
        ("shelf", _SHELF_OF_STATE.get(wanted.state)),
    ):
        where = where.also(f"{column} = ?", value) if value else where
    where = scope.of_type(where, wanted.type) if wanted.type else where

    def search(db: sqlite3.Connection) -> list[int]:
        if not wanted.query.strip():
            rows = db.execute(
                f"SELECT key FROM files WHERE {where.sql} ORDER BY rank, title_key", where.values
            )
            return [key for (key,) in rows]
        named = db.execute(
            f"SELECT key FROM files WHERE id = ? AND {where.sql}", [wanted.query.strip("@ "), *where.values]
        )
        return list(dict.fromkeys([*(key for (key,) in named), *_holding(db, wanted.query[:200], where)]))

    return index.read(search, refresh=False)


def _holding(db: sqlite3.Connection, text: str, where: scope.Condition) -> list[int]:
    """Entries with every word. The last may be unfinished, and so longer or shorter than its stem."""
    *whole, last = terms(text) or [""]
    endings = [f'"{last}"*', *(f'"{last[:end]}"' for end in range(max(4, len(last) - 4), len(last)))]
    expression = " AND ".join([*(f'"{term}"' for term in whole), f"({' OR '.join(endings)})"])
    return bm25.ranked(db, expression, where.sql, where.values, -1) if last else []
