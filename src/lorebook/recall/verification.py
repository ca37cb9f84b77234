"""Verifies entries' sources. A verdict is kept while the files that it rests on are unchanged."""

from __future__ import annotations

import json
import os
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lorebook.code import sources
from lorebook.code.sources import Verdict
from lorebook.library import files
from lorebook.library.layout import OWN
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

if TYPE_CHECKING:
    from lorebook.code.evidence import Examiner

_SCHEMA = "CREATE TABLE IF NOT EXISTS verdicts (source TEXT PRIMARY KEY, stamps TEXT, verdict TEXT)"


class Sources:
    """The code that one library's entries cite. The parser is loaded only when it is needed."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def examiner(self) -> Examiner:
        from lorebook.code.evidence import Examiner

        return Examiner(self.root)

    def fault(self, source: str) -> str:
        return self.examiner.fault(source)


class Verifier:
    """Made once for a call."""

    def __init__(self, catalog: Catalog) -> None:
        self._project, self._cache = catalog.project, catalog.store("evidence-1", _SCHEMA)
        self._sources: dict[str, Sources] = {}
        self._seen: dict[str, dict[str, Verdict]] = {}

    def verdicts(self, record: Record) -> dict[str, Verdict]:
        if record.file not in self._seen:
            cited = sources.in_repository(record.entry.items("sources"))
            self._seen[record.file] = {source: self._verdict(record, source) for source in cited}
        return self._seen[record.file]

    def sources(self, record: Record) -> Sources:
        if record.library not in self._sources:
            self._sources[record.library] = Sources(self._project.library_named(record.library).root)
        return self._sources[record.library]

    def _verdict(self, record: Record, source: str) -> Verdict:
        root = self.sources(record).root
        recorded = record.entry.fields.get("evidence", {}).get(source)
        if record.library not in OWN and not recorded:
            # Its history is not here, and it may well speak of other repositories' code.
            return Verdict("unknown")
        key = json.dumps([record.file, source, recorded])
        query = "SELECT stamps, verdict FROM verdicts WHERE source = ?"
        if row := self._cache.use(lambda db: db.execute(query, [key]).fetchone()):
            kept = json.loads(row[0])
            if all(stamp and stamp == _stamp(path) for path, stamp in kept.items()):
                return Verdict(*json.loads(row[1]))
        # Without a recorded fingerprint the baseline is in git, so a commit may change the verdict.
        paths = [
            str(root / sources.parse(source).path),
            *([] if recorded else [record.file, str(self._project.head_log.path)]),
        ]
        stamps = {path: _stamp(path) for path in paths}
        verdict = self.sources(record).examiner.examine(source, recorded, os.path.relpath(record.file, root))
        if verdict.now:
            moved = str(root / sources.parse(verdict.now).path)
            stamps.setdefault(moved, _stamp(moved))
        if verdict.state != "gone":  # it may turn up in any file
            values = key, json.dumps(stamps), json.dumps(verdict)
            self._cache.use(lambda db: db.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", values))
        return verdict


def _stamp(path: str) -> str:
    try:
        return files.stamp(os.stat(path), time.time_ns())
    except (OSError, ValueError):
        return "absent"
