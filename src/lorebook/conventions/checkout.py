"""The repository's own files, read as data and never through a link."""

import os
import re
from collections.abc import Sequence

from lorebook.code import git
from lorebook.conventions import selection
from lorebook.conventions.model import SCRIPTS
from lorebook.conventions.selection import File
from lorebook.guard import scanner, worktree_scan
from lorebook.library.project import Project

_MAX_BYTES = 24_000
_MAX_MANIFESTS = 100


class Checkout:
    def __init__(self, project: Project) -> None:
        self.project, self.root = project, str(project.root)
        self.listed = git.files(project.root)
        self.paths = selection.own(self.listed)

    def statuses(self, paths: Sequence[str]) -> dict[str, os.stat_result]:
        return worktree_scan.statuses(self.root, paths)

    def head(self, path: str, most: int = _MAX_BYTES) -> bytes:
        """The opening of a regular file, in whole lines, which shows its style as well as all of it would."""
        try:
            with open(os.path.join(self.root, path), "rb") as file:
                data = file.read(most)
        except OSError:
            return b""
        return data if len(data) < most else data[: data.rfind(b"\n") + 1]

    def text(self, path: str) -> str:
        return scanner.normalise(self.head(path)) if self.statuses([path]) else ""

    def written_by_hand(self, files: list[File]) -> list[File]:
        try:
            kept = set(worktree_scan.without_generated(self.project, [file.path for file in files]))
        except git.GitError:
            return files
        return [file for file in files if file.path in kept]

    def modules(self) -> dict[str, tuple[str, ...]]:
        """What a file cannot show by itself: which imports are local, and what provides `describe`."""
        go = self._declared("go.mod", r'(?m)^module\s+"?([^\s"]+)')
        runners = self._declared("package.json", r'"(jest|vitest|mocha|jasmine)":')
        packages = {os.path.dirname(path) for path in self.paths if path.endswith("/__init__.py")}
        python = {os.path.basename(each) for each in packages if os.path.dirname(each) not in packages}
        python |= {
            path.removeprefix("src/").partition("/")[0].removesuffix(".py")
            for path in self.paths
            if path.endswith(".py")
        }
        scripts = dict.fromkeys(SCRIPTS, runners if len(runners) == 1 else ())
        return {"go": go, "python": tuple(sorted(python)), **scripts}

    def _declared(self, name: str, pattern: str) -> tuple[str, ...]:
        named = (path for path in self.paths if path.endswith(name) and os.path.basename(path) == name)
        manifests = sorted(named, key=len)
        texts = map(self.text, manifests[:_MAX_MANIFESTS])
        return tuple(sorted({found for text in texts for found in re.findall(pattern, text)}))
