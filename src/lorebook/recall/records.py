"""Entries as the index holds them, and the queries that fetch them."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lorebook.entry.model import Comment, Entry
from lorebook.entry.types import RELATIONS

_SHOWN = (*RELATIONS, "mentions")
LIVE = "shelf = 'published' AND hidden IS NULL"
SEARCHED = "problem IS NULL AND hidden IS NULL"
"""Within the published index: live entries, profiles and docs."""


class Link(NamedTuple):
    kind: str
    id: str
    title: str
    incoming: bool
    """Whether it is the other entry that states the relation."""

    def __str__(self) -> str:
        return f"@{self.id} {self.kind} this" if self.incoming else f"{self.kind} @{self.id}"


class Record(NamedTuple):
    entry: Entry
    library: str
    file: str
    shelf: str
    role: str
    hidden: str | None
    """Why a published entry is not delivered: superseded, or shadowed by another with its id."""
    modified: float
    content: str
    """A digest of the text that is embedded."""
    key: int

    @property
    def id(self) -> str:
        return self.entry.id


def select(
    db: sqlite3.Connection, where: str = "1", values: Sequence[Any] = (), bodies: bool = True
) -> list[Record]:
    """The readable files that meet a condition, in the order in which they win a clash of ids."""
    rows = db.execute(
        f"SELECT id, title, type, fields, {'body' if bodies else repr('')}, notes, library, path, shelf,"
        " role, hidden, modified, content, key"
        f" FROM files JOIN contents USING (key) WHERE {where} ORDER BY rank, id, path",
        values,
    )
    return [_record(*row) for row in rows]


def _record(id: str, title: str, type: str, fields: str, body: str, notes: str | None, *rest: Any) -> Record:
    library, path, *others = rest
    try:
        said, faults = json.loads(notes) if notes else ((), ())
        comments = tuple(map(Comment._make, said))
        entry = Entry(id, title, type, json.loads(fields), body, comments, tuple(faults))
        return Record(entry, library, os.fsdecode(path), *others)
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError("a stored entry is damaged") from error


def having(field: str) -> str:
    """A condition for `select`."""
    return f"json_type(fields, '$.{field}') IS NOT NULL"


def by_keys(db: sqlite3.Connection, keys: Iterable[int]) -> dict[int, Record]:
    return {record.key: record for record in select(db, f"key IN ({','.join(map(str, keys))})")}


def by_id(db: sqlite3.Connection, id: str) -> list[Record]:
    return select(db, "id = ?", [id]) or linking(db, "alias", id)


def under(db: sqlite3.Connection, prefix: str) -> list[Record]:
    return select(db, "id > ? AND id < ?", [prefix, f"{prefix}\U0010ffff"])


def citing(db: sqlite3.Connection, paths: Sequence[str]) -> list[Record]:
    cites = "SELECT key FROM links WHERE kind = 'cites' AND target IN (SELECT value FROM json_each(?))"
    return select(db, f"{LIVE} AND library = 'project' AND key IN ({cites})", [json.dumps(paths)])


def linking(db: sqlite3.Connection, kind: str, target: str) -> list[Record]:
    return select(db, "key IN (SELECT key FROM links WHERE kind = ? AND target = ?)", [kind, target])


def targets(db: sqlite3.Connection, kind: str, where: str = LIVE) -> Counter[str]:
    """How many entries point at each id, in lower case, with this kind of link."""
    rows = db.execute(f"SELECT target FROM links JOIN files USING (key) WHERE kind = ? AND {where}", [kind])
    return Counter(target.lower() for (target,) in rows)


def neighbours(db: sqlite3.Connection, record: Record) -> list[Link]:
    """The live entries related to this one, whichever side states the relation."""
    outgoing = [(kind, id) for kind, ids in record.entry.relations.items() for id in ids]
    mentioned = db.execute(
        "SELECT kind, target FROM links WHERE key = ? AND +kind = 'mentions'", [record.key]
    )
    outgoing += mentioned.fetchall() if record.shelf not in ("drafts", "archive", "raw") else []
    found = [(kind, other, False) for kind, id in outgoing for other in by_id(db, id)[:1]]
    kinds = db.execute(
        "SELECT DISTINCT kind FROM links WHERE target = ? ORDER BY kind", [record.id]
    ).fetchall()
    found += [(k, other, True) for (k,) in kinds if k in _SHOWN for other in linking(db, k, record.id)]
    live = [each for each in found if each[1].shelf == "published" and not each[1].hidden]
    related = {record.id, *(other.id for kind, other, _ in live if kind != "mentions")}
    return [
        Link(kind, other.id, other.entry.title, incoming)
        for kind, other, incoming in sorted(live, key=lambda each: each[0] == "mentions")
        if kind != "mentions" or other.id not in related
    ]


def problems(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """The path of each file that is skipped or only partly read, with the cause."""
    found = list(db.execute("SELECT path, 'skipped: ' || problem FROM files WHERE problem IS NOT NULL"))
    found += db.execute(
        "SELECT later.path, 'skipped: another file has the id ' || id FROM files later JOIN files first"
        " USING (id, library, shelf) WHERE later.hidden = 'shadowed' AND first.path < later.path"
    )
    found += db.execute(
        "SELECT files.path, 'a field is ignored: ' || value FROM contents JOIN files USING (key),"
        " json_each(notes, '$[1]') WHERE notes IS NOT NULL"
    )
    return sorted((os.fsdecode(path), cause) for path, cause in found)
