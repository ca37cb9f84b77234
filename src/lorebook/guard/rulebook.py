"""The guards in force. Each is compiled and proved once, and kept until its entry changes."""

import json
import os
import sqlite3
import sys
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from lorebook import __version__
from lorebook.entry.prose import one_line, opening
from lorebook.guard.model import Finding, Guard, Match, Unchecked
from lorebook.library.database import Database, transaction
from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

_FORMAT = 5
"""Raise it when guards are compiled or matched differently."""
_SCHEMA = """
CREATE TABLE IF NOT EXISTS guards (entry TEXT PRIMARY KEY, spec TEXT, compiled TEXT);
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, rules TEXT, result BLOB)
"""


class Advice(NamedTuple):
    title: str
    do: str
    why: str


class Rulebook(NamedTuple):
    guards: list[Guard]
    advice: dict[str, Advice]
    unchecked: list[Unchecked]

    @property
    def signature(self) -> str:
        text = json.dumps(self.guards).encode()
        return f"{len(text)}-{zlib.crc32(text)}"

    def finding(self, path: str, match: Match) -> Finding:
        guard = self.guards[match.guard]
        title, do, why = self.advice[guard.entry]
        message = guard.message or title
        if match.suppression == "":
            message += " (the lorebook-ignore comment gives no reason, so it does not count)"
        fix = match.replacement and match.replacement.encode(errors="replace").decode()
        return Finding(guard.entry, path, *match[3:7], guard.severity, message, do, why, match.source, fix)


def open_cache(catalog: Catalog) -> Database:
    return catalog.store(f"guards-{_versions()}", _SCHEMA)


def _versions() -> str:
    """Another ast-grep may parse differently. Its folder's name is far cheaper to read than its metadata."""
    folders = (
        name
        for path in sys.path
        if path.endswith("-packages") and os.path.isdir(path)
        for name in os.listdir(path)
    )
    parser = next((name for name in folders if name.startswith("ast_grep_py-")), "")
    return f"{zlib.crc32(f'{__version__} {_FORMAT} {parser}'.encode()):08x}"


def published(catalog: Catalog, refresh: bool = True) -> Rulebook:
    def read(db: sqlite3.Connection) -> tuple[list[Record], list[tuple[str, str]]]:
        guarded = "key IN (SELECT key FROM links WHERE kind = 'guards')"
        return records.select(db, f"{records.LIVE} AND {guarded}"), records.problems(db)

    found, problems = catalog.published.read(read, refresh)
    rulebook = of(catalog, found)
    # A file that cannot be read may hold guards, and to say nothing of it would count them as passed.
    lost = [(path, cause) for path, cause in problems if cause.startswith("skipped") or "`guards`" in cause]
    rulebook.unchecked.extend(Unchecked(None, catalog.project.display(path), cause) for path, cause in lost)
    return rulebook


def of(catalog: Catalog, found: Sequence[Record]) -> Rulebook:
    rulebook = Rulebook([], {}, [])
    for record, compiled in zip(found, _compiled(catalog, found), strict=True):
        entry = record.entry
        why = one_line(entry.text("why")) or opening(entry.body, 200) or entry.summary
        rulebook.advice[entry.id] = Advice(one_line(entry.title), one_line(entry.text("do")), why)
        for number, (guard, fault) in enumerate(compiled, 1):
            rulebook.guards.extend([Guard(*guard)._replace(aliases=entry.items("aliases"))] if guard else [])
            if fault:
                reason = f"guard {number}: {fault}" if len(compiled) > 1 else fault
                rulebook.unchecked.append(Unchecked(entry.id, catalog.project.display(record.file), reason))
    return rulebook


def _compiled(catalog: Catalog, found: Sequence[Record]) -> list[list[list]]:  # type: ignore[type-arg]
    if not found:
        return []
    specs = {
        r.id: json.dumps([r.entry.fields.get(name) for name in ("guards", "language", "paths")])
        for r in found
    }

    def load(db: sqlite3.Connection) -> dict[str, str]:
        kept = {
            id: compiled for id, spec, compiled in db.execute("SELECT * FROM guards") if specs.get(id) == spec
        }
        if new := {record.id: _compile(record) for record in found if record.id not in kept}:
            with transaction(db, write=True):
                db.executemany(
                    "INSERT OR REPLACE INTO guards VALUES (?, ?, ?)", [(id, specs[id], new[id]) for id in new]
                )
        return kept | new

    compiled = open_cache(catalog).use(load)
    return [json.loads(compiled[record.id]) for record in found]


def _compile(record: Record) -> str:
    from lorebook.guard.compiler import compile_guard

    return json.dumps([compile_guard(spec, record.entry) for spec in record.entry.fields.get("guards", ())])
