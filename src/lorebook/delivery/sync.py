"""Brings the rule files in line with the library.

It runs after every approval, so a ledger remembers which files were found right for which version of
each entry, and only the rest are made and compared.
"""

import json
import sqlite3
import zlib
from contextlib import nullcontext
from typing import NamedTuple

from lorebook.delivery import hosts, rule_files
from lorebook.delivery.owned import Owned, Synced
from lorebook.delivery.rule_files import RuleFiles
from lorebook.entry import generated
from lorebook.library.database import Database
from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record
from lorebook.recall.scope import Condition

Ledger = dict[str, dict[str, str]]
"""For each version of an entry, its files with their stamps."""

_SCHEMA = "CREATE TABLE IF NOT EXISTS ledger (only INTEGER PRIMARY KEY, setting TEXT, files TEXT)"
_OWN = "library = 'project' AND shelf = 'published' AND hidden IS NOT 'shadowed'"
# As a teammate would see them: what this user's own library supersedes still counts.
_TEAM = Condition(
    f"{_OWN} AND NOT withdrawn AND id NOT IN (SELECT target FROM links JOIN files USING (key)"
    f" WHERE kind = 'supersedes' AND {_OWN} AND target != id)"
)


class _Plan(NamedTuple):
    block: str
    setting: str
    right: Ledger
    to_make: dict[str, Record]


def is_in_use(catalog: Catalog) -> bool:
    project = catalog.project
    return bool(project.team_config.agents or generated.block_in(hosts.read(project.root, "AGENTS.md")))


def run(catalog: Catalog, check: bool) -> Synced:
    project, store = catalog.project, catalog.store("synced-1", _SCHEMA)
    with nullcontext() if check else project.lock():
        settings, owned = project.team_config, Owned(project.root)
        texts = RuleFiles(project.root, tuple(map(hosts.check_host, settings.agents)))
        team, budget = _TEAM.in_roles(settings.roles), int(settings.budgets["start"]) * 2 // 3
        plan = catalog.published.read(lambda db: _plan(db, team, texts, budget, store, owned))
        made = {version: texts.of(record) for version, record in plan.to_make.items()}
        wanted = {name: text for each in (*made.values(), texts.own_skills()) for name, text in each.items()}
        result = owned.apply(
            plan.block, wanted, check, [name for each in plan.right.values() for name in each]
        )
        wrong = {*result.written, *(problem.path for problem in result.problems)}
        ledger = plan.right | {
            version: {name: owned.stamp(name) for name in names}
            for version, names in made.items()
            if wrong.isdisjoint(names)
        }
        row = plan.setting, json.dumps(ledger)
        store.use(lambda db: db.execute("INSERT OR REPLACE INTO ledger VALUES (1, ?, ?)", row))
        return result


def _plan(
    db: sqlite3.Connection, team: Condition, texts: RuleFiles, budget: int, store: Database, owned: Owned
) -> _Plan:
    setting = texts.setting(name for (name,) in db.execute("SELECT target FROM links WHERE kind = 'origin'"))
    row = store.use(
        lambda kept: kept.execute("SELECT files FROM ledger WHERE setting = ?", [setting]).fetchone()
    )
    ledger: Ledger = json.loads(row[0]) if row else {}
    rows = db.execute(f"SELECT key, digest, path FROM files WHERE {team.sql}", team.values)
    versions = {key: f"{digest} {zlib.crc32(path)}" for key, digest, path in rows}
    right = {
        version: ledger[version]
        for version in versions.values()
        if version in ledger
        and all(stamp and stamp == owned.stamp(name) for name, stamp in ledger[version].items())
    }
    to_make = records.by_keys(db, [key for key, version in versions.items() if version not in right])
    block = texts.block(*_for_block(db, team), budget)
    return _Plan(block, setting, right, {versions[key]: record for key, record in to_make.items()})


def _for_block(db: sqlite3.Connection, team: Condition) -> tuple[list[Record], int]:
    """The entries that could be in it, and the number of others for which there could never be room."""
    special = "key IN (SELECT key FROM links WHERE kind IN ('load', 'origin'))"
    rows = db.execute(
        f"SELECT key FROM files WHERE {team.sql} AND NOT {special} AND type NOT IN (?, ?)"
        " ORDER BY importance DESC, id",
        [*team.values, *rule_files.NOT_INDEXED],
    ).fetchall()
    first = records.by_keys(db, [key for (key,) in rows[: rule_files.INDEX_ROWS]])
    candidates = [*records.select(db, f"{team.sql} AND {special}", team.values), *first.values()]
    return candidates, len(rows) - len(first)
