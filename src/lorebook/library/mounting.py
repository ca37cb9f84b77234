"""Mounts, updates and unmounts shared libraries. Only these calls ever reach a remote.

A copy of a remote is never changed. An update makes a new one, which is read only once the list names it.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from lorebook.code import git
from lorebook.code.worktree import LIBRARY_FOLDER
from lorebook.errors import LorebookError
from lorebook.library import config, layout, lifecycle, locking, mounts
from lorebook.library.mounts import Mount
from lorebook.library.project import Project

REMOTE_SECONDS = 300
_COPIES = "mounts"
# Without these, a remote that has stopped answering would be waited for until the time ran out.
_SETTINGS = ("http.lowSpeedLimit=1", "http.lowSpeedTime=30", "core.symlinks=false")
_CREDENTIALS = r"(?<=://)[^/@]*:[^/]*@|(?<=http://)[^/]*@|(?<=https://)[^/]*@"


class Mounted(NamedTuple):
    name: str
    source: str
    everywhere: bool
    updated: str
    entries: int
    problem: str = ""


def listed(project: Project) -> list[Mounted]:
    return [_describe(mount) for mount in project.mounts]


def add(project: Project, source: str, name: str, everywhere: bool) -> Mounted:
    """Mounting a source again updates it."""
    folder = Path(source).expanduser()
    is_remote = "://" in source or (not folder.exists() and ":" in source[2:]) or (folder / "HEAD").is_file()
    if not source or not (is_remote or folder.is_dir()):
        raise LorebookError(f"{source!r} is not a folder or the address of a git remote.")
    if folder.is_dir():
        folder = folder.resolve()
        source = str(folder.parent if folder.name == LIBRARY_FOLDER else folder)
    shown = re.sub(_CREDENTIALS, "", source)
    mount = Mount(_name(shown, name), shown, source, "" if everywhere else project.lasting_key(), "")
    with _changing(project):
        others = _others(project, mount)
        mount = _clone(project, mount, source) if is_remote else mount
        _check(mount)
        _store(project, [*others, mount], mount)
    return _describe(mount)


def update(project: Project, name: str) -> list[Mounted]:
    """A remote that cannot be reached keeps its last copy, and does not stop the others."""
    with _changing(project):
        return [_update(project, mount) for mount in ([_named(project, name)] if name else project.mounts)]


def _update(project: Project, mount: Mount) -> Mounted:
    try:
        if mount.updated:
            mount = _latest(project, mount)
            _store(project, mounts.read(project.home), mount)
    except LorebookError as error:
        return _describe(mount)._replace(problem=f"{error} The last copy stays in use.")
    return _describe(mount)


def remove(project: Project, name: str) -> Mounted:
    with _changing(project):
        mount = _named(project, name)
        mounts.write(project.home, [each for each in mounts.read(project.home) if each != mount])
        return _describe(mount)


@contextmanager
def _changing(project: Project) -> Iterator[None]:
    """Under a lock of its own, so that a slow remote holds up no other write. Unused copies go afterwards."""
    folder = project.home / _COPIES
    with locking.held(folder):
        try:
            yield
        finally:
            used = {Path(each.root).name for each in mounts.read(project.home)}
            for copy in folder.glob("copy-*"):
                if copy.name not in used:
                    _delete(copy)


def _delete(copy: Path) -> None:
    # Windows does not delete a read-only file, and git's objects are that.
    for path in (copy / ".git" / "objects").rglob("*"):
        with suppress(OSError):
            path.chmod(stat.S_IRWXU)
    shutil.rmtree(copy, ignore_errors=True)


def _store(project: Project, known: list[Mount], fresh: Mount) -> None:
    """All projects that mount a source share one copy."""
    root, updated = fresh.root, fresh.updated
    shared = [m._replace(root=root, updated=updated) if m.source == fresh.source else m for m in known]
    mounts.write(project.home, shared)


def _named(project: Project, name: str) -> Mount:
    for mount in project.mounts:
        if mount.name == name:
            return mount
    raise LorebookError(f"Nothing is mounted as {name!r}. `lorebook mount` lists what is.")


def _name(source: str, wanted: str) -> str:
    last = re.split(r"[/\\:]", source.rstrip("/\\").removesuffix(".git").rstrip("/"))[-1]
    name = wanted or layout.slug(last)
    if name in layout.OWN or not layout.is_name(name):
        raise LorebookError(f"{name!r} cannot name a library. Give --name with letters, digits and hyphens.")
    return name


def _others(project: Project, mount: Mount) -> list[Mount]:
    """The mounts that stay beside this one. A source is mounted once, under its latest name."""
    if Path(mount.source) in (project.root, project.personal.folder):
        raise LorebookError(f"{mount.source} is already one of this project's libraries.")
    kept = []
    for other in mounts.read(project.home):
        meets = not mount.project or other.project in ("", mount.project)
        if meets and other.source != mount.source and other.name == mount.name:
            raise LorebookError(f"{other.source} is already mounted as {other.name}. Give another --name.")
        if meets and other.source == mount.source and mount.project and not other.project:
            raise LorebookError(f"{other.source} is already mounted in all your projects, as {other.name}.")
        kept += [] if meets and other.source == mount.source else [other]
    return kept


def _clone(project: Project, mount: Mount, address: str) -> Mount:
    copy = project.home / _COPIES / f"copy-{os.urandom(6).hex()}"
    settings = [word for each in _SETTINGS for word in ("--config", each)]
    _reach(mount, copy.parent, "clone", "--quiet", "--depth=1", *settings, "--", address, copy.name)
    return mount._replace(root=str(copy), updated=lifecycle.now())


def _latest(project: Project, mount: Mount) -> Mount:
    root = Path(mount.root)
    if not (root / ".git").is_dir():
        raise LorebookError(f"The copy of {mount.source} is gone. Mount it again.")
    if _reach(mount, root, "ls-remote", "origin", "HEAD").startswith(
        git.run(root, "rev-parse", "HEAD").strip()
    ):
        return mount._replace(updated=lifecycle.now())
    # Only the copy knows the address with its credentials.
    fresh = _clone(project, mount, git.line(root, "config", "remote.origin.url"))
    _check(fresh)
    return fresh


def _reach(mount: Mount, folder: Path, *args: str) -> bytes:
    try:
        return git.run(folder, *args, seconds=REMOTE_SECONDS)
    except git.GitError as error:
        cause = re.sub(_CREDENTIALS, "", str(error)).rstrip(".")
        raise LorebookError(f"{mount.source} cannot be reached ({cause}).") from None


def _check(mount: Mount) -> None:
    folder = mount.library.folder
    if folder.name != LIBRARY_FOLDER and not any((folder / name).is_dir() for name in layout.PUBLISHED):
        raise LorebookError(
            f"{mount.source} holds no library: it has no {LIBRARY_FOLDER}/, base/ or roles/. "
            "`lorebook import` reads other formats."
        )
    config.load(folder / "config.toml")  # refuses a newer format


def _describe(mount: Mount) -> Mounted:
    try:
        _check(mount)
        problem = ""
    except LorebookError as error:
        problem = str(error) if Path(mount.root).is_dir() else f"{mount.root} is gone."
    entries = sum(len(group.names) for group in mount.library.scan(layout.PUBLISHED))
    return Mounted(mount.name, mount.source, not mount.project, mount.updated, entries, problem)
