"""Turns the replacements in git's history into draft rules, each with its commits and a backtest."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any, NamedTuple

from lorebook.entry import document, secrets
from lorebook.guard import callees
from lorebook.learn import history, lessons, narrowing, renames
from lorebook.learn.history import Replacement
from lorebook.learn.model import Lesson, NothingLearned
from lorebook.learn.repository import Repository, Usage, form
from lorebook.library import layout, lifecycle
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import having

MOST = 10
_TRIED = 60
_SAMPLES = 6
_ALIKE = 3
_READING = 0.6
"""The share of the time that goes to reading history. The rest is for trying what was found."""


class Mined(NamedTuple):
    id: str
    sentence: str
    sites: int
    commits: list[str]
    flagged: int
    followed: int


def run(catalog: Catalog, seconds: float) -> list[Mined]:
    project, deadline = catalog.project, time.monotonic() + seconds
    try:
        found = history.replacements(project.root, seconds * _READING)
    except FileNotFoundError:  # there is no git
        return []
    best, mined = list(islice(_standing(Repository(project), found, deadline), MOST)), []
    if not best:
        return []
    with project.lock():
        known = {record.entry.text("fingerprint") for record in catalog.all(having("fingerprint"))}
        ids = project.library.ids()
        for replacement, lesson, usage in best:
            key = f"history: {replacement.language} {replacement.old}"
            if key not in known:
                id = layout.free_id(layout.slug(lesson.sentence), ids)
                lifecycle.write_draft(project.library, id, _text(replacement, lesson, key))
                ids.add(id)
                commits = [*dict.fromkeys(site.commit for site in replacement.sites)]
                mined.append(Mined(id, lesson.sentence, len(replacement.sites), commits, *usage))
    return mined


def _standing(
    repository: Repository, found: list[Replacement], deadline: float
) -> Iterator[tuple[Replacement, Lesson, Usage]]:
    """For each old call, the likeliest replacement that today's code bears out."""
    taken: dict[str, set[str]] = {}
    for each in takewhile(lambda _: time.monotonic() < deadline, found[:_TRIED]):
        # One change of qualifier, made for many names, must not crowd out the rest.
        kind = set(callees.parts(each.old)) ^ set(callees.parts(each.new))
        if each.old in taken or [*taken.values()].count(kind) == _ALIKE:
            continue
        lesson = _lesson(each) if renames.could_recur(repository.root, each) else None
        if lesson and (tried := _tried(repository, each, lesson)):
            taken[each.old] = kind
            yield each, *tried


def _tried(repository: Repository, replacement: Replacement, lesson: Lesson) -> tuple[Lesson, Usage] | None:
    """The new form must still be in use, and the old one all but gone."""
    language, made = replacement.language, len(replacement.sites)
    homes = repository.defining(replacement.new, language)
    if len(homes) > 2:  # a name that many files define is no one thing
        return None
    changed = sorted({site.path for site in replacement.sites}.intersection(repository.paths))
    lesson = narrowing.to_uses(repository, lesson, changed, among=3)
    guard = lesson.guards[0]
    any_old = form(language, f"{guard['pattern'].partition('(')[0]}($$$A)") | {"paths": guard.get("paths")}
    flagged, followed, left = repository.sites([guard, form(language, lesson.preferred), any_old])
    # Two calls of a library that both stay in use are more often a choice than a migration.
    most_left = min(made, max(len(followed), made) // (5 if homes else 10))
    if len(followed) < 3 or len(left) > most_left:
        return None
    lesson = narrowing.without_folders(lesson, flagged, [*changed, *followed])
    return lesson, Usage(repository.counts(lesson.guards[:1])[0] if flagged else 0, len(followed))


def _lesson(replacement: Replacement) -> Lesson | None:
    """The generalisation that most sites lead to, if it is a plain swap that needs nothing of its place."""
    found: list[Lesson] = []
    for site in replacement.sites[:: max(1, len(replacement.sites) // _SAMPLES)]:
        with suppress(NothingLearned):
            taught = lessons.from_edit(site.path, site.before, site.after)
            found += [each for each in taught if each.guards and _is_about(each, replacement)]
    votes = Counter(lesson.sentence for lesson in found)
    best = max(
        found,
        key=lambda lesson: (votes[lesson.sentence], "fix" in lesson.guards[0], -len(lesson.bad)),
        default=None,
    )
    if not best or "fix" not in best.guards[0] or re.search("[\"']", best.guards[0]["pattern"]):
        return None
    # A migration that the team made throughout is not held to the arguments of one of its sites.
    guards = [{key: each[key] for key in each if key != "arguments"} for each in best.guards]
    return best._replace(guards=guards, stands_alone=all(each.stands_alone for each in found))


def _is_about(lesson: Lesson, replacement: Replacement) -> bool:
    pattern = lesson.guards[0].get("pattern", "").removeprefix("new ")
    if lesson.language == "ruby" and pattern == replacement.old:  # a call needs no brackets there
        return True
    return bool(re.fullmatch(rf"(?s){re.escape(replacement.old)}!?\(.*\)", pattern))


def _text(replacement: Replacement, lesson: Lesson, key: str) -> str:
    commits = {site.commit: site.subject for site in replacement.sites}
    files = len({site.path for site in replacement.sites})
    listed = "".join(f"- {commit}: {subject[:100]}\n" for commit, subject in list(commits.items())[:5])
    extent = f"{len(replacement.sites)} places in {files} files"
    body = f"The team made this change at {extent}, and has not undone it.\n\n{listed}"
    fields: dict[str, Any] = {
        "type": "code-standard",
        "language": lesson.language,
        "do": f"Call {replacement.new}",
        "dont": f"Call {replacement.old}",
    }
    fields |= {"guards": lesson.guards, "origin": "history", "fingerprint": key}
    return document.render(*secrets.redact_all([lesson.sentence[:200], body, fields]))
