"""One vector for each searchable entry, side by side. Gathering them is slow, so it is stored."""

import sqlite3
from array import array
from typing import NamedTuple

from lorebook.library.database import Database, transaction
from lorebook.recall import records
from lorebook.vectors.cache import VectorCache

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS matrix"
    " (only INTEGER PRIMARY KEY, mark BLOB, generation INTEGER, keys BLOB, contents TEXT, packed BLOB)"
)


class Matrix(NamedTuple):
    mark: bytes
    """Of the cache."""
    generation: int
    """Of the index."""
    keys: "array[int]"
    contents: str
    """The digest of each row's text, with spaces between."""
    packed: bytes
    missing: list[int]


EMPTY = Matrix(b"none", 0, array("q"), "", b"", [])


def gather(db: sqlite3.Connection, generation: int, cache: VectorCache, earlier: Matrix) -> Matrix:
    mark = cache.mark()
    earlier = earlier if earlier.mark == mark else EMPTY
    contents = dict(db.execute(f"SELECT key, content FROM files WHERE {records.SEARCHED}"))
    size, rows = len(earlier.packed) // max(len(earlier.keys), 1), memoryview(earlier.packed)
    found: dict[str, bytes | memoryview] = {
        content: rows[at * size : (at + 1) * size] for at, content in enumerate(earlier.contents.split())
    }
    found |= cache.wholes([content for content in contents.values() if content not in found])
    held = {key: content for key, content in contents.items() if content in found}
    packed = b"".join(map(found.__getitem__, held.values()))
    missing = [key for key in contents if key not in held]
    return Matrix(mark, generation, array("q", held), " ".join(held.values()), packed, missing)


def load(store: Database) -> Matrix:
    def read(db: sqlite3.Connection) -> Matrix:
        with transaction(db):
            if not (row := db.execute("SELECT mark, generation, keys, contents FROM matrix").fetchone()):
                return EMPTY
            with db.blobopen("matrix", "packed", 1, readonly=True) as packed:  # one copy, not two
                return Matrix(row[0], row[1], array("q", row[2]), row[3], packed.read(), [])

    return store.use(read)


def save(store: Database, matrix: Matrix) -> None:
    # One that lacks rows is current for no index, but spares most of the next gathering.
    row = matrix.mark, 0 if matrix.missing else matrix.generation, matrix.keys, matrix.contents, matrix.packed
    store.use(lambda db: db.execute("INSERT OR REPLACE INTO matrix VALUES (1, ?, ?, ?, ?, ?)", row))
