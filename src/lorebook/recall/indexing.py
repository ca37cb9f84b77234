"""Writes changed files into the index."""

import json
import os
import sqlite3
import stat
from typing import Any

from lorebook.entry import document, likeness
from lorebook.entry.model import Entry
from lorebook.errors import BadFile
from lorebook.library import files, layout
from lorebook.library.layout import Library
from lorebook.recall.analyzer import analyze
from lorebook.recall.index import Listing

_HEAD_LISTS = ("triggers", "tags", "aliases")
_BODY_TEXTS = ("description", "when", "do", "dont", "why", "category", "domain")

_HIDE = """
UPDATE files SET hidden = NULL WHERE hidden IS NOT NULL;
UPDATE files SET hidden = 'superseded' WHERE withdrawn AND shelf = 'published';
UPDATE files SET hidden = 'superseded' WHERE key IN (
    SELECT old.key FROM links JOIN files new ON new.key = links.key JOIN files old ON old.id = links.target
    WHERE kind = 'supersedes' AND new.shelf = 'published' AND old.shelf = 'published' AND new.id != old.id
      AND (new.rank <= old.rank OR new.library = 'personal')
);
UPDATE files SET hidden = 'shadowed' WHERE shelf = 'published' AND key IN (
    SELECT later.key FROM files later JOIN files first USING (id, shelf)
    WHERE later.id IN (SELECT id FROM files GROUP BY id HAVING count(*) > 1) AND first.problem IS NULL
      AND (first.rank, first.path) < (later.rank, later.path)
);
DELETE FROM totals;
INSERT INTO totals SELECT '', count(length), coalesce(avg(length), 0), random() FROM files
"""


def update(db: sqlite3.Connection, listing: Listing, started: int) -> bool:
    """Bring `db` in line with the files. False if one was too fresh for its time stamp to be trusted."""
    known = {row[0]: row[1:] for row in db.execute("SELECT path, key, stamp, digest FROM files")}
    changed, settled = not known, True
    for rank, (library, found) in enumerate(listing):
        for path, status in found:
            key, old_stamp, old_digest = known.pop(os.fsencode(path), (None, None, None))
            stamp = f"{rank} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"
            if stamp == old_stamp:
                continue
            if _is_fresh(status, started):
                stamp, settled = "", False
            changed |= _put(db, library, rank, path, status, stamp, key, old_digest)
    for key, *_ in known.values():
        _remove(db, key)
    if changed or known:
        for statement in _HIDE.split(";"):
            db.execute(statement)
    return settled


def _is_fresh(status: os.stat_result, started: int) -> bool:
    """A second write within one tick of the file system's clock would leave the stamp as it is."""
    changed = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns
    tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
    return abs(started - changed) < tick


def _put(
    db: sqlite3.Connection,
    library: Library,
    rank: int,
    path: str,
    status: os.stat_result,
    stamp: str,
    key: int | None,
    old_digest: str | None,
) -> bool:
    """Index one file, and say whether its content had changed."""
    place = library.place(os.fsencode(path).decode(errors="replace"))
    entry, digest, problem = None, None, None
    try:
        if stat.S_ISLNK(status.st_mode):
            raise BadFile("it is a link, and links in a library are not followed")
        data = files.read_bytes(path)
        digest = files.digest(data)
        if digest == old_digest:
            db.execute("UPDATE files SET stamp = ?, rank = ? WHERE key = ?", (stamp, rank, key))
            return False
        entry = read_entry(files.decode(data), place)
    except BadFile as error:
        problem = str(error)
    if key is not None:
        _remove(db, key)
    row = (os.fsencode(path), stamp, digest, library.name, rank, problem, place.id, place.shelf, place.role)
    _insert(db, row, entry)
    return True


def read_entry(text: str, place: layout.Place) -> Entry:
    entry = document.parse(text, place.id, place.type)
    if place.shelf == "archive" and (folder := entry.text("archived_from")):
        return document.parse(text, place.id, layout.type_of_folder(folder))
    return entry


def _insert(db: sqlite3.Connection, row: tuple[Any, ...], entry: Entry | None) -> None:
    insert = f"INSERT INTO files VALUES (NULL{', ?' * 17})"
    if entry is None:
        db.execute(insert, row + (None,) * 8)
        return
    head, body = searchable(entry)
    keys = likeness.title_key(entry), likeness.code_key(entry), entry.fields.get("fingerprint")
    length = head.count(" ") + body.count(" ")
    key = db.execute(insert, (*row, entry.type, entry.title, entry.withdrawn, None, length, *keys)).lastrowid
    notes = json.dumps([entry.comments, entry.faults]) if entry.comments or entry.faults else None
    db.execute("INSERT INTO contents VALUES (?, ?, ?, ?)", (key, json.dumps(entry.fields), notes, entry.body))
    db.execute("INSERT INTO terms (rowid, head, body) VALUES (?, ?, ?)", (key, head, body))
    if links := [(key, kind, target) for kind, target in _links(entry)]:
        db.executemany("INSERT INTO links VALUES (?, ?, ?)", links)


def searchable(entry: Entry) -> tuple[str, str]:
    """The terms of what names the entry, and of all the rest."""
    fields = entry.fields
    head = [entry.title, *(item for name in _HEAD_LISTS for item in fields.get(name, ()))]
    body = [*(fields[name] for name in _BODY_TEXTS if name in fields), entry.body]
    body += [*fields.get("commands", ()), *(comment.text for comment in entry.comments)]
    return analyze(" ".join(head)), analyze(" ".join(body))


def _links(entry: Entry) -> list[tuple[str, str]]:
    """Relations, and the other things by which an entry is looked up."""
    links = [(kind, target) for kind, targets in entry.relations.items() for target in targets]
    links += [("alias", alias) for alias in entry.items("aliases")]
    return links + [
        (name, entry.text(name)) for name in ("revises", "load", "origin") if name in entry.fields
    ]


def _remove(db: sqlite3.Connection, key: int) -> None:
    for table, column in (("files", "key"), ("contents", "key"), ("links", "key"), ("terms", "rowid")):
        db.execute(f"DELETE FROM {table} WHERE {column} = ?", (key,))
