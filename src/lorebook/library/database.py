"""A SQLite file that is only a cache: when it is damaged, it is thrown away."""

import sqlite3
from _thread import RLock
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from lorebook.errors import LorebookError

T = TypeVar("T")
BUSY_SECONDS = 60.0
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR)


class Database:
    def __init__(self, path: Path, schema: str, rebuilt: bool = True) -> None:
        """One that is not `rebuilt` from the files is of no use in memory, so it tries the disk each time."""
        self.path, self.schema, self._rebuilt = path, schema, rebuilt
        self._connection: sqlite3.Connection | None = None
        self._lock = RLock()

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work`, which must be safe to run again, on a sound database.

        The first retry reconnects, since another process may have replaced the file; the second
        starts a new file; the last does without one, for a disk that is full or read-only.
        """
        with self._lock:
            for attempt in range(3):
                try:
                    return work(self._connect(self.path))
                except (sqlite3.DatabaseError, UnicodeDecodeError, _Unavailable) as error:
                    self.close()
                    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                    if code in _BUSY:
                        raise LorebookError("Another process keeps the index locked. Try again.") from None
                    if attempt == 1 and code not in _CANNOT_WRITE:
                        self._discard()
            try:
                return work(self._connect(None))
            finally:
                if not self._rebuilt:
                    self.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _discard(self) -> None:
        for suffix in ("", "-journal"):
            with suppress(OSError):
                Path(f"{self.path}{suffix}").unlink()

    def _connect(self, path: Path | None) -> sqlite3.Connection:
        if self._connection is None:
            if path and not path.parent.is_dir():
                try:
                    path.parent.mkdir(0o700, parents=True, exist_ok=True)
                except OSError:
                    raise _Unavailable from None
            self._connection = db = sqlite3.connect(
                path or ":memory:", timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            # The journal still guards against a killed process. What a power cut damages is rebuilt.
            db.execute("PRAGMA synchronous = OFF")
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                db.executescript(f"BEGIN IMMEDIATE; {self.schema}; PRAGMA user_version = 1; COMMIT")
        return self._connection


class _Unavailable(Exception):
    """The database's folder cannot be made."""


@contextmanager
def transaction(db: sqlite3.Connection, write: bool = False) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield
