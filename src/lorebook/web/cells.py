"""A cell: one workspace, and what the server keeps for it between requests."""

import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from threading import Lock, Semaphore, Thread
from typing import Any, Generic, NamedTuple, TypeVar

from lorebook.book import Lorebook
from lorebook.review.undoing import Decided

T = TypeVar("T")
PATIENCE = 0.04
"""Seconds that a page waits for slow work before it is sent without it."""
_KEPT = 64


class Slow(NamedTuple, Generic[T]):
    value: T | None
    """The latest result, which may be out of date while the work is pending."""
    pending: bool
    error: str = ""


class _Job(NamedTuple):
    future: Future[Any]
    version: Hashable
    earlier: Any


class Cell:
    def __init__(self, name: str, book: Lorebook) -> None:
        self.name, self.book = name, book
        self.base = "" if name == "default" else f"/in/{name}"
        self.decisions: deque[Decided] = deque(maxlen=_KEPT)
        self.notices: deque[tuple[str, list[Any]]] = deque(maxlen=_KEPT)
        """What to tell the person on the page that a form leads to, each under a random key."""
        self.settled: set[str] = set()
        """The findings that have been acted on since dream last began."""
        self._jobs: dict[Hashable, _Job] = {}
        self._lock, self._turns = Lock(), Semaphore(2)

    def slowly(self, key: Hashable, version: Hashable, seconds: float, work: Callable[[], T]) -> Slow[T]:
        """Work that reads a whole repository. Its result is kept for one version, and for so many seconds."""
        with self._lock:
            job = self._jobs.pop(key, None)
            if not job or (job.future.done() and _has_lapsed(job, version, seconds)):
                job = _Job(Future(), version, job and _result(job).value)
                Thread(target=self._do, args=(work, job.future), daemon=True).start()
            self._jobs[key] = job
            if len(self._jobs) > _KEPT:
                del self._jobs[next(iter(self._jobs))]
        if not wait([job.future], PATIENCE).done:
            return Slow(job.earlier, True)
        return _result(job)._replace(pending=job.version != version)

    def latest(self, key: Hashable) -> Any:
        job = self._jobs.get(key)
        return job and (_result(job).value if job.future.done() else job.earlier)

    def _do(self, work: Callable[[], Any], future: Future[Any]) -> None:
        with self._turns:
            try:
                result = Slow(work(), False)
            except Exception as error:  # it is shown in the place of the result
                result = Slow(None, False, str(error) or repr(error))
            future.set_result((result, time.monotonic()))


def _result(job: _Job) -> Slow[Any]:
    result: Slow[Any] = job.future.result()[0]
    return result


def _has_lapsed(job: _Job, version: Hashable, seconds: float) -> bool:
    return job.version != version or time.monotonic() - job.future.result()[1] > seconds
