"""A published entry's state and label, computed from relations, sources and usage. Neither is stored."""

import sqlite3
import time

from lorebook.code import sources
from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.recall.memory import Memory, memory
from lorebook.recall.records import Record

ACTIVE_USES = 3
CONFIRMATION = 0.1


class Standing:
    """Made once for a call, after the published index has been refreshed."""

    def __init__(self, catalog: Catalog) -> None:
        self.project = catalog.project
        self._usage, self._decay, self._now = catalog.usage, self.project.config.decay, time.time()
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
        if record.shelf in ("profile", "doc") or record.library == "personal":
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
        memory = self.memory(record)
        if memory.tier == "evictable":
            return "decaying"
        return "active" if memory.uses >= ACTIVE_USES else "provisional"

    def memory(self, record: Record) -> Memory:
        """Idleness counts only from when the entry reached this clone, so a new clone has nothing decayed."""
        use = self._usage.of(record.id)
        idle = self._now - max(use.last, use.counting_since, record.modified)
        return memory(record.entry, self._decay[record.entry.type], use.times, idle)
