"""A published entry's state and label, computed from relations, sources and usage. Neither is stored."""

import sqlite3

from lorebook.code import sources
from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

ACTIVE_USES = 3
CONFIRMATION = 0.1


class Standing:
    """Made once for a call, after the published index has been refreshed."""

    def __init__(self, catalog: Catalog) -> None:
        self.project = catalog.project
        self.uses = catalog.usage.uses()
        catalog.published.read(self._read_links, refresh=False)

    def _read_links(self, db: sqlite3.Connection) -> None:
        self.challenged = records.targets(db, "challenges")
        self.confirmed = records.targets(db, "confirms")
        self.solved = records.targets(db, "solves")

    def confidence(self, record: Record) -> float:
        confirmations = self.confirmed[record.id.lower()]
        return round(min(1.0, record.entry.confidence + CONFIRMATION * confirmations), 3)

    def faults(self, record: Record) -> dict[str, str]:
        """Each cited file or symbol, with why it no longer holds, or nothing if it does."""
        root = self.project.library_named(record.library).root
        cited = [source for source in record.entry.items("sources") if not sources.is_address(source)]
        return {source: sources.fault(root, source) for source in cited}

    def label(self, record: Record) -> str:
        if record.shelf == "raw":
            return "untrusted-source"
        if record.shelf == "profile" or record.library == "personal":
            return "user-declared"
        faults = self.faults(record)
        if record.id.lower() in self.challenged or any(faults.values()):
            return "stale"
        if faults:
            return "verified"
        return "inferred" if record.entry.by_agent else "user-declared"

    def state(self, record: Record, revised: bool) -> str:
        if record.hidden:
            return "superseded"
        if self.label(record) == "stale":
            return "stale"
        if revised:
            return "evolving"
        used = self.uses.get(record.id.lower())
        return "active" if used and used.times >= ACTIVE_USES else "provisional"
