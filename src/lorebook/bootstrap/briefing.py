"""The briefing from which an agent writes a repository's first rules: where to look, and for what."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from lorebook.bootstrap import churn, dimensions, studied, survey
from lorebook.bootstrap.churn import Churn, Commit
from lorebook.bootstrap.dimensions import DIMENSIONS, Dimension
from lorebook.bootstrap.studied import Studied
from lorebook.bootstrap.survey import Source
from lorebook.code import sources
from lorebook.conventions.checkout import Checkout
from lorebook.entry.model import Entry
from lorebook.entry.spec import AGENT_FIELDS
from lorebook.errors import LorebookError
from lorebook.guard.worktree_scan import without_generated
from lorebook.recall import records
from lorebook.recall.catalog import Catalog

_CENTRAL, _BUSY, _FIXES = 4, 2, 3
_CANDIDATES = 25
_SEVERAL, _LARGELY = 5, 0.5


class File(NamedTuple):
    path: str
    symbol: str
    users: int
    commits: int


class Topic(NamedTuple):
    name: str
    state: str
    """new, changed (since it was done) or done."""
    question: str
    central: list[File]
    most_changed: list[File]
    fixes: list[Commit]
    covered: list[str]
    """The ids of the published entries on it."""
    drafts: int
    """Only counted: no agent sees a draft."""
    since: str
    """The commit at which it was done."""


class Briefing(NamedTuple):
    dimensions: list[Topic]
    fields: dict[str, str]
    files: int
    files_read: int
    noted: list[str]
    """What this call marked as done."""

    @property
    def text(self) -> str:
        from lorebook.bootstrap import text

        return text.write(self)


class _Entries(NamedTuple):
    published: list[Entry]
    drafts: list[Entry]


def briefing(catalog: Catalog, done: Sequence[str] = (), again: bool = False) -> Briefing:
    project, noted = catalog.project, _checked(done)
    checkout = Checkout(project)
    code = without_generated(project, survey.programs(checkout.paths))
    guides = list(checkout.statuses(list(filter(dimensions.guidance, checkout.listed))))
    if again:
        studied.forget(project)
    progress = studied.progress(checkout, [*code, *guides], noted)
    history = churn.read(project.root)
    changed = set().union(*(each.changed for each in progress.values()))
    read = survey.run(checkout, code, changed, history.commits)
    found = read + [Source(path, {"workflow": dimensions.guidance(path)}, {}, 0) for path in guides]
    entries = _entries(catalog)
    topics = []
    for name, dimension in DIMENSIONS.items():
        ranked = _ranked(name, found, history)
        if name in progress or _applies([each.about[name] for each in ranked]):
            topics.append(_topic(dimension, ranked, history, entries, progress.get(name)))
    return Briefing(topics, _fields(), len(code), len(read), noted)


def _applies(weights: list[float]) -> bool:
    """If one file is largely about it, or several touch on it."""
    return len(weights) >= _SEVERAL or max(weights, default=0) >= _LARGELY


def _topic(
    dimension: Dimension, ranked: list[Source], history: Churn, entries: _Entries, before: Studied | None
) -> Topic:
    name, key_files = dimension.name, {each.path for each in ranked[:_CENTRAL]}
    covered = [entry.id for entry in entries.published if _covers(entry, dimension, key_files)]
    drafts = sum(_covers(entry, dimension, key_files) for entry in entries.drafts)
    if before:
        ranked = [each for each in ranked if each.path in before.changed]
    state = "new" if not before else "changed" if ranked else "done"
    central, busy = _chosen(name, ranked, history)
    fixes = [] if before else _fixes(dimension, [*central, *busy], history)
    since = before.commit if before else ""
    return Topic(name, state, dimension.question, central, busy, fixes, covered, drafts, since)


def _checked(done: Sequence[str]) -> list[str]:
    names = [name for each in done for name in each.lower().replace(",", " ").split()]
    if unknown := [name for name in names if name not in DIMENSIONS]:
        raise LorebookError(f"{unknown[0]!r} is not a dimension. They are: {', '.join(DIMENSIONS)}.")
    return list(dict.fromkeys(names))


def _ranked(name: str, found: list[Source], history: Churn) -> list[Source]:
    def score(source: Source) -> float:
        # With no subject to go by, being used is all that makes a file central.
        reach = 1 + (source.users if name == "architecture" else math.log1p(source.users))
        return source.about[name] * reach * (1 + math.log1p(history.commits[source.path]) / 3)

    return sorted((each for each in found if name in each.about), key=lambda each: (-score(each), each.path))


def _chosen(name: str, ranked: list[Source], history: Churn) -> tuple[list[File], list[File]]:
    """The central files, and the most changed of those that come close."""
    listed = [
        File(each.path, each.symbols.get(name, ""), each.users, history.commits[each.path])
        for each in ranked[:_CANDIDATES]
    ]
    busy = sorted((each for each in listed[_CENTRAL:] if each.commits > 1), key=lambda each: -each.commits)
    return listed[:_CENTRAL], busy[:_BUSY]


def _fixes(dimension: Dimension, chosen: list[File], history: Churn) -> list[Commit]:
    """A busy file is mended for many reasons, so the commit itself must speak of the subject."""
    mended = dict.fromkeys(commit for file in chosen for commit in history.fixes.get(file.path, ()))
    return [each for each in mended if dimensions.is_named(dimension, dimensions.words(each.subject))][
        :_FIXES
    ]


def _entries(catalog: Catalog) -> _Entries:
    published = catalog.published.read(
        lambda db: records.select(db, f"{records.LIVE} AND library != 'personal'")
    )
    drafts = catalog.unpublished.read(
        lambda db: records.select(db, "shelf = 'drafts' AND library = 'project'")
    )
    return _Entries([record.entry for record in published], [record.entry for record in drafts])


def _covers(entry: Entry, dimension: Dimension, key_files: set[str]) -> bool:
    """A tag settles it. Without one, the title or a cited file must point to the dimension."""
    if tagged := {tag.lower() for tag in entry.items("tags")} & DIMENSIONS.keys():
        return dimension.name in tagged
    title = re.sub("(?i)(?:pull|merge|feature) requests?", "", entry.title)  # which are not networking
    named = dimensions.words(" ".join([title, entry.text("category"), *entry.items("tags")]))
    cited = (sources.parse(each).path for each in entry.items("sources"))
    return dimensions.is_named(dimension, named) or not key_files.isdisjoint(cited)


def _fields() -> dict[str, str]:
    return {name: f"({field.agent}) {field.rule}" for name, field in AGENT_FIELDS.items()}
