"""Vectors by content and model, shared by every branch, worktree and clone of this user's."""

import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lorebook.library.database import Database, transaction
from lorebook.vectors.manifest import Manifest
from lorebook.vectors.runtime import Array, numpy

VERSION = 1
"""Raise it when the way that text is cut into passages changes."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors (content TEXT PRIMARY KEY, whole BLOB, passages BLOB);
INSERT OR IGNORE INTO vectors VALUES ('', randomblob(8), NULL)
"""
_ROWS_AT_ONCE = 2048


class VectorCache:
    def __init__(self, manifest: Manifest) -> None:
        self._database = Database(Path(manifest.folder, f"{manifest.identity}-{VERSION}.db"), _SCHEMA)

    def mark(self) -> bytes:
        """Differs for another model, and once the cache has been started afresh."""
        return self.wholes([""]).get("", b"")

    def wholes(self, contents: Sequence[str]) -> dict[str, bytes]:
        """One packed vector for each text that has been embedded: the mean of its passages."""
        return self._read("whole", contents)

    def both(self, contents: Sequence[str]) -> dict[str, bytes]:
        """That vector, followed by those of the passages."""
        return self._read("CAST(whole || passages AS BLOB)", contents)

    def add(self, embedded: Sequence[tuple[str, list[Array]]]) -> None:
        rows = [
            (content, pack([sum(vectors[1:], vectors[0])]), pack(vectors)) for content, vectors in embedded
        ]

        def write(db: sqlite3.Connection) -> None:
            with transaction(db, write=True):
                db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

        self._database.use(write)

    def close(self) -> None:
        self._database.close()

    def _read(self, column: str, contents: Sequence[str]) -> dict[str, bytes]:
        query = f"SELECT content, {column} FROM vectors WHERE content IN (SELECT value FROM json_each(?))"
        return self._database.use(lambda db: dict(db.execute(query, [json.dumps(contents)])))


def _row_type(size: int) -> Any:
    return numpy.dtype([("scale", "<f4"), ("values", "i1", size)])


def pack(vectors: Sequence[Array]) -> bytes:
    """A byte for each value, and for each vector the scale that gives it unit length."""
    matrix = numpy.array(vectors)
    values = numpy.rint(matrix * 127 / abs(matrix).max(axis=1, keepdims=True))
    rows = numpy.empty(len(matrix), _row_type(matrix.shape[1]))
    rows["values"], rows["scale"] = values, 1 / numpy.linalg.norm(values, axis=1)
    return rows.tobytes()


def cosines(packed: bytes, query: Array) -> Array:
    rows = numpy.frombuffer(packed, _row_type(len(query)))
    result = numpy.empty(len(rows), numpy.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        result[start : start + len(part)] = part["values"].astype(numpy.float32) @ query * part["scale"]
    return result


def between(pairs: Sequence[tuple[bytes, bytes]]) -> list[float]:
    """The cosine of each pair of packed vectors."""
    found: list[float] = []
    for start in range(0, len(pairs), _ROWS_AT_ONCE):
        sides = zip(*pairs[start : start + _ROWS_AT_ONCE], strict=True)
        one, other = (numpy.frombuffer(b"".join(side), _row_type(len(side[0]) - 4)) for side in sides)
        products = (one["values"].astype(numpy.float32) * other["values"]).sum(axis=1)
        found += (products * one["scale"] * other["scale"]).tolist()
    return found


def row_size(query: Array) -> int:
    return int(_row_type(len(query)).itemsize)
