"""A published entry's state and label, computed from relations, sources and usage. Neither is stored."""

import sqlite3
import time
from functools import cached_property

from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.recall.memory import Memory, memory
from lorebook.recall.records import Record
from lorebook.recall.usage import Use
from lorebook.recall.verification import Verifier

ACTIVE_USES = 3
CONFIRMATION = 0.1


class Standing:
    """Made once for a call, after the published index has been refreshed."""

    def __init__(self, catalog: Catalog) -> None:
        self.project, self.verifier = catalog.project, Verifier(catalog)
        self._usage, self._decay, self._now = catalog.usage, self.project.config.decay, time.time()
        catalog.published.read(self._read_links, refresh=False)

    def _read_links(self, db: sqlite3.Connection) -> None:
        self.challenged = records.targets(db, "challenges")
        self.confirmed = records.targets(db, "confirms")
        self.solved = records.targets(db, "solves")

    @cached_property
    def _uses(self) -> dict[str, Use]:
        return self._usage.uses()

    def confidence(self, record: Record) -> float:
        confirmations = self.confirmed[record.id.lower()]
        return round(min(1.0, record.entry.confidence + CONFIRMATION * confirmations), 3)

    def label(self, record: Record) -> str:
        if record.shelf == "raw":
            return "untrusted-source"
        if record.shelf in ("profile", "doc") or record.library == "personal":
            return "user-declared"
        verdicts = self.verifier.verdicts(record).values()
        if record.id.lower() in self.challenged or not all(verdict.holds for verdict in verdicts):
            return "stale"
        if verdicts and all(verdict.state != "unknown" for verdict in verdicts):
            return "verified"
        return "inferred" if record.entry.text("origin") in ("agent", "history") else "user-declared"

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
        use = self._uses.get(record.id.lower(), self._uses[""])
        idle = self._now - max(use.last, record.modified)
        return memory(record.entry, self._decay[record.entry.type], use.times, idle)
