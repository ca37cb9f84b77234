"""What one conversation has been shown, and what it has been through. No prompt is ever stored."""

import sqlite3
import time
from collections.abc import Iterable

from lorebook.library.database import Database, transaction
from lorebook.recall.catalog import Catalog

_SCHEMA = """
CREATE TABLE IF NOT EXISTS notes (
    conversation TEXT, key TEXT, value TEXT, time REAL, PRIMARY KEY (conversation, key)
)
"""
_KEPT_SECONDS = 30 * 86_400


def store(catalog: Catalog) -> Database:
    return catalog.store("conversations-1", _SCHEMA)


class Conversation:
    def __init__(self, catalog: Catalog, id: str | None) -> None:
        """Without an id it is a rehearsal, and leaves no trace."""
        self._database, self.id = (None if id is None else store(catalog)), id
        query = "SELECT key, value FROM notes WHERE conversation = ?"
        self.notes: dict[str, str] = (
            self._database.use(lambda db: dict(db.execute(query, [id]))) if self._database else {}
        )

    def claim(self, key: str, value: str = "") -> bool:
        """True only once, even among hooks that run at the same time."""
        return bool(self.claim_all([key], value))

    def claim_all(self, keys: Iterable[str], value: str = "") -> list[str]:
        new = [key for key in dict.fromkeys(keys) if key not in self.notes]
        self.notes |= dict.fromkeys(new, value)

        def insert(db: sqlite3.Connection) -> list[str]:
            query = "INSERT OR IGNORE INTO notes VALUES (?, ?, ?, ?)"
            with transaction(db, write=True):
                return [key for key in new if db.execute(query, [self.id, key, value, time.time()]).rowcount]

        return self._database.use(insert) if new and self._database else new

    def set(self, key: str, value: str) -> None:
        self.notes[key] = value
        self._run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", self.id, key, value, time.time())

    def forget(self, prefix: str) -> None:
        self.notes = {key: value for key, value in self.notes.items() if not key.startswith(prefix)}
        self._run("DELETE FROM notes WHERE conversation = ? AND instr(key, ?) = 1", self.id, prefix)

    def forget_old_conversations(self) -> None:
        self._run("DELETE FROM notes WHERE time < ?", time.time() - _KEPT_SECONDS)

    def _run(self, query: str, *values: object) -> None:
        if self._database:
            self._database.use(lambda db: db.execute(query, values))
