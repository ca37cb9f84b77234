"""Writes changed files into the index."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from lorebook.code import globs, sources
from lorebook.entry import likeness, references
from lorebook.entry.model import Entry
from lorebook.errors import BadFile
from lorebook.library import files, scanning
from lorebook.recall import analyzer, reading
from lorebook.recall.index import Seen
from lorebook.recall.scope import language_key

_HEAD_LISTS = ("triggers", "tags", "aliases")
_LOOKED_UP = ("revises", "load", "origin")
_AT_ONCE = 20_000
_ELSEWHERE = 2
"""In the `withdrawn` column: a correction that is in force only in another project."""
_TABLES = {"files": "key", "contents": "key", "links": "key", "globs": "key", "terms": "rowid"}

_SUMMARISE = f"""
-- A relation to an earlier id holds for the renamed entry. Such derived rows are numbered below zero.
DELETE FROM links WHERE rowid < 0;
INSERT OR IGNORE INTO links (rowid, key, kind, target)
    SELECT -said.rowid, said.key, said.kind, id
    FROM links alias CROSS JOIN links said USING (target) JOIN files ON files.key = alias.key
    WHERE alias.kind = 'alias' AND +said.kind IN ('supersedes', 'challenges', 'confirms', 'solves')
      AND said.target NOT IN (SELECT id FROM files);
UPDATE files SET hidden = NULL WHERE hidden IS NOT NULL;
UPDATE files SET hidden = 'superseded' WHERE withdrawn AND shelf = 'published';
UPDATE files SET hidden = 'superseded' WHERE key IN (
    SELECT old.key
    FROM links CROSS JOIN files new ON new.key = links.key CROSS JOIN files old ON old.id = links.target
    WHERE kind = 'supersedes' AND new.shelf = 'published' AND old.shelf = 'published' AND new.id != old.id
      AND (new.rank <= old.rank OR new.library = 'personal')
);
UPDATE files SET hidden = 'shadowed' WHERE shelf = 'published' AND key IN (
    SELECT later.key FROM (SELECT id FROM files GROUP BY id HAVING count(*) > 1)
    CROSS JOIN files later USING (id) CROSS JOIN files first USING (id, shelf)
    WHERE +first.problem IS NULL
      AND (first.rank, first.path) < (later.rank, later.path)
);
UPDATE files SET hidden = 'elsewhere' WHERE withdrawn AND withdrawn = {_ELSEWHERE};
DELETE FROM totals;
INSERT INTO totals SELECT '', count(length), coalesce(avg(length), 0), random() FROM files
"""


class _File(NamedTuple):
    seen: Seen
    path: bytes
    status: os.stat_result
    stamp: int | None


def update(db: sqlite3.Connection, seen: list[Seen]) -> Literal["settled", "fresh", "unfinished"]:
    """Bring `db` in line with the files. `fresh`: one has changed too lately to trust its stamp."""
    known = dict(db.execute("SELECT path, stamp FROM files"))
    changed, rows, trusted, doubted = not known, _Rows(db), 0, 0
    for each, path, stamp, is_known in _differing(seen, known):
        if trusted == _AT_ONCE:
            continue
        status = scanning.status(os.fsdecode(path))
        # One that has changed again since it was seen is read now, and once more next time.
        is_trusted = bool(status and stamp == _stamp(each, status) and files.stamp(status, time.time_ns()))
        trusted, doubted = trusted + is_trusted, doubted + (not is_trusted)
        if status:
            file = _File(each, path, status, stamp if is_trusted else None)
            changed |= _put(rows, file, is_known)
        else:
            known[path] = None
    rows.flush()
    for gone in known:
        _remove(db, gone)
    if changed or known:
        for statement in _SUMMARISE.split(";"):
            db.execute(statement)
    return "unfinished" if trusted == _AT_ONCE else "fresh" if doubted else "settled"


def _differing(seen: list[Seen], known: dict[bytes, int | None]) -> Iterator[tuple[Seen, bytes, int, bool]]:
    """Each new or changed file. It takes all that are seen out of `known`, and leaves those that are gone."""
    for each in seen:
        owner, paths = _owner(each), os.fsencode("\0".join(each.group.paths())).split(b"\0")
        for path, stamp in zip(paths, each.stamps, strict=False):
            if (old := known.pop(path, "new")) != stamp ^ owner:
                yield each, path, stamp ^ owner, old != "new"


def _stamp(seen: Seen, status: os.stat_result) -> int:
    return next(scanning.stamps_of([status])) ^ _owner(seen)


def _owner(seen: Seen) -> int:
    return zlib.crc32(seen.owner.encode())


class _Rows:
    """New rows, written a table at a time. FTS5 flushes its buffer whenever another statement may fail."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.key: int = db.execute("SELECT coalesce(max(key), 0) FROM files").fetchone()[0]
        self.waiting: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _TABLES}

    def add(self, **tables: list[tuple[Any, ...]]) -> None:
        self.key += 1
        for table, rows in tables.items():
            self.waiting[table] += [(self.key, *row) for row in rows]
        if len(self.waiting["files"]) >= 2000:
            self.flush()

    def flush(self) -> None:
        for table, rows in self.waiting.items():
            if rows:
                target = "terms (rowid, head, body)" if table == "terms" else table
                self.db.executemany(f"INSERT INTO {target} VALUES (?{', ?' * (len(rows[0]) - 1)})", rows)
                rows.clear()


def _put(rows: _Rows, file: _File, is_known: bool) -> bool:
    """Index one file, and say whether its content had changed."""
    library, path, modified = file.seen.library, file.path, file.status.st_mtime
    place = library.place(path.decode(errors="replace"))
    entries, digest, problem = [], None, None
    try:
        data = reading.content(os.fsdecode(path), file.status, place)
        digest = f"{_owner(file.seen)} {files.digest(data)}"
        if is_known and _restamp(rows.db, file, digest):
            return False
        entries = reading.entries(files.decode(data), place)
    except BadFile as error:
        if isinstance(error, files.Gone) or not os.path.lexists(path):  # as when git is switching branches
            _remove(rows.db, path)
            return True
        problem = str(error)
    if is_known:
        _remove(rows.db, path)
    role = place.role or (entries[0].text("role") if entries else "")
    of_file = path, file.stamp, digest, modified, library.name, file.seen.rank, place.shelf, role, problem
    if problem:
        rows.add(files=[(*of_file, place.id, *[None] * 12)])
    for entry in entries:
        if library.is_mounted:
            entry.fields["mounted_from"] = library.name
        _add(rows, of_file, *reading.as_seen_from(library.seen_from, entry), place.shelf)
    return True


def _restamp(db: sqlite3.Connection, file: _File, digest: str) -> bool:
    """True if the content is as it was indexed, so that only the times needed noting."""
    if db.execute("SELECT digest FROM files WHERE path = ? LIMIT 1", [file.path]).fetchall() != [(digest,)]:
        return False
    values = file.stamp, file.status.st_mtime, file.path
    db.execute("UPDATE files SET stamp = ?, modified = ? WHERE path = ?", values)
    return True


def _add(rows: _Rows, of_file: tuple[Any, ...], entry: Entry, is_elsewhere: bool, shelf: str) -> None:
    prose = entry.prose
    head, body = _terms(entry, prose)
    withdrawn, hidden = _ELSEWHERE if is_elsewhere else entry.withdrawn, None
    length = head.count(" ") + body.count(" ")
    of_entry = entry.id, entry.type, entry.title, withdrawn, hidden, length
    scope = entry.text("domain"), language_key(entry.text("language")), entry.date
    keys = likeness.title_key(entry), likeness.code_key(entry), files.digest(f"{entry.title}\n{prose}")
    notes = json.dumps([entry.comments, entry.faults]) if entry.comments or entry.faults else None
    rows.add(
        files=[(*of_file, *of_entry, *scope, *keys, entry.importance)],
        contents=[(json.dumps(entry.fields), notes, entry.body)],
        terms=[(head, body)],
        links=_links(entry),
        globs=list(globs.translate(entry.fields.get("paths", ()))) if shelf == "published" else [],
    )


def _terms(entry: Entry, prose: str) -> tuple[str, str]:
    """Those of the head, which count for more, and the rest."""
    head = [entry.title, *(item for name in _HEAD_LISTS for item in entry.fields.get(name, ()))]
    body = [prose, entry.text("category"), entry.text("domain"), *entry.fields.get("commands", ())]
    body += [comment.text for comment in entry.comments]
    return analyzer.analyze(" ".join(head)), analyzer.analyze(" ".join(body))


def _links(entry: Entry) -> list[tuple[Any, ...]]:
    """Relations, and the other things by which an entry is looked up."""
    links = [(kind, target) for kind, targets in entry.relations.items() for target in targets]
    said = "\n".join([entry.prose, *(comment.text for comment in entry.comments)])
    links += [("mentions", id) for id in references.ids(said)]
    links += [("alias", alias) for alias in entry.items("aliases")]
    links += [
        ("trigger", max(analyzer.phrase(each).split(), key=len, default=""))
        for each in entry.items("triggers")
    ]
    links += [("cites", sources.parse(each).path) for each in sources.in_repository(entry.items("sources"))]
    links += [("command", " ".join(each.split())) for each in entry.items("commands")]
    links += [("guards", "")] if entry.fields.get("guards") else []
    return links + [(name, entry.text(name)) for name in _LOOKED_UP if name in entry.fields]


def _remove(db: sqlite3.Connection, path: bytes) -> None:
    keys = db.execute("SELECT key FROM files WHERE path = ?", [path]).fetchall()
    for table, column in _TABLES.items():
        db.executemany(f"DELETE FROM {table} WHERE {column} = ?", keys)
