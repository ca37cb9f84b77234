"""Learns from what a person does to an agent's edits, as the hooks see it.

An edit is the person's only if it is made between the agent's stop and the next prompt, on lines
that the agent wrote, with no checkout or other agent in between. A formatter changes no syntax.
"""

import os
import re
import sqlite3
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lorebook.code import languages
from lorebook.guard.model import METAVARIABLE
from lorebook.guard.scanner import normalise
from lorebook.library.database import Database
from lorebook.recall.catalog import Catalog

if TYPE_CHECKING:
    from lorebook.learn.model import Lesson

_SCHEMA = """
CREATE TABLE IF NOT EXISTS edits (
    path TEXT PRIMARY KEY, conversation TEXT, state TEXT, before BLOB, after BLOB, moves INTEGER, time REAL
);
CREATE TABLE IF NOT EXISTS seen (key TEXT, occasion TEXT, place TEXT, PRIMARY KEY (key, occasion, place))
"""
MAX_BYTES = 300_000
RECURRENCES = 3
_PLAIN = 60
_ALIKE = 0.75
_KEPT_SECONDS = 7 * 86_400


class Watcher:
    def __init__(self, catalog: Catalog, conversation: str) -> None:
        self.catalog, self.project, self.conversation = catalog, catalog.project, conversation
        self._store: Database = catalog.store("watching-1", _SCHEMA)

    def proposed(self, path: str, before: str, after: str) -> None:
        """If no word comes that it was made, the person refused it."""
        if not languages.of_path(path):  # it teaches nothing, and may be a file of secrets
            return
        earlier = self._rows("path = ? AND state = 'made' AND conversation = ?", path, self.conversation)
        if max(len(before), len(after)) <= MAX_BYTES:
            first = earlier[0][2] if earlier else before
            self._put(f"proposed {path}", "proposed", before, after)
            self._put(path, "made", first, before)

    def made(self, path: str) -> None:
        self._run("DELETE FROM edits WHERE path = ?", f"proposed {path}")
        self._run("UPDATE edits SET after = ? WHERE path = ?", _packed(self._text(path)), path)

    def stopped(self) -> None:
        """Until now, any change may have been the agent's, through the shell."""
        for path, *_ in self._rows("state = 'made' AND conversation = ?", self.conversation):
            values = _packed(self._text(path)), self.project.head_log.mark(), path
            self._run("UPDATE edits SET state = 'left', after = ?, moves = ? WHERE path = ?", *values)

    def prompted(self) -> None:
        rows = self._rows("state = 'left' OR (state = 'proposed' AND conversation = ?)", self.conversation)
        for path, state, before, after, moves in rows:
            now = self._text(path.removeprefix("proposed "))
            if state == "proposed" and now == before:
                observe(self.catalog, path.removeprefix("proposed "), after, before, None, "rejected")
            elif (
                state == "left"
                and now
                and now != after
                and all(is_commit for _, is_commit in self.project.head_log.since(moves))
            ):
                observe(self.catalog, path, after, now, before, "modified")
            if state == "proposed" or now != after:
                self._run("DELETE FROM edits WHERE path = ?", path)
        if rows:
            self._run("DELETE FROM edits WHERE time < ?", time.time() - _KEPT_SECONDS)

    def _text(self, path: str) -> str:
        file = self.project.root / path
        return (
            normalise(file.read_bytes())
            if os.path.isfile(file) and not file.is_symlink() and file.stat().st_size <= MAX_BYTES
            else ""
        )

    def _put(self, path: str, state: str, before: str, after: str) -> None:
        values = path, self.conversation, state, _packed(before), _packed(after), time.time()
        self._run("INSERT OR REPLACE INTO edits VALUES (?, ?, ?, ?, ?, 0, ?)", *values)

    def _rows(self, where: str, *values: object) -> list[tuple[str, str, str, str, int]]:
        query = f"SELECT path, state, before, after, moves FROM edits WHERE {where}"
        rows = self._store.use(lambda db: db.execute(query, values).fetchall())
        return [
            (path, state, normalise(before), normalise(after), moves)
            for path, state, before, after, moves in rows
        ]

    def _run(self, query: str, *values: object) -> None:
        self._store.use(lambda db: db.execute(query, values))


def _packed(text: str) -> bytes:
    return text.encode(errors="replace")


def observe(
    catalog: Catalog, path: str, bad: str, good: str, original: str | None, origin: str, occasion: str = ""
) -> list[str]:
    """Most edits are one-off. One is kept only if it recurs or the repository clearly backs it."""
    from lorebook.learn import corrections, lessons, narrowing
    from lorebook.learn.model import NothingLearned
    from lorebook.learn.repository import Repository

    repository = Repository(catalog.project)
    try:
        found = lessons.from_edit(path, bad, good, repository.imports)
    except NothingLearned:
        return []
    lines, before = bad.split("\n"), set((original or "").split("\n"))
    made = []
    for lesson in (
        each
        for each in found
        if _is_plain(each)
        and (each.bad not in (original or "") or lines[min(each.line, len(lines)) - 1] not in before)
    ):
        guard = lesson.guards[0]
        # Its key is too coarse: unrelated edits to calls of one function would add up.
        change = f"{lesson.language}: {guard['pattern']} > {lesson.preferred}".replace(lesson.constant, "")
        times = _count(catalog, change, occasion or str(time.time()), [path, lesson.bad])
        if _is_respelling(lesson) and (times < RECURRENCES or not repository.counts([guard])[0]):
            continue  # a typo, unless it recurs and the old spelling is a name that the code really uses
        # A refusal may be of the whole edit and not of this form, so the repository's word is not enough.
        can_be_backed = origin != "rejected" and _swaps_a_call(lesson) and len(found) <= 2
        if times >= RECURRENCES - (len(found) == 1 and _swaps_a_call(lesson)) or (
            can_be_backed and repository.usage(guard, lesson.preferred).backs_it
        ):
            kept = corrections.keep(catalog, narrowing.to_uses(repository, lesson, [path]), origin)
            made += [kept.id] if kept and kept.outcome == "new" else []
    return made


def _is_plain(lesson: "Lesson") -> bool:
    """A long pattern, or one that cannot be fixed, is more likely a rework of that one place."""
    guard = lesson.guards[0] if lesson.guards else {}
    pattern = guard.get("pattern", "")
    is_about_something = re.search(r"[A-Za-z]{2}|[=!]=", METAVARIABLE.sub("", pattern))
    is_short = len(pattern) <= _PLAIN and "{" not in pattern
    return "fix" in guard and is_short and bool(is_about_something) and not lesson.has_sample


def _is_respelling(lesson: "Lesson") -> bool:
    """One name gives way to another that differs by a slip of the fingers."""
    from difflib import SequenceMatcher

    old, new = (re.findall(r"\w+|\S", each) for each in (lesson.guards[0]["pattern"], lesson.preferred))
    pairs = [(a.lower(), b.lower()) for a, b in zip(old, new, strict=False) if a != b]
    if len(old) != len(new) or len(pairs) != 1:
        return False
    return sorted(pairs[0][0]) == sorted(pairs[0][1]) or SequenceMatcher(None, *pairs[0]).ratio() >= _ALIKE


def _swaps_a_call(lesson: "Lesson") -> bool:
    """The arguments stay and the callee changes, or an option is added: the mark of a convention."""
    pattern = lesson.guards[0].get("pattern", "")
    return all(
        re.fullmatch(r"[\w.$:]+\(\$\$\$[A-Z](?:, \w+=.*)?\)", each) for each in (pattern, lesson.preferred)
    )


def _count(catalog: Catalog, key: str, occasion: str, place: Sequence[str]) -> int:
    """On how many occasions, in as many places, this change has been seen."""
    from lorebook.library.files import digest

    def count(db: sqlite3.Connection) -> int:
        db.execute(
            "INSERT OR IGNORE INTO seen VALUES (?, ?, ?)",
            [digest(key), occasion, digest(_packed(str(place)))],
        )
        query = "SELECT min(count(DISTINCT occasion), count(DISTINCT place)) FROM seen WHERE key = ?"
        return int(db.execute(query, [digest(key)]).fetchone()[0])

    return catalog.store("watching-1", _SCHEMA).use(count)
