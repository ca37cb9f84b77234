"""Whether cited code is still what it was: the same, moved, changed or gone."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from lorebook.code import changes, git, sources, syntax
from lorebook.code.changes import Change
from lorebook.code.fingerprints import Outline
from lorebook.code.sources import Source, Verdict
from lorebook.code.worktree import inside

MAX_BYTES = 5_000_000
_MAX_CANDIDATES = 60


class Examiner:
    """Holds what it has parsed and what git has said, so it is made anew for each call."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._outlines: dict[tuple[str | None, str], Outline | None] = {}
        self._changes: dict[str, list[Change]] = {}

    def fault(self, cited: str) -> str:
        """Why the source cannot be found, or nothing if it can."""
        source = sources.parse(cited)
        file = inside(self.root, source.path)
        if file is None:
            return "is outside the repository"
        if file == self.root or not os.path.exists(file):
            return "does not exist"
        if not source.symbol and not source.lines:
            return ""
        outline = self._outline(source.path)
        if outline is None:
            return "is a folder, or too large to read"
        if outline.has(source):
            return ""
        return (
            "names lines that the file does not have"
            if source.lines
            else "names a symbol that is not in the file"
        )

    def lines(self, cited: str) -> tuple[int, list[str]]:
        """The cited code as it is now, and the number of its first line."""
        source = sources.parse(cited)
        outline = self._outline(source.path)
        if not outline or "\0" in outline.text:
            return 0, []
        tokens = [token for token in outline.cited(source) or () if token.line] if source.symbol else []
        first, last = (tokens[0].line, tokens[-1].last_line) if tokens else source.lines or (1, None)
        lines = outline.text.rstrip("\n").split("\n")
        if tokens:  # they leave out a block's closing brackets
            indent = lines[first - 1].removesuffix(lines[first - 1].lstrip())
            closers = takewhile(lambda line: line.startswith(indent) and line.strip(), lines[last:])
            last = tokens[-1].last_line + len([*takewhile(lambda line: not line.strip("}); \t"), closers)])
        return first, lines[first - 1 : last]

    def fingerprint(self, cited: str, commit: str | None = None) -> str | None:
        source = sources.parse(cited)
        outline = self._outline(source.path, commit)
        return outline.fingerprint(source) if outline else None

    def examine(self, cited: str, recorded: str | None, entry_file: str) -> Verdict:
        """`recorded` is the fingerprint from approval. Without one, git says what the code was."""
        source = sources.parse(cited)
        if inside(self.root, source.path) is None:
            return Verdict("gone", "is outside the repository")
        if recorded and (verdict := self._in_place(source, recorded)):
            return verdict
        commit = changes.introduced(self.root, entry_file, recorded or cited)
        if commit and not recorded and not self.fault(cited) and changes.is_shallow_edge(self.root, commit):
            return Verdict("unknown", "cannot be verified, because this clone lacks the history")
        if not commit and not recorded and not self._is_newer(source.path, entry_file):
            return self.compare(cited, None, "HEAD")  # written against the work tree as it is
        return self.compare(cited, recorded or self.fingerprint(cited, commit or "HEAD"), commit or "HEAD")

    def compare(self, cited: str, before: str | None, commit: str) -> Verdict:
        """Against the fingerprint `before`, which the code had at about `commit`."""
        source, fault = sources.parse(cited), self.fault(cited)
        if before is None:
            return Verdict("gone", fault) if fault else Verdict("same")
        if verdict := self._in_place(source, before):
            return verdict
        # A symbol that is still in its file has changed, whatever copies there are elsewhere.
        if fault or source.lines:
            for path in self._candidates(source, commit):
                if verdict := self._moved_to(path, source, before, commit):
                    return verdict
        renamed = next((new for old, new in self._since(commit) if old == source.path and new), source.path)
        there = source._replace(path=renamed)
        if not self.fault(str(there)) or (source.lines and self._outline(renamed)):
            return Verdict(
                "changed", "has changed since the entry was confirmed", str(there) * (there != source)
            )
        return Verdict("gone", fault)

    def _in_place(self, source: Source, fingerprint: str) -> Verdict | None:
        outline = self._outline(source.path)
        found = outline.locate(source, fingerprint) if outline else None
        return None if not found else Verdict("same") if found == source else _moved(found)

    def _moved_to(self, path: str, source: Source, fingerprint: str, commit: str) -> Verdict | None:
        there, outline = source._replace(path=path), self._outline(path)
        found = outline.locate(there, fingerprint) if outline else None
        # A twin that was there all along is not where the code went.
        earlier = self._outline(path, commit) if found and self._outline(source.path, commit) else None
        return _moved(found) if found and not (earlier and earlier.locate(there, fingerprint)) else None

    def _candidates(self, source: Source, commit: str) -> Iterator[str]:
        """The files that the code may have gone to, likeliest first."""
        changed = self._since(commit)
        if not self._outline(source.path, commit):  # as in a shallow clone, where history cannot say
            changed = [Change(None, path) for path in git.files(self.root)]
        name, suffix = os.path.basename(source.path), os.path.splitext(source.path)[1]
        likely = sorted(
            (old != source.path, os.path.basename(new) != name, old is not None, new)
            for old, new in changed
            if new and new != source.path and (old == source.path or new.endswith(suffix))
        )
        word = source.symbol.replace("::", ".").rpartition(".")[2].encode(errors="replace")
        holding = (path for *_, path in likely if word in (self._bytes(path) or b""))
        return (path for path, _ in zip(holding, range(_MAX_CANDIDATES), strict=False))

    def _since(self, commit: str) -> list[Change]:
        if commit not in self._changes:
            self._changes[commit] = []
            with suppress(git.GitError):
                self._changes[commit] = changes.since(self.root, commit)
        return self._changes[commit]

    def _is_newer(self, path: str, entry_file: str) -> bool:
        try:
            return os.stat(self.root / path).st_mtime_ns > os.stat(self.root / entry_file).st_mtime_ns
        except OSError:
            return True

    def _outline(self, path: str, commit: str | None = None) -> Outline | None:
        if (commit, path) not in self._outlines:
            data = self._bytes(path) if commit is None else self._stored(path, commit)
            self._outlines[commit, path] = None if data is None else Outline(path, syntax.decode(data))
        return self._outlines[commit, path]

    def _bytes(self, path: str) -> bytes | None:
        file = inside(self.root, path)
        with suppress(OSError):
            if file and file.is_file() and file.stat().st_size <= MAX_BYTES:
                return file.read_bytes()
        return None

    def _stored(self, path: str, commit: str) -> bytes | None:
        with suppress(git.GitError):
            return changes.contents(self.root, commit, [path]).get(path)
        return None


def _moved(found: Source) -> Verdict:
    return Verdict("moved", f"has moved to {found}", str(found))
