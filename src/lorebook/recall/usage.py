"""What has been used, and when. Counts belong to a clone, and never touch a tracked file."""

import time
from pathlib import Path
from typing import NamedTuple

from lorebook.library.database import Database

KINDS = ("shown", "used", "caught", "ignored", "flagged", "fixed")
"""An agent's violation is `ignored` if it had been shown the entry, else `caught`. `check` has `flagged`."""
_SCHEMA = """
CREATE TABLE IF NOT EXISTS events (entry TEXT COLLATE NOCASE, kind TEXT, time REAL);
CREATE INDEX IF NOT EXISTS by_entry ON events (kind, entry, time);
INSERT INTO events VALUES ('', 'began', CAST(strftime('%s') AS REAL))
"""


class Use(NamedTuple):
    times: int
    last: float


class Usage:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "usage.db", _SCHEMA, rebuilt=False)

    def record(self, id: str, kind: str = "used") -> None:
        self._database.use(
            lambda db: db.execute("INSERT INTO events VALUES (?, ?, ?)", (id, kind, time.time()))
        )

    def uses(self) -> dict[str, Use]:
        """By id, in lower case. Under "" is when counting began."""
        query = "SELECT entry, count(*), max(time) FROM events WHERE kind = 'used' GROUP BY entry"
        began = "SELECT '', 0, min(time) FROM events WHERE kind = 'began'"
        rows = self._database.use(lambda db: db.execute(f"{query} UNION ALL {began}").fetchall())
        return {id.lower(): Use(times, last) for id, times, last in rows}

    def counts(self, kind: str, since: float) -> dict[str, int]:
        query = "SELECT lower(entry), count(*) FROM events WHERE kind = ? AND time >= ? GROUP BY 1"
        return self._database.use(lambda db: dict(db.execute(query, [kind, since])))

    def totals(self, id: str) -> dict[str, int]:
        query = f"SELECT kind, count(*) FROM events WHERE kind IN {KINDS} AND entry = ? GROUP BY 1"
        return dict.fromkeys(KINDS, 0) | self._database.use(lambda db: dict(db.execute(query, [id])))

    def weekly(self, weeks: int) -> list[tuple[str, str, int, int]]:
        """Each entry, kind and number of weeks ago, with how often it happened."""
        query = (
            "SELECT entry, kind, CAST(max(? - time, 0) / 604800 AS INT) AS ago, count(*)"
            " FROM events WHERE ago < ? GROUP BY 1, 2, 3"
        )
        return self._database.use(lambda db: db.execute(query, [time.time(), weeks]).fetchall())

    def record_fix(self, id: str) -> None:
        self.record(id, "fixed")
        self.record(id, "used")

    def rename(self, old: str, new: str) -> None:
        self._database.use(lambda db: db.execute("UPDATE events SET entry = ? WHERE entry = ?", [new, old]))

    def close(self) -> None:
        self._database.close()
