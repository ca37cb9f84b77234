"""Recall by meaning: keeps the published entries' vectors current, and compares a query with them."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from threading import Lock, Thread
from typing import NamedTuple

from lorebook.library.database import Database
from lorebook.recall import matrix as matrices
from lorebook.recall import records
from lorebook.recall.index import Index, generation
from lorebook.recall.matrix import Matrix
from lorebook.vectors import cache
from lorebook.vectors.encoder import Encoder
from lorebook.vectors.runtime import Array, numpy

Progress = Callable[[Sequence[int]], Iterable[int]]

# Where the default model puts unrelated texts and paraphrases. Other models are mapped onto this scale.
FLOOR, CEILING = 0.048, 0.431
_BATCH = 16


class Closeness(NamedTuple):
    whole: float
    passage: float
    """The cosine of the entry's best passage."""


class Semantic:
    def __init__(self, encoder: Encoder, index: Index, store: Database) -> None:
        self.encoder, self.manifest, self._index = encoder, encoder.manifest, index
        self._cache = cache.VectorCache(self.manifest)
        self._store = store
        self._matrix: Matrix | None = None
        self._lock = Lock()

    def close(self) -> None:
        self._cache.close()

    def start_query(self, text: str) -> Callable[[], Array]:
        """Embed in another thread: the model runs outside the GIL while the index is searched."""
        result: list[Array] = []
        thread = Thread(target=lambda: result.append(self.encoder.query(text)))
        thread.start()
        return lambda: thread.join() or result[0]  # type: ignore[func-returns-value]

    def catch_up(self, seconds: float | None = None, progress: Progress = iter) -> int:
        """Embed the entries that have no vector, for at most about this long. Gives how many are left."""
        with self._lock:
            deadline = time.monotonic() + seconds if seconds is not None else float("inf")
            missing = self._missing()
            size = _BATCH if seconds is None else os.cpu_count() or 1
            for start in progress(range(0, len(missing), size)):
                if time.monotonic() >= deadline:
                    break
                self._embed(missing[start : start + size])
            return len(self._missing()) if missing else 0

    def _missing(self) -> list[int]:
        return self._index.read(lambda db: self.matrix(db, look_again=True), refresh=False).missing

    def _embed(self, keys: list[int]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        found = self._index.read(lambda db: records.by_keys(db, keys), refresh=False).values()
        texts = {record.content: (record.entry.title, record.entry.prose) for record in found}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            vectors = pool.map(lambda text: self.encoder.passages(*text), texts.values())
            self._cache.add(list(zip(texts, vectors, strict=True)))

    def matrix(self, db: sqlite3.Connection, look_again: bool = False) -> Matrix:
        """Kept for as long as the index is unchanged. To `look_again` is to seek the missing vectors."""
        current = generation(db)
        known = self._matrix = self._matrix or matrices.load(self._store)
        may_be_short = look_again and (known.missing or known.mark != self._cache.mark())
        if current != known.generation or may_be_short:
            self._matrix = matrices.gather(db, current, self._cache, known)
            if not self._matrix.missing or len(self._matrix.keys) > len(known.keys):
                matrices.save(self._store, self._matrix)
        return self._matrix

    def nearest(
        self, db: sqlite3.Connection, query: Array, count: int, allowed: set[int] | None
    ) -> tuple[list[int], float]:
        """The keys of the closest entries, and the mean cosine of all."""
        matrix = self.matrix(db)
        scores = cache.cosines(matrix.packed, query)
        average = self._rescaled(scores).mean() if len(scores) else 0
        if allowed is not None:
            scores[[key not in allowed for key in matrix.keys]] = -2
        best = numpy.argpartition(-scores, count)[:count] if len(scores) > count else range(len(scores))
        return [matrix.keys[at] for at in best if scores[at] > -2], float(average)

    def _rescaled(self, cosines: Array) -> Array:
        scale = (CEILING - FLOOR) / (self.manifest.ceiling - self.manifest.floor)
        return numpy.asarray(FLOOR + (cosines - self.manifest.floor) * scale, numpy.float32)

    def closeness(self, db: sqlite3.Connection, query: Array, keys: list[int]) -> dict[int, Closeness]:
        listed = ",".join(map(str, keys))
        contents = dict(db.execute(f"SELECT key, content FROM files WHERE key IN ({listed})"))
        found = self._cache.both(list(contents.values()))
        packed = {key: found[content] for key, content in contents.items() if content in found}
        scores = cache.cosines(b"".join(packed.values()), query)
        values = self._rescaled(scores).tolist()
        result, at, size = {}, 0, cache.row_size(query)
        for key, rows in packed.items():
            end = at + len(rows) // size
            result[key], at = Closeness(values[at], max(values[at + 1 : end])), end
        return result
