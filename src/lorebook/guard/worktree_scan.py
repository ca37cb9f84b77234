"""Checks files in the work tree. A file is not read again while it and the guards are unchanged."""

import marshal
import os
import sqlite3
import stat
import time
from collections import Counter
from collections.abc import Callable, Sequence

from lorebook.errors import LorebookError
from lorebook.guard import parallel, rulebook
from lorebook.guard.model import Match
from lorebook.guard.rulebook import Rulebook
from lorebook.guard.scanner import Result, Scanner
from lorebook.library import files
from lorebook.library.database import transaction
from lorebook.library.project import Project
from lorebook.recall.catalog import Catalog

_FEW = 50
_MAX_ATTRIBUTES = 100_000_000  # git ignores a larger file
_UNSEEN = "", Result([], [])


def resolve(project: Project, given: Sequence[str]) -> list[str]:
    """Each path relative to the root, which itself is the empty path."""
    found = []
    for path in given:
        relative = (
            "" if os.path.realpath(project.root / path) == str(project.root) else project.relative(path)
        )
        if os.path.isabs(relative):
            raise LorebookError(f"{path} is outside the repository.")
        found.append(relative)
    return found


def select(project: Project, paths: Sequence[str], is_wanted: Callable[[str], object] = bool) -> list[str]:
    """A file that is named is checked even if git ignores it; those in a folder are not."""
    for path in paths:
        if not os.path.lexists(project.root / path):
            raise LorebookError(f"{path} does not exist.")
    named = [path for path in paths if not (project.root / path).is_dir()]
    if paths and len(named) == len(paths):
        return list(dict.fromkeys(named))
    from lorebook.code import git

    # Asking git which files are generated costs more than all else in a warm run, so that comes last.
    listed = [path for path in git.files(project.root) if within(path, paths) and is_wanted(path)]
    return sorted({*named, *without_generated(project, listed)})


def within(path: str, paths: Sequence[str]) -> bool:
    return not paths or any(not each or path == each or path.startswith(f"{each}/") for each in paths)


def without_generated(project: Project, paths: list[str]) -> list[str]:
    from lorebook.code import git

    attributes = project.root / ".gitattributes"
    if (
        attributes.is_symlink()
        or not attributes.is_file()
        or attributes.stat().st_size > _MAX_ATTRIBUTES
        or b"linguist-generated" not in files.read_bytes(attributes, _MAX_ATTRIBUTES)
    ):
        return paths
    asked = os.fsencode("".join(f"{path}\0" for path in paths))
    said = os.fsdecode(
        git.run(project.root, "check-attr", "-z", "--stdin", "linguist-generated", stdin=asked)
    )
    return [
        path
        for path, value in zip(paths, said.split("\0")[2::3], strict=True)
        if value not in ("set", "true")
    ]


def statuses(root: str, paths: Sequence[str]) -> dict[str, os.stat_result]:
    """Regular files only: a link could lead out of the repository."""
    found, folders = {}, {"": True}
    for path in paths:
        folder = os.path.dirname(path)
        if folder not in folders:
            full = os.path.normpath(os.path.join(root, folder))
            folders[folder] = os.path.realpath(full) == full
        try:
            status = os.lstat(os.path.join(root, path))
        except OSError:
            continue  # deleted, but not yet from git's index
        if folders[folder] and stat.S_ISREG(status.st_mode):
            found[path] = status
    return found


def scan(catalog: Catalog, rules: Rulebook, paths: Sequence[str], remember: bool = True) -> dict[str, Result]:
    scanner, root, now = Scanner(rules.guards), str(catalog.project.root), time.time_ns()
    found = statuses(root, [path for path in paths if scanner.applying(path)])
    if not remember or not found:
        return parallel.scan(scanner, root, {path: status.st_size for path, status in found.items()})
    stamps, signature = {path: files.stamp(status, now) for path, status in found.items()}, rules.signature
    cache = rulebook.open_cache(catalog)
    kept = cache.use(lambda db: _read(db, signature, list(found)))
    stale = {
        path: found[path].st_size
        for path in found
        if not stamps[path] or kept.get(path, ("",))[0] != stamps[path]
    }
    fresh = parallel.scan(scanner, root, stale)

    def write(db: sqlite3.Connection) -> None:
        packed = {
            path: marshal.dumps((list(map(tuple, each.matches)), each.doubts)) for path, each in fresh.items()
        }
        with transaction(db, write=True):
            rows = [(os.fsencode(path), stamps[path], signature, packed[path]) for path in fresh]
            db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    if fresh:
        cache.use(write)
        _count_fixes(catalog, rules, [(kept.get(path, _UNSEEN)[1], fresh[path]) for path in fresh])
    return {path: fresh[path] if path in fresh else kept[path][1] for path in found}


def _read(db: sqlite3.Connection, signature: str, paths: list[str]) -> dict[str, tuple[str, Result]]:
    few = list(map(os.fsencode, paths)) if len(paths) <= _FEW else []
    only = f"AND path IN ({','.join('?' * len(few))})" if few else ""
    kept = {}
    for path, stamp, packed in db.execute(
        f"SELECT path, stamp, result FROM files WHERE rules = ? {only}", [signature, *few]
    ):
        try:
            matches, doubts = marshal.loads(packed)
            kept[os.fsdecode(path)] = stamp, Result(list(map(Match._make, matches)), doubts)
        except (ValueError, EOFError, TypeError) as error:
            raise sqlite3.DatabaseError("a stored result is damaged") from error
    return kept


def _count_fixes(catalog: Catalog, rules: Rulebook, changed: list[tuple[Result, Result]]) -> None:
    """A finding that has gone from a file is a use of its rule, and a new one is a violation."""

    def entries(result: Result) -> Counter[str]:
        return Counter(rules.guards[match.guard].entry for match in result.matches)

    for entry in {entry for before, after in changed for entry in entries(before) - entries(after)}:
        catalog.usage.record_fix(entry)
    for entry in {entry for before, after in changed for entry in entries(after) - entries(before)}:
        catalog.usage.record(entry, "flagged")
