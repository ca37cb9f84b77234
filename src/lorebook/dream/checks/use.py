"""What use has shown: faded entries, guards that people switch off, rules that are broken anyway."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator

from lorebook.dream.finding import Found, lorebook
from lorebook.dream.inventory import DAY, Inventory
from lorebook.guard import check

RECENT_DAYS = 90
_OFTEN = 3


def decayed(inventory: Inventory) -> Iterator[Found]:
    """Experience that a lesson rests on is evidence, and is kept however seldom it is opened."""
    for record in inventory.live:
        memory = inventory.standing.memory(record)
        if memory.tier == "evictable" and record.file not in inventory.distilled:
            yield Found(
                [record],
                f"Nobody has used it here for {memory.idle_days} days. Retire it, or pin it.",
                [f"Strength {memory.strength}, after {memory.uses} uses"],
                lorebook("retire", record.id, "--reason", "Long unused"),
            )


def weak_guards(inventory: Inventory) -> Iterator[Found]:
    guarded = {each.id: each for each in inventory.live if each.entry.fields.get("guards")}
    if not guarded:
        return
    report = check.run(inventory.catalog, (), staged=False, since=None, fix=False)
    standing, places = Counter(each.entry for each in report.findings), defaultdict(list)
    for each in report.suppressed:
        places[each.entry].append(f"{each.file}:{each.line}")
    for id, found in places.items():
        if id in guarded and len(found) >= _OFTEN and len(found) > standing[id]:
            message = (
                f"{len(found)} of its {len(found) + standing[id]} findings are suppressed. Narrow the guard."
            )
            yield Found([guarded[id]], message, found[:5], lorebook("edit", id))
    for entry, file, reason in report.unchecked:
        if entry in guarded:
            yield Found(
                [guarded[entry]],
                f"Its guard cannot be trusted: {reason}.",
                [file],
                lorebook("edit", entry),
                reason,
            )


def violated_again(inventory: Inventory) -> Iterator[Found]:
    since = time.time() - RECENT_DAYS * DAY
    ignored, caught = (inventory.catalog.usage.counts(kind, since) for kind in ("ignored", "caught"))
    for record in inventory.live if ignored or caught else ():
        shown, unshown = ignored.get(record.id.lower(), 0), caught.get(record.id.lower(), 0)
        evidence = [f"In {RECENT_DAYS} days: broken {shown} times after being shown, {unshown} times unshown"]
        if shown >= 2:
            remedy = (
                "a plainer `do`, or a guard that is an error"
                if "guards" in record.entry.fields
                else "a guard"
            )
            message = f"Agents were shown it, and violated it anyway. It needs {remedy}."
            yield Found([record], message, evidence, lorebook("edit", record.id), "shown")
        elif unshown >= _OFTEN:
            message = "Agents violate it without having been shown it. It needs better `triggers` or `paths`."
            yield Found([record], message, evidence, lorebook("edit", record.id))
