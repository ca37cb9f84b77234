"""Writes and removes the generated files. It touches only text that carries its own mark."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from glob import glob
from pathlib import Path
from typing import NamedTuple

from lorebook.code.worktree import inside
from lorebook.delivery.hosts import HOSTS
from lorebook.entry import frontmatter, generated
from lorebook.errors import BadFile, LorebookError
from lorebook.library import files
from lorebook.recall.catalog import Problem

_MAX_BYTES = 20_000_000


class Synced(NamedTuple):
    written: list[str]
    removed: list[str]
    problems: list[Problem]


class Owned:
    """The files that may be Lorebook's, as they are at one moment."""

    def __init__(self, root: Path) -> None:
        self.root, self._now = root, time.time_ns()
        self._present: dict[str, os.stat_result] = {}
        patterns = {rule.format("*") for host in HOSTS.values() for rule in host.rules}
        patterns |= {f"{host.skills[0]}/*/SKILL.md" for host in HOSTS.values()}
        for pattern in (each for each in patterns if inside(root, each.partition("*")[0])):
            for name in glob(pattern, root_dir=root):
                with suppress(OSError):
                    self._present[name.replace(os.sep, "/")] = os.stat(f"{root}/{name}")

    def stamp(self, name: str) -> str:
        return files.stamp(self._present[name], self._now) if name in self._present else ""

    def apply(self, block: str, wanted: dict[str, str], check: bool, right: Collection[str] = ()) -> Synced:
        """Those that are known to be `right` are not read."""
        result = Synced([], [], [])
        for name in ["AGENTS.md", *sorted({*wanted, *self._besides([*wanted, *right])})]:
            try:
                self._update(name, block if name == "AGENTS.md" else wanted.get(name, ""), check, result)
            except LorebookError as error:
                if name in wanted or name == "AGENTS.md":
                    result.problems.append(Problem(name, str(error)))
        return result

    def _besides(self, names: list[str]) -> list[str]:
        """One host's folder may be a link to another's, so a file can have two names."""
        identity = {name: (each.st_dev, each.st_ino) for name, each in self._present.items()}
        taken = set(map(identity.get, names))
        return [name for name in identity if identity[name] not in taken]

    def _update(self, name: str, text: str, check: bool, result: Synced) -> None:
        path, old = read(self.root, name)
        if name != "AGENTS.md" and old and not generated.is_generated(old):
            raise LorebookError("someone else wrote this file, so it is left as it is")
        new = generated.with_block(old, text) if name == "AGENTS.md" else text
        if frontmatter.unix_lines(old) != frontmatter.unix_lines(new):
            (result.written if new else result.removed).append(name)
            if check:
                return
            if new:
                files.write(path, new)
            else:
                remove(self.root, path)


def read(root: Path, name: str) -> tuple[Path, str]:
    """Where a file that is to be changed really is, and its text if it exists."""
    path = inside(root, name)
    if path is None:
        raise BadFile("it leads outside the repository")
    return path, files.read_text(path, _MAX_BYTES) if path.exists() else ""


def remove(root: Path, path: Path) -> None:
    """With the folders that this leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
