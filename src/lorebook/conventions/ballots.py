"""What each sampled file shows. A file is not read again while it is unchanged."""

import json
import os
import sqlite3
import time
from collections import Counter
from zlib import crc32

import lorebook
from lorebook.conventions import lexing
from lorebook.conventions.checkout import Checkout
from lorebook.conventions.detectors.table import DETECTORS
from lorebook.conventions.model import OTHER, Ballot, Detector, Source
from lorebook.conventions.selection import File
from lorebook.guard import scanner
from lorebook.library import files
from lorebook.library.database import transaction
from lorebook.recall.catalog import Catalog

Ballots = dict[str, Ballot]
"""By the name of the detector."""

_SCHEMA = "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, ballots TEXT)"
_MINIFIED = 300
"""A mean line length that nobody types."""


def collect(catalog: Catalog, checkout: Checkout, sample: list[File]) -> dict[File, Ballots]:
    modules, cache = checkout.modules(), catalog.store("conventions", _SCHEMA)
    stamps, kept = _stamps(checkout, sample, modules), cache.use(_read)
    fresh = {
        file.path: (stamp, _cast(checkout, file, modules.get(file.language, ())))
        for file, stamp in stamps.items()
        if not stamp or kept.get(file.path, ("",))[0] != stamp
    }
    gone = kept.keys() - {file.path for file in stamps}

    def write(db: sqlite3.Connection) -> None:
        rows = [(os.fsencode(path), stamp, json.dumps(cast)) for path, (stamp, cast) in fresh.items()]
        with transaction(db, write=True):
            db.executemany("DELETE FROM files WHERE path = ?", [[os.fsencode(path)] for path in gone])
            db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)

    if fresh or gone:
        cache.use(write)
    known = kept | fresh
    return {file: known[file.path][1] for file in stamps}


def _stamps(checkout: Checkout, sample: list[File], modules: dict[str, tuple[str, ...]]) -> dict[File, str]:
    """Each also covers what else a ballot depends on."""
    now, statuses = time.time_ns(), checkout.statuses([file.path for file in sample])
    context = {
        language: crc32(ascii((lorebook.__version__, language, modules.get(language))).encode())
        for language in {file.language for file in sample}
    }
    stamps = {file: files.stamp(statuses[file.path], now) for file in sample if file.path in statuses}
    return {file: stamp and f"{stamp} {context[file.language]}" for file, stamp in stamps.items()}


def _read(db: sqlite3.Connection) -> dict[str, tuple[str, Ballots]]:
    try:
        return {
            os.fsdecode(path): (stamp, {name: Ballot(*each) for name, each in json.loads(packed).items()})
            for path, stamp, packed in db.execute("SELECT path, stamp, ballots FROM files")
        }
    except (ValueError, TypeError, AttributeError) as error:
        raise sqlite3.DatabaseError("a stored ballot is damaged") from error


def _cast(checkout: Checkout, file: File, modules: tuple[str, ...]) -> Ballots:
    data = checkout.head(file.path)
    is_minified = len(data) > _MINIFIED * (data.count(b"\n") + 1)
    if not data or b"\0" in data or is_minified or scanner.is_generated(data):
        return {}
    source = lexing.read(file.path, file.language, scanner.normalise(data), modules)
    cast = {name: _ballot(detector, source) for name, detector in DETECTORS.items()}
    return {name: ballot for name, ballot in cast.items() if ballot.sightings}


def _ballot(detector: Detector, source: Source) -> Ballot:
    sightings = [(each,) if isinstance(each, str) else each for each in detector.look(source)]
    return Ballot(len(sightings), Counter(value for each in sightings for value in each if value != OTHER))
