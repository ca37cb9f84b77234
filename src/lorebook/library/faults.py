"""The log of hooks that failed. They cannot tell anyone at the time, so `status` does."""

import time

from lorebook.library.project import Project

_MAX_BYTES = 100_000
_RECENT_SECONDS = 7 * 86_400


def log(project: Project, message: str) -> None:
    if project.initialised:
        path = project.worktree_state / "hook-faults.log"
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        is_full = path.exists() and path.stat().st_size > _MAX_BYTES
        with path.open("w" if is_full else "a", encoding="utf-8", errors="replace") as file:
            file.write(f"{_stamp(time.time())} {' '.join(message.split())[:500]}\n")


def recent(project: Project) -> list[str]:
    """The last week's, each once, with when it last happened."""
    path = project.worktree_state / "hook-faults.log"
    lines = path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
    latest = {line.partition(" ")[2]: line for line in lines if line >= _stamp(time.time() - _RECENT_SECONDS)}
    return sorted(latest.values())[-5:]


def _stamp(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
