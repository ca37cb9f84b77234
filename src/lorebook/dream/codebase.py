"""The code beside a library, now and in its recent past. Only what once existed can be said to have gone."""

import os
import posixpath
import re
from collections.abc import Iterator, Set
from contextlib import closing, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lorebook.code import git, globs, languages
from lorebook.code.worktree import LIBRARY_FOLDER, inside
from lorebook.errors import BadFile
from lorebook.library import files

COMMITS = 1000
_DIFF_LINES = 300_000
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--relative")
_PROSE = (".md", ".mdc", ".markdown", ".rst", ".txt")


class Past(NamedTuple):
    changed: set[str]
    became: dict[str, str]
    """For a path that was renamed, its next name; for one that was deleted, nothing."""


class Codebase:
    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def files(self) -> list[str]:
        listed = (path for path in git.files(self.root) if not path.startswith(f"{LIBRARY_FOLDER}/"))
        return [path for path in listed if path not in self.past.became or self.exists(path)]

    @cached_property
    def has_code(self) -> bool:
        sources = (path for path in self.files if not path.startswith("."))
        return any(languages.of_path(path) not in ("", "markdown", "json", "yaml") for path in sources)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in [*self.files, *{posixpath.dirname(path) for path in self.files}]:
            found.setdefault(posixpath.basename(path), []).append(path)
        return found

    def ending_in(self, path: str) -> list[str]:
        """People often leave out the start of a path."""
        return [
            each
            for each in self._by_name.get(posixpath.basename(path), ())
            if f"/{each}".endswith(f"/{path}")
        ]

    @cached_property
    def _listing(self) -> str:
        return "\n".join(["", *self.files, ""])

    def holding(self, text: str) -> Iterator[str]:
        """The files whose path has this text in it."""
        listing, end = self._listing, 0
        while 0 < (at := listing.find(text, end + 1)) < len(listing):
            end = listing.index("\n", at)
            yield listing[listing.rindex("\n", 0, at) + 1 : end]

    def exists(self, path: str) -> bool:
        real = inside(self.root, path)
        return real is not None and os.path.exists(real)

    def text(self, path: str) -> str:
        with suppress(BadFile):
            if real := inside(self.root, path):
                return files.read_bytes(real).decode("utf-8-sig", "replace")
        return ""

    def is_ignored(self, path: str) -> bool:
        """Such as what a build makes, which a fresh clone lacks."""
        return globs.matches(self._ignored, path) or globs.matches(self._ignored, f"{path}/")

    @cached_property
    def _ignored(self) -> list[globs.Glob]:
        return globs.translate(
            line for line in self.text(".gitignore").splitlines() if not line.startswith("#")
        )

    @cached_property
    def past(self) -> Past:
        past = Past(set(), {})
        options = ("--name-status", "-M", "--diff-filter=MDR", *_PLAIN_DIFF)
        for command in (("diff", "HEAD", "--"), ("log", f"-{COMMITS}", "--format=", "HEAD", "--")):
            with suppress(git.GitError):  # there may be no commit yet
                words = iter(git.names(self.root, command[0], *options, *command[1:]))
                for status in words:
                    path = next(words)
                    past.changed.add(path)
                    if status[0] != "M":
                        past.became.setdefault(path, next(words) if status[0] == "R" else "")
        return past

    @cached_property
    def _emptied(self) -> set[str]:
        return {folder.as_posix() for path in self.past.became for folder in Path(path).parents}

    @cached_property
    def former_ids(self) -> set[str]:
        return {Path(path).stem for path in self.past.became if path.startswith(f"{LIBRARY_FOLDER}/")}

    def once_had(self, path: str) -> bool:
        return path in self.past.became or path in self._emptied

    def renamed(self, path: str) -> str:
        """Where git shows a file to be now, if it is anywhere."""
        seen = set()
        while path and not self.exists(path) and path not in seen:
            seen.add(path)
            path = self.past.became.get(path, "")
        return path if path and self.exists(path) else ""

    def lost(self, names: Set[str]) -> dict[str, str]:
        """Those of these identifiers that were removed from a file, given with each, and are now in none."""
        if not names or all(
            path.endswith(_PROSE) or path.startswith(LIBRARY_FOLDER) for path in self.past.changed
        ):
            return {}
        removed = {
            word: file
            for file, line in self._removed_lines()
            for word in re.findall(r"\w+", line)
            if word in names
        }
        for path in (each for each in self.files if not each.endswith(_PROSE)):
            if not removed:
                break
            text = self.text(path)
            if len(removed) > 20 or any(word in text for word in removed):
                for word in removed.keys() & re.findall(r"\w+", text):
                    del removed[word]
        return removed

    def _removed_lines(self) -> Iterator[tuple[str, str]]:
        options = ("-p", "-U0", "--diff-filter=MDR", "--no-prefix", *_PLAIN_DIFF)
        tops = {path.partition("/")[0] for path in self.past.changed} - {LIBRARY_FOLDER}
        for command in (("diff",), ("log", f"-{COMMITS}", "--format=")):
            with closing(git.lines(self.root, *command, *options, "HEAD", "--", *tops)) as lines:
                file = ""
                for line in islice(lines, _DIFF_LINES):
                    if line.startswith("--- "):
                        file = line[4:].strip()
                    elif line.startswith("-") and not file.endswith(_PROSE):
                        yield file, line[:2000]
