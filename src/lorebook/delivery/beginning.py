"""`init`: the library, its first drafts, and the hosts."""

from collections.abc import Sequence
from typing import NamedTuple

from lorebook.delivery import hosts, install, sync
from lorebook.delivery.owned import Synced
from lorebook.formats import importer
from lorebook.formats.importer import Imported, Skipped
from lorebook.learn import mining
from lorebook.learn.mining import Mined
from lorebook.library import setup
from lorebook.recall.catalog import Catalog, Problem

HISTORY_SECONDS = 8


class Started(NamedTuple):
    imported: list[Imported]
    skipped: list[Skipped]
    agents: list[str]
    changed: list[str]
    problems: list[Problem]
    learned: list[Mined]


def start(catalog: Catalog, agents: Sequence[str] | None, progress: importer.Progress) -> Started:
    project = catalog.project
    chosen = install.detect(project) if agents is None else list(map(hosts.check_host, agents))
    with project.lock():
        setup.create(project.library)
    project.require_library()
    report = importer.run(
        catalog, [path for path in importer.discover(project.root) if path.exists()], progress
    )
    with project.lock():
        wired = install.install(project, chosen)
        synced = sync.run(catalog, False) if chosen else Synced([], [], [])
    return Started(
        *report,
        wired.agents,
        wired.changed + synced.written,
        wired.problems + synced.problems,
        mining.run(catalog, HISTORY_SECONDS),
    )
