"""What has been used, and when. Counts belong to a clone, and never touch a tracked file."""

import time
from pathlib import Path
from typing import NamedTuple

from lorebook.library.database import Database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS events (entry TEXT COLLATE NOCASE, kind TEXT, time REAL);
CREATE INDEX IF NOT EXISTS by_entry ON events (kind, entry, time);
INSERT INTO events VALUES ('', 'began', CAST(strftime('%s') AS REAL))
"""


class Use(NamedTuple):
    times: int
    last: float
    counting_since: float


class Usage:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "usage.db", _SCHEMA)

    def record(self, id: str, kind: str = "used") -> None:
        self._database.use(
            lambda db: db.execute("INSERT INTO events VALUES (?, ?, ?)", (id, kind, time.time()))
        )

    def of(self, id: str) -> Use:
        query = (
            "SELECT count(*), coalesce(max(time), 0), (SELECT min(time) FROM events WHERE kind = 'began')"
            " FROM events WHERE kind = 'used' AND entry = ?"
        )
        return self._database.use(lambda db: Use(*db.execute(query, [id]).fetchone()))

    def close(self) -> None:
        self._database.close()
