"""Brings the rule files in line with the library. It touches only text that carries its own mark."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorebook.code.worktree import inside
from lorebook.delivery import hosts
from lorebook.delivery.hosts import HOSTS
from lorebook.delivery.rule_files import RuleFiles
from lorebook.entry import frontmatter, generated
from lorebook.errors import LorebookError
from lorebook.library import files
from lorebook.recall import records
from lorebook.recall.catalog import Catalog, Problem
from lorebook.recall.records import Record

_MAX_BYTES = 20_000_000


class Synced(NamedTuple):
    written: list[str]
    removed: list[str]
    problems: list[Problem]


def is_in_use(catalog: Catalog) -> bool:
    project = catalog.project
    return bool(project.team_config.agents or generated.block_in(hosts.read(project.root, "AGENTS.md")))


def run(catalog: Catalog, check: bool) -> Synced:
    project = catalog.project
    with project.lock():
        settings = project.team_config
        agents = tuple(map(hosts.check_host, settings.agents))
        found = catalog.published.read(lambda db: _team_entries(db, settings.roles))
        wanted = RuleFiles(project.root, found, agents, int(settings.budgets["start"]) * 2 // 3)
        return apply(project.root, wanted.block(), wanted.files(), check)


def _team_entries(db: sqlite3.Connection, roles: tuple[str, ...]) -> list[Record]:
    """As a teammate would see them: what this user's own library supersedes still counts."""
    own = "library = 'project' AND shelf = 'published' AND hidden IS NOT 'shadowed'"
    replaced = records.targets(db, "supersedes", f"{own} AND target != id")
    found = [
        each for each in records.select(db, f"{own} AND NOT withdrawn") if each.id.lower() not in replaced
    ]
    return [
        each for each in found if not roles or not each.role or each.role.lower() in map(str.lower, roles)
    ]


def apply(root: Path, block: str, wanted: dict[str, str], check: bool) -> Synced:
    result = Synced([], [], [])
    # One host's folder may be a link to another's.
    real = {(root / name).resolve() for name in wanted}
    others = (name for name in _possibly_ours(root) if (root / name).resolve() not in real)
    names = dict.fromkeys(["AGENTS.md", *sorted({*wanted, *others})])
    for name in names:
        try:
            path = inside(root, name)
            if path is None:
                raise LorebookError("it leads outside the repository")
            old = files.read_text(path, _MAX_BYTES) if path.exists() else ""
            new = generated.with_block(old, block) if name == "AGENTS.md" else _owned(old, wanted.get(name))
        except LorebookError as error:
            result.problems.extend(
                [Problem(name, str(error))] if name in wanted or name == "AGENTS.md" else []
            )
            continue
        if frontmatter.unix_lines(old) != frontmatter.unix_lines(new):
            (result.written if new else result.removed).append(name)
            if not check:
                files.write(path, new) if new else remove(root, path)
    return result


def _owned(old: str, wanted: str | None) -> str:
    if old and not generated.is_generated(old):
        raise LorebookError("someone else wrote this file, so it is left as it is")
    return wanted or ""


def _possibly_ours(root: Path) -> list[str]:
    patterns = {rule.format("*") for host in HOSTS.values() for rule in host.rules}
    patterns |= {f"{host.skills[0]}/*/SKILL.md" for host in HOSTS.values()}
    within = (pattern for pattern in patterns if inside(root, pattern.partition("*")[0]))
    return [path.relative_to(root).as_posix() for pattern in within for path in root.glob(pattern)]


def remove(root: Path, path: Path) -> None:
    """With the folders that this leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
