"""The lock that writers hold. Whoever takes it first clears up after a holder that was killed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from lorebook.errors import LorebookError
from lorebook.library import batch, files

WAIT_SECONDS = 60


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """The lock of the state in `folder`. A thread that holds it may take it again."""
    outer = files.LOCKED.get()
    with ExitStack() as stack:
        stack.callback(files.LOCKED.reset, files.LOCKED.set((*outer, folder)))
        if folder not in outer:
            stack.callback(_acquire(folder).release)
            files.remove_leftover(folder)
            batch.finish_interrupted(folder)
        yield


def _acquire(folder: Path) -> BaseFileLock:
    with files.writing_to(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        lock = FileLock(folder / "write.lock")
        try:
            lock.acquire(timeout=WAIT_SECONDS, poll_interval=0.01)
        except Timeout:
            raise LorebookError("Another Lorebook process is writing to the library. Try again.") from None
    return lock
