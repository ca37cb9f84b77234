"""Runs calls of the facade in a process of their own.

In a thread, long work would hold the interpreter's lock while pages wait, and its memory would stay.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lorebook.book import Lorebook
from lorebook.errors import LorebookError


def run(book: Lorebook, *calls: Callable[[Lorebook], Any]) -> list[Any]:
    """Each call must be something that can be pickled, such as a `methodcaller`."""
    # With -P, a folder named `lorebook` in the workspace is not imported.
    command = [sys.executable, "-P", "-m", __name__]
    done = subprocess.run(command, input=pickle.dumps((book.root, calls)), capture_output=True)
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise LorebookError(last_line or f"The work was cut short, with status {done.returncode}.")
    results: list[Any] = pickle.loads(done.stdout)
    return results


def _answer(root: Path, calls: tuple[Callable[[Lorebook], Any], ...]) -> None:
    try:
        with Lorebook.open(root) as book:
            pickle.dump([call(book) for call in calls], sys.stdout.buffer)
    except LorebookError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _answer(*pickle.load(sys.stdin.buffer))
