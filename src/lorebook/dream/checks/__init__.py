"""The checks, in the order in which their findings are shown."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from lorebook.dream.checks import (
    conflicts,
    drift,
    experience,
    links,
    relations,
    roles,
    tidiness,
    use,
    versions,
)
from lorebook.dream.finding import Found
from lorebook.dream.inventory import Inventory


class Check(NamedTuple):
    heading: str
    run: Callable[[Inventory], Iterable[Found]]
    is_mechanical: bool = False


CHECKS = {
    "unreadable": Check("Files that cannot be read", tidiness.unreadable, True),
    "broken-link": Check("Broken links", links.broken, True),
    "moved-source": Check("Sources that have moved", drift.moved_sources, True),
    "dangling-relation": Check("Relations to nothing", relations.dangling, True),
    "circular-relation": Check("Circular relations", relations.circular, True),
    "missing-description": Check("Missing descriptions", tidiness.undescribed, True),
    "duplicate-id": Check("Ids used twice", tidiness.duplicate_ids, True),
    "out-of-date": Check("Generated files that are out of date", tidiness.out_of_date, True),
    "contradiction": Check("Entries that contradict each other", conflicts.contradictions),
    "near-duplicate": Check("Near-duplicates", conflicts.near_duplicates),
    "stale-source": Check("Sources that have changed or gone", drift.stale_sources),
    "vanished-path": Check("Paths that have vanished", drift.vanished_paths),
    "vanished-symbol": Check("Symbols that have vanished", drift.vanished_symbols),
    "vanished-command": Check("Commands that have vanished", drift.vanished_commands),
    "outdated-version": Check("Outdated versions", versions.outdated),
    "weak-guard": Check("Guards that are mostly suppressed, or cannot run", use.weak_guards),
    "violated-again": Check("Entries that keep being violated", use.violated_again),
    "decayed": Check("Decayed entries", use.decayed),
    "waiting-draft": Check("Drafts left waiting", tidiness.waiting_drafts),
    "experience-cluster": Check("Experience that deserves an insight", experience.clusters),
    "undistilled": Check("Experience never distilled", experience.undistilled),
    "shared-lesson": Check("Lessons that belong in base", roles.shared_lessons),
    "role-split": Check("Roles that could split", roles.to_split),
    "role-merge": Check("Roles that could merge", roles.to_merge),
    "experiment": Check("Worth an experiment", experience.experiments),
}
