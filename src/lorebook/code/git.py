"""The one place that runs git."""

import os
import subprocess
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

from lorebook.errors import LorebookError

# Git sets these for its hooks, where they would override the folder that is asked about.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX")

if os.name == "nt":  # or a git.exe in the working folder would be run first
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"


class GitError(LorebookError):
    """Git is missing, or refused."""


class Person(NamedTuple):
    name: str
    email: str

    def __str__(self) -> str:
        return f"{self.name} <{self.email}>" if self.email else self.name


def run(root: Path, *args: str, stdin: bytes = b"", seconds: float | None = None) -> bytes:
    if _is_planted(root):
        raise GitError(f"git {args[0]}: {root} is within a bare repository, whose settings are not trusted")
    try:
        done = subprocess.run(
            _command(args), cwd=root, env=_environment(), input=stdin, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git {args[0]}: no answer in {seconds:g} seconds") from None
    except FileNotFoundError:
        raise GitError("git is not installed, or is not on PATH.") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git {args[0]}: {cause.removeprefix('fatal: ')}")
    return done.stdout


def line(root: Path, *args: str) -> str:
    return os.fsdecode(run(root, *args)).strip()


def names(root: Path, command: str, *args: str) -> list[str]:
    """The NUL-separated output of a command that lists paths."""
    return os.fsdecode(run(root, command, "-z", *args)).split("\0")[:-1]


def files(root: Path) -> list[str]:
    """The files that are tracked or could be, relative to `root`. Outside git, all of them."""
    try:
        return sorted(set(names(root, "ls-files", "--cached", "--others", "--exclude-standard")))
    except GitError:
        return sorted(_walk(root))


def _walk(root: Path) -> list[str]:
    found = []
    for folder, subfolders, filenames in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in (".git", ".venv", "node_modules")]
        found += [Path(folder, name).relative_to(root).as_posix() for name in filenames]
    return found


def person(root: Path) -> Person:
    """Who is at the keyboard, as git would sign a commit; else the name of the account."""
    try:
        name, _, rest = run(root, "var", "GIT_AUTHOR_IDENT").decode(errors="replace").partition(" <")
        return Person(name, rest.partition(">")[0])
    except GitError:
        import getpass

        return Person(getpass.getuser(), "")


def lines(root: Path, *args: str) -> Generator[str, None, None]:
    """Output too long to hold, a line at a time. Closing the generator ends git."""
    if _is_planted(root):
        return
    with subprocess.Popen(
        _command(args),
        cwd=root,
        env=_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            yield from (line.decode(errors="replace") for line in process.stdout or ())
        finally:
            process.kill()


def _is_planted(root: Path) -> bool:
    """A clone can hold a folder that git takes for a repository, with settings that name commands to run.

    Git's own `safe.bareRepository` does the same, but only from version 2.38.
    """
    for folder in (root, *root.parents):
        if os.path.lexists(folder / ".git"):
            break
        if os.path.lexists(folder / "HEAD") and any(
            os.path.lexists(folder / n) for n in ("refs", "commondir")
        ):
            return True
    return False


def _command(args: tuple[str, ...]) -> list[str]:
    return ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.quotePath=false", *args]


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    return kept if os.isatty(0) else kept | {"GIT_TERMINAL_PROMPT": "0"}
