"""The index: a copy of some files in SQLite, brought up to date before every use."""

import os
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from lorebook.errors import LorebookError
from lorebook.library.database import Database, transaction
from lorebook.library.layout import Library
from lorebook.library.scanning import Group
from lorebook.library.switching import Watch

T = TypeVar("T")
Listing = list[tuple[Library, list[Group]]]

MAX_ENTRIES = 100_000
"""A tenth more are still read, so that the commands which shrink a library work in a full one."""
VERSION = 4
"""Raise it when the schema, the analyzer or the reading of a file changes."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    key INTEGER PRIMARY KEY, path BLOB, stamp INTEGER, digest TEXT, modified REAL, library TEXT, rank INTEGER,
    shelf TEXT, role TEXT, problem TEXT, id TEXT COLLATE NOCASE, type TEXT, title TEXT, withdrawn INTEGER,
    hidden TEXT, length INTEGER, domain TEXT, language TEXT, date TEXT, title_key TEXT, code_key TEXT,
    content TEXT, importance REAL
);
CREATE INDEX IF NOT EXISTS by_path ON files (path, stamp);
CREATE INDEX IF NOT EXISTS by_id ON files (id);
CREATE INDEX IF NOT EXISTS by_title ON files (title_key);
CREATE INDEX IF NOT EXISTS by_code ON files (code_key) WHERE code_key IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_problem ON files (problem) WHERE problem IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_hidden ON files (hidden) WHERE hidden IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_withdrawn ON files (withdrawn) WHERE withdrawn;
CREATE INDEX IF NOT EXISTS by_length ON files (length);
CREATE TABLE IF NOT EXISTS contents (key INTEGER PRIMARY KEY, fields TEXT, notes TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS with_notes ON contents (key) WHERE notes IS NOT NULL;
CREATE TABLE IF NOT EXISTS links (key INTEGER, kind TEXT, target TEXT COLLATE NOCASE);
CREATE INDEX IF NOT EXISTS links_from ON links (key);
CREATE INDEX IF NOT EXISTS links_to ON links (target);
CREATE INDEX IF NOT EXISTS links_of_kind ON links (kind, target);
CREATE TABLE IF NOT EXISTS globs (key INTEGER, fixed TEXT, regex TEXT, negated INTEGER);
CREATE INDEX IF NOT EXISTS globs_of ON globs (key);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(head, body, tokenize = "ascii tokenchars '_'");
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(terms, row);
CREATE TABLE IF NOT EXISTS totals (signature TEXT, count INTEGER, length REAL, generation INTEGER)
"""


class Seen(NamedTuple):
    library: Library
    rank: int
    group: Group
    stamps: list[int]

    @property
    def owner(self) -> str:
        """All besides a file that its rows depend on. It changes with the mounts, or if the clone moves."""
        return ascii((self.rank, self.library.name, self.library.seen_from))


class Index:
    def __init__(self, folder: Path, name: str, listing: Callable[[], Listing]) -> None:
        self._database = Database(folder / f"{name}-{VERSION}.db", _SCHEMA)
        self._listing, self._git_dir = listing, folder.parent

    def read(self, query: Callable[[sqlite3.Connection], T], refresh: bool = True) -> T:
        """Run `query` on one consistent view. Skip the refresh only within a call that has made one."""

        def work(db: sqlite3.Connection) -> T:
            stored = _state(db)
            if stored is None or refresh:
                self._catch_up(db, stored)
            with transaction(db):
                return query(db)

        return self._database.use(work)

    def refresh(self) -> None:
        self.read(lambda db: None)

    def generation(self) -> int:
        return self.read(generation)

    def close(self) -> None:
        self._database.close()

    def _catch_up(self, db: sqlite3.Connection, stored: tuple[str, int] | None) -> None:
        watch, seen = Watch(self._git_dir), self._look()
        while stored is None or stored[0] != _signature(seen):
            if self._update(db, stored, seen, watch):
                return
            stored = _state(db)

    def _look(self) -> list[Seen]:
        libraries = list(enumerate(self._listing()))
        for _, (library, found) in libraries:
            if (count := sum(len(each.names) for each in found)) > MAX_ENTRIES * 1.1:
                raise LorebookError(
                    f"The {library.name} library has {count:,} files, and the limit is {MAX_ENTRIES:,}."
                    f" Move some out of {library.folder}."
                )
        return [
            Seen(library, rank, each, each.stamps()) for rank, (library, found) in libraries for each in found
        ]

    def _update(self, db: sqlite3.Connection, stored: object, seen: list[Seen], watch: Watch) -> bool:
        """False if there is more to do. Each part is committed, so a hook that times out is not wasted."""
        from lorebook.recall import indexing

        with transaction(db, write=True):
            if _state(db) != stored:  # another process came between, perhaps with a newer view
                seen[:] = self._look()
            outcome = indexing.update(db, seen)
            while watch.was_disturbed():
                seen[:] = self._look()
                outcome = indexing.update(db, seen)
            db.execute("UPDATE totals SET signature = ?", (_signature(seen) if outcome == "settled" else "",))
        return outcome != "unfinished"


def generation(db: sqlite3.Connection) -> int:
    """Differs once the content of any file has changed."""
    return int(db.execute("SELECT generation FROM totals").fetchone()[0])


def _state(db: sqlite3.Connection) -> tuple[str, int] | None:
    row: tuple[str, int] | None = db.execute("SELECT signature, generation FROM totals").fetchone()
    return row


def _signature(seen: list[Seen]) -> str:
    """Changes whenever a file does, so that the usual call compares one value and reads nothing."""
    names = 0
    for each in seen:
        listed = "\0".join([each.owner, each.group.prefix, *each.group.names])
        names = zlib.crc32(os.fsencode(listed), names)
    return f"{names} {hash(tuple([hash(tuple(each.stamps)) for each in seen]))}"
