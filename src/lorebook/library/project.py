"""Everything that one call can see: the worktree, its libraries, the settings and the local state."""

import os
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lorebook.code import worktree
from lorebook.errors import BadFile, LorebookError
from lorebook.library import config, files, mounts
from lorebook.library.config import Config
from lorebook.library.layout import Library
from lorebook.library.switching import HeadLog, Watch

if TYPE_CHECKING:
    from lorebook.code.git import Person


def home() -> Path:
    if chosen := os.environ.get("LOREBOOK_HOME"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_data_path("lorebook", appauthor=False).resolve()


class Project:
    def __init__(self, start: Path) -> None:
        self.root, git_dir, common_dir = worktree.find(start)
        self.home = home()
        self.library = Library("project", self.root / worktree.LIBRARY_FOLDER, self.root)
        # State lives in git's own folders, where `git status` never looks and no clone can plant a file.
        elsewhere = self.home / "state" / files.folder_key(self.root)
        self.worktree_state = git_dir / "lorebook" if git_dir else elsewhere
        self.clone_state = common_dir / "lorebook" if common_dir else elsewhere
        self.key = files.folder_key(common_dir.parent if common_dir else self.root)
        """Names this clone, the same from each of its worktrees."""
        with suppress(BadFile):
            self.key = files.read_text(self.clone_state / "key")
        self.personal = Library("personal", self.home / "library", self.home, self.key)
        self.own_settings = self.worktree_state / "config.toml"
        """What the user has chosen for this worktree alone."""
        self.head_log = HeadLog(self.worktree_state.parent)

    def lasting_key(self) -> str:
        """For what is stored under the key. From now on the clone keeps it, even if its folder is moved."""
        if not (self.clone_state / "key").exists():
            with suppress(OSError):  # git's folder may be read-only
                files.write(self.clone_state / "key", self.key)
        return self.key

    @property
    def initialised(self) -> bool:
        return self.library.folder.is_dir()

    def require_library(self) -> None:
        if not self.initialised:
            raise LorebookError(f"There is no library in {self.root}. Run `lorebook init` there.")
        _ = self.config  # a library in a newer format must not be read or written as this one

    @property
    def config(self) -> Config:
        """The settings as they are now: a server outlives edits and branch switches."""
        if self.library.folder.is_symlink():
            raise LorebookError(
                f"{self.library.folder} is a link, and links in a repository are not followed."
            )
        return self._load(self.library.folder / "config.toml", self.home / "config.toml", self.own_settings)

    @property
    def team_config(self) -> Config:
        """Without the user's own settings, for what must come out the same for everyone."""
        return self._load(self.library.folder / "config.toml")

    def _load(self, team: Path, *own: Path) -> Config:
        watch = Watch(self.worktree_state.parent)
        while not (text := config.read(team)) and watch.was_disturbed():
            continue
        return config.parse((team, text), *((path, config.read(path)) for path in own))

    @property
    def libraries(self) -> list[Library]:
        """In the order in which they win a clash of ids."""
        # One that is mounted everywhere is also seen from its own repository.
        by_folder: dict[Path, Library] = {}
        for library in (self.library, self.personal, *(mount.library for mount in self.mounts)):
            by_folder.setdefault(library.folder, library)
        return list(by_folder.values())

    @property
    def mounts(self) -> list[mounts.Mount]:
        return [mount for mount in mounts.read(self.home) if mount.project in ("", self.key)]

    def library_named(self, name: str) -> Library:
        if name == self.library.name:
            return self.library
        libraries = {library.name: library for library in self.libraries}
        if name not in libraries:
            raise LorebookError(f"There is no library {name!r}. The libraries are: {', '.join(libraries)}.")
        return libraries[name]

    @cached_property
    def person(self) -> "Person":
        from lorebook.code import git

        return git.person(self.root)

    def lock(self, library: Library | None = None) -> AbstractContextManager[None]:
        """Held for the whole of a read-decide-write, so that no other process comes between."""
        from lorebook.library import locking

        return locking.held(self.home if library == self.personal else self.worktree_state)

    def read(self, path: Path | str) -> str:
        """A file's text, waited for if git is just replacing it."""
        watch = Watch(self.worktree_state.parent)
        while True:
            with suppress(files.Gone):
                if text := files.read_text(path):
                    return text
            if not watch.was_disturbed():
                return files.read_text(path)

    def relative(self, path: str) -> str:
        """A path from the user or a host, absolute or from the repository's root, as globs are matched."""
        return self.display(
            os.path.realpath(path) if os.path.isabs(path) else os.path.normpath(self.root / path)
        )

    def within(self, path: str) -> str:
        """The same, for a path that must not leave the worktree."""
        real = None if "\0" in path else worktree.inside(self.root, path.replace("\\", "/"))
        if real is None or real == self.root:
            raise LorebookError(f"{path} is not a file within the workspace.")
        return self.display(real)

    def display(self, path: Path | str) -> str:
        """A path as output gives it: relative to the repository where it lies within it."""
        text, prefix = str(path), os.path.join(self.root, "")
        return text.removeprefix(prefix).replace(os.sep, "/") if text.startswith(prefix) else text
