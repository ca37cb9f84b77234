"""How a library is doing: its memory tiers, and week by week its use and each rule's violations."""

from collections import Counter
from typing import NamedTuple

from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.recall.memory import TIERS
from lorebook.recall.standing import Standing

WEEKS = 12
_VIOLATIONS = ("caught", "ignored", "flagged")


class Rule(NamedTuple):
    id: str
    title: str
    caught: list[int]
    fixed: list[int]


class Vitals(NamedTuple):
    """Each series ends with the last seven days."""

    tiers: dict[str, int]
    shown: list[int]
    used: list[int]
    rules: list[Rule]


def measure(catalog: Catalog) -> Vitals:
    live = catalog.published.read(lambda db: records.select(db, records.LIVE))
    standing, titles = Standing(catalog), {each.id: each.entry.title for each in live}
    tiers = Counter(standing.memory(each).tier for each in live)
    times: Counter[tuple[str, str, int]] = Counter()
    for id, kind, ago, number in catalog.usage.weekly(WEEKS):
        for subject in (id, ""):
            times[subject, "caught" if kind in _VIOLATIONS else kind, ago] += number

    def series(id: str, kind: str) -> list[int]:
        return [times[id, kind, ago] for ago in reversed(range(WEEKS))]

    broken = sorted({id for id, kind, _ in times if kind in ("caught", "fixed") and id in titles})
    rules = [Rule(id, titles[id], series(id, "caught"), series(id, "fixed")) for id in broken]
    return Vitals(
        {name: tiers[name] for name, _ in TIERS},
        series("", "shown"),
        series("", "used"),
        sorted(rules, key=lambda each: -sum(each.caught)),
    )
