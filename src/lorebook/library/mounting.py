"""Mounts, updates and unmounts shared libraries. Only these calls ever reach a remote."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from lorebook.code import git
from lorebook.code.worktree import LIBRARY_FOLDER
from lorebook.errors import LorebookError
from lorebook.library import config, files, layout, lifecycle, mounts
from lorebook.library.mounts import Mount
from lorebook.library.project import Project

REMOTE_SECONDS = 300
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
    mount = Mount(_name(shown, name), shown, source, "" if everywhere else project.key, "")
    _others(project, mount)
    if is_remote:
        mount = _clone(project, mount, source)
    _check(mount)
    with project.lock(project.personal):
        mounts.write(project.home, [*_others(project, mount), mount])
    return _describe(mount)


def update(project: Project, name: str) -> list[Mounted]:
    """A remote that cannot be reached keeps its last copy, and does not stop the others."""
    results = []
    for mount in [_named(project, name)] if name else project.mounts:
        try:
            results.append(_describe(_pull(project, mount) if mount.updated else mount))
        except LorebookError as error:
            results.append(_describe(mount)._replace(problem=f"{error} The last copy stays in use."))
    return results


def remove(project: Project, name: str) -> Mounted:
    with project.lock(project.personal):
        mount = _named(project, name)
        was, rest = _describe(mount), [each for each in mounts.read(project.home) if each != mount]
        mounts.write(project.home, rest)
        if mount.updated and all(each.root != mount.root for each in rest):
            shutil.rmtree(_copy(project, mount), ignore_errors=True)
    return was


def _named(project: Project, name: str) -> Mount:
    for mount in project.mounts:
        if mount.name == name:
            return mount
    raise LorebookError(f"Nothing is mounted as {name!r}. `lorebook mount` lists what is.")


def _name(source: str, wanted: str) -> str:
    last = re.split(r"[/\\:]", source.rstrip("/\\").removesuffix(".git").rstrip("/"))[-1]
    name = wanted or layout.slug(last)
    if name in ("project", "personal") or not re.fullmatch(r"\w[\w-]{0,59}", name):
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


def _copy(project: Project, mount: Mount) -> Path:
    return project.home / "mounts" / files.digest(mount.source)


def _clone(project: Project, mount: Mount, address: str) -> Mount:
    target = _copy(project, mount)
    mount = mount._replace(root=str(target), updated=lifecycle.now())
    if target.is_dir():
        git.run(target, "remote", "set-url", "--", "origin", address)
        return _pull(project, mount)
    target.parent.mkdir(0o700, parents=True, exist_ok=True)
    # The copy gets its name only once it is whole, so an interrupted one is never read.
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        settings = [word for each in _SETTINGS for word in ("--config", each)]
        _reach(mount, Path(scratch), "clone", "--quiet", "--depth=1", *settings, "--", address, "copy")
        _check(mount._replace(root=f"{scratch}/copy"))
        Path(scratch, "copy").rename(target)
    return mount


def _pull(project: Project, mount: Mount) -> Mount:
    root = Path(mount.root)
    if not (root / ".git").is_dir():
        raise LorebookError(f"The copy of {mount.source} is gone. Mount it again.")
    _reach(mount, root, "fetch", "--quiet", "--depth=1", "origin", "HEAD")
    with project.lock(project.personal):
        git.run(root, "reset", "--quiet", "--hard", "FETCH_HEAD")
        try:
            _check(mount)
        except LorebookError:
            git.run(root, "reset", "--quiet", "--hard", "ORIG_HEAD")
            raise
        now = lifecycle.now()
        known = mounts.read(project.home)
        mounts.write(project.home, [m._replace(updated=now) if m.root == mount.root else m for m in known])
    return mount._replace(updated=now)


def _reach(mount: Mount, folder: Path, *args: str) -> None:
    try:
        git.run(folder, *args, seconds=REMOTE_SECONDS)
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
