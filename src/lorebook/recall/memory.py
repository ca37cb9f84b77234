"""The memory curve: knowledge that goes unused fades, at a rate set by its type."""

import math
from typing import NamedTuple

from lorebook.entry.model import Entry

TIERS = (("hot", 0.7), ("warm", 0.4), ("cold", 0.15), ("evictable", 0.0))
_DAY = 86_400


class Memory(NamedTuple):
    strength: float
    tier: str
    uses: int
    idle_days: int


def memory(entry: Entry, rate: float, uses: int, idle_seconds: float) -> Memory:
    """Uses fade too, or a single one would keep an entry for ever. Rules and pinned entries never fade."""
    days = max(0, int(idle_seconds // _DAY))
    pinned = bool(entry.fields.get("pinned"))
    fresh = 0.5 + 0.5 * entry.importance + 0.5 * math.log1p(uses) + 0.5 * pinned
    strength = fresh if pinned or entry.kind == "rule" else fresh * math.exp(-rate * days)
    return Memory(round(strength, 3), next(name for name, least in TIERS if strength >= least), uses, days)
