"""What has been used, and when. Counts belong to a clone, and never touch a tracked file."""

import sqlite3
import time
from pathlib import Path
from typing import NamedTuple

from lorebook.recall.database import Database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS events (entry TEXT COLLATE NOCASE, kind TEXT, time REAL);
CREATE INDEX IF NOT EXISTS by_entry ON events (kind, entry, time)
"""


class Use(NamedTuple):
    times: int = 0
    last: float = 0.0


class Usage:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "usage.db", _SCHEMA)

    def record(self, id: str, kind: str = "used") -> None:
        self._database.use(
            lambda db: db.execute("INSERT INTO events VALUES (?, ?, ?)", (id, kind, time.time()))
        )

    def uses(self) -> dict[str, Use]:
        """By id in lower case."""

        def read(db: sqlite3.Connection) -> dict[str, Use]:
            rows = db.execute(
                "SELECT entry, count(*), max(time) FROM events WHERE kind = 'used' GROUP BY entry"
            )
            return {id.lower(): Use(times, last) for id, times, last in rows}

        return self._database.use(read)

    def close(self) -> None:
        self._database.close()
