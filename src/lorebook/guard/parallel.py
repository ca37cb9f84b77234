"""Checks many files on all cores.

Workers are fresh processes: a fork is unsafe in a server that has threads, and multiprocessing's
other way runs the caller's own script again.
"""

import json
import marshal
import os
import sys

from lorebook.guard.model import Match
from lorebook.guard.scanner import Result, Scanner

BYTES_A_WORKER = 600_000
"""About what one core checks in the time that it takes to start another."""
MAX_WORKERS = 8


def scan(scanner: Scanner, root: str, sizes: dict[str, int]) -> dict[str, Result]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = max(1, min(cores, MAX_WORKERS, len(sizes), sum(sizes.values()) // BYTES_A_WORKER))
    if count == 1:
        return {path: scanner.scan_file(root, path) for path in sizes}
    import subprocess
    from threading import Thread

    # Dealt out by size, so that the shares end together. This process has a head start.
    ordered = sorted(sizes, key=sizes.__getitem__, reverse=True)
    own, *shares = (ordered[at::count] for at in range(count))
    guards, results = json.loads(json.dumps(scanner.guards)), {}

    def delegate(share: list[str]) -> None:
        # -P keeps the repository that is being checked off the import path.
        command = [sys.executable, "-P", "-c", "from lorebook.guard.scanner import work; work()"]
        done = subprocess.run(command, input=marshal.dumps((root, guards, share)), capture_output=True)
        if done.returncode == 0:
            for path, (matches, doubts) in zip(share, marshal.loads(done.stdout), strict=True):
                results[path] = Result(list(map(Match._make, matches)), doubts)

    threads = [Thread(target=delegate, args=[share]) for share in shares]
    for thread in threads:
        thread.start()
    results.update({path: scanner.scan_file(root, path) for path in own})
    for thread in threads:
        thread.join()
    # The share of a worker that failed is done here, where its error can be seen.
    return {path: results.get(path) or scanner.scan_file(root, path) for path in sizes}
