"""Notices git changing the worktree, without running git."""

import os
import time
from contextlib import suppress
from pathlib import Path

_PATIENCE_SECONDS = 2.0
_MAX_REREADS = 10


class HeadLog:
    """Git adds a line to it whenever HEAD moves."""

    def __init__(self, git_dir: Path) -> None:
        self.path = git_dir / "logs" / "HEAD"

    def mark(self) -> int:
        """Grows with every move."""
        return self.path.stat().st_size if self.path.is_file() else 0

    def since(self, mark: int) -> list[tuple[str, bool]]:
        """For each move, where HEAD was before it and whether it was a plain commit."""
        lines = self.path.read_bytes()[mark:].splitlines() if self.mark() else []
        return [
            (line[:64].split()[0].decode(), b"\tcommit:" in line or b"\tcommit (amend):" in line)
            for line in lines
        ]


class Watch:
    """Made before reading, since a file that git replaces is for a moment missing, then empty.

    Git changes files only under its index's lock, and then replaces the index.
    """

    def __init__(self, git_dir: Path) -> None:
        self._index = f"{git_dir}/index"
        self._seen, self._rereads = self._version(), 0

    def was_disturbed(self) -> bool:
        """Waits for git to finish. If true, what was read since the last asking should be read again."""
        while self._is_busy():
            time.sleep(0.005)
        seen, self._seen = self._seen, self._version()
        self._rereads += 1
        return seen != self._seen and self._rereads <= _MAX_REREADS

    def _is_busy(self) -> bool:
        if "GIT_INDEX_FILE" in os.environ:  # in one of git's own hooks, git is waiting for this process
            return False
        with suppress(OSError):
            # An older lock was left by a crash, or is held while someone writes a commit message.
            return abs(time.time() - os.stat(f"{self._index}.lock").st_mtime) < _PATIENCE_SECONDS
        return False

    def _version(self) -> tuple[int, int] | None:
        with suppress(OSError):
            status = os.stat(self._index)
            return status.st_ino, status.st_mtime_ns
        return None
