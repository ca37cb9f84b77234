"""Turns the replacements in git's history into draft rules, each with its commits and a backtest."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lorebook.code import changes, git, languages, syntax
from lorebook.entry import document, secrets
from lorebook.learn import history, lessons
from lorebook.learn.history import Replacement, Site
from lorebook.learn.lessons import Lesson
from lorebook.learn.names import Names
from lorebook.learn.trees import Node
from lorebook.learn.trials import Repository
from lorebook.library import layout, lifecycle
from lorebook.recall.catalog import Catalog

MOST = 10
_TRIED = 60
_SAMPLES = 8


class Mined(NamedTuple):
    id: str
    sentence: str
    sites: int
    commits: list[str]
    flagged: int
    followed: int


def run(catalog: Catalog, seconds: float) -> list[Mined]:
    project = catalog.project
    try:
        found = history.replacements(project.root, seconds)
    except FileNotFoundError:  # there is no git
        return []
    if not found:
        return []
    repository, mined = Repository(project), []
    with project.lock():
        known, ids = {record.entry.text("fingerprint") for record in catalog.all()}, project.library.ids()
        for replacement, lesson, usage in _best(repository, found):
            key = f"history: {replacement.language} {replacement.old}"
            if key not in known:
                id = layout.free_id(layout.slug(lesson.sentence), ids)
                lifecycle.write_draft(project.library, id, _text(replacement, lesson, key))
                ids.add(id)
                commits = [*dict.fromkeys(site.commit for site in replacement.sites)]
                mined.append(Mined(id, lesson.sentence, len(replacement.sites), commits, *usage))
    return mined


def _best(
    repository: Repository, found: list[Replacement]
) -> list[tuple[Replacement, Lesson, tuple[int, int]]]:
    chosen: dict[str, tuple[Replacement, Lesson, tuple[int, int]]] = {}
    for each in found[:_TRIED]:
        if (
            len(chosen) == MOST
            or each.old in chosen
            or not _could_be_written_again(repository, each)
            or not (lesson := _lesson(each))
        ):
            continue
        calls = [{"language": each.language, "pattern": f"{name}($$$A)"} for name in (each.old, each.new)]
        flagged, followed, left = repository.counts([lesson.guards[0], calls[1], calls[0]])
        # The new form must still be in use, and the old one all but gone.
        if followed >= 2 and left * 5 <= max(followed, len(each.sites)) and left <= len(each.sites):
            chosen[each.old] = each, lesson, (flagged, followed)
    return list(chosen.values())


def _could_be_written_again(repository: Repository, replacement: Replacement) -> bool:
    """A name of the project's own that was merely renamed needs no rule: the old one no longer compiles."""
    *qualifier, name = re.split(r"\.|::", replacement.old)
    if (
        qualifier
        and qualifier[0][0].islower()
        and not _is_imported(repository, qualifier[0], replacement.sites[0])
    ):
        return False  # a method of some variable
    if replacement.new == name or replacement.new.endswith(f".{replacement.old}"):
        return False  # only imported in another way
    return not replacement.is_rename or _is_defined(repository, history.owner(replacement.old))


def _is_imported(repository: Repository, name: str, site: Site) -> bool:
    text = changes.contents(Path(repository.root), f"{site.commit}^", [site.path]).get(site.path, b"")
    language = languages.of_path(site.path)
    return bool(Names(Node(syntax.parse(syntax.decode(text), language), language)).import_of(name))


def _is_defined(repository: Repository, name: str) -> bool:
    lines = git.lines(Path(repository.root), "grep", "-hIwF", "-e", name)
    return any(name in found for line in lines for found in history.DEFINITION.findall(line[:400]))


def _lesson(replacement: Replacement) -> Lesson | None:
    """The generalisation that most of the sites lead to."""
    found: list[Lesson] = []
    for site in replacement.sites[:: max(1, len(replacement.sites) // _SAMPLES)]:
        with suppress(lessons.NothingLearned):
            taught = lessons.from_edit(site.path, site.before, site.after)
            found += [
                each
                for each in taught
                if each.guards and each.guards[0].get("pattern", "").startswith(f"{replacement.old}(")
            ]
    votes = Counter(lesson.sentence for lesson in found)
    return max(
        found,
        key=lambda lesson: (votes[lesson.sentence], "fix" in lesson.guards[0], -len(lesson.bad)),
        default=None,
    )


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
