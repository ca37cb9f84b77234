"""`learn`: from an edit that a person made or refused, to corrections."""

import re
from typing import NamedTuple

from lorebook.learn import corrections, lessons, narrowing
from lorebook.learn.corrections import Learned
from lorebook.learn.model import Lesson, NothingLearned
from lorebook.learn.repository import Repository
from lorebook.recall.catalog import Catalog

_MAX_NARROWED = 3
"""For one edit, so that many changes take no longer than a few."""
_FORGOTTEN = "you have forgotten this correction; `lorebook restore` brings it back"


class Outcome(NamedTuple):
    learned: list[Learned]
    reason: str = ""
    """Why nothing was learned."""


def from_edit(catalog: Catalog, path: str, bad: str, good: str, original: str | None, origin: str) -> Outcome:
    repository = Repository(catalog.project)
    try:
        found = lessons.from_edit(path, bad, good, repository.imports)
    except NothingLearned as error:
        return Outcome([], str(error))
    found[:_MAX_NARROWED] = [narrowing.to_places(repository, each, bad) for each in found[:_MAX_NARROWED]]
    found = [
        _with_what_was_lost(narrowing.to_uses(repository, each, [path], len(found)), original)
        for each in found
    ]
    return _outcome([corrections.keep(catalog, lesson, origin) for lesson in found])


def from_words(catalog: Catalog, text: str) -> Outcome:
    return _outcome([corrections.in_words(catalog, text)])


def _outcome(kept: list[Learned | None]) -> Outcome:
    learned = [each for each in kept if each]
    return Outcome(learned, "" if learned else _FORGOTTEN)


def _with_what_was_lost(lesson: Lesson, original: str | None) -> Lesson:
    """The person put back something that the original had and the agent dropped."""
    had, bad, good = (set(re.findall(r"\w+", text)) for text in (original or "", lesson.bad, lesson.good))
    restored = (had & good) - bad - set(re.findall(r"\w+", lesson.sentence))
    return (
        lesson._replace(sentence=f"{lesson.sentence}, and keep the context that the original passed")
        if restored and lesson.guards
        else lesson
    )
