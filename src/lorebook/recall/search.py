"""Recall: scope first, then relevance, then the small factors; and for each hit, the gate."""

import sqlite3
from typing import NamedTuple

from lorebook.entry.model import Entry
from lorebook.recall import factors, records, relevance
from lorebook.recall.catalog import Catalog
from lorebook.recall.gate import Gate
from lorebook.recall.records import Link, Record
from lorebook.recall.relevance import Candidate, Ranking
from lorebook.recall.scope import Scope, condition
from lorebook.recall.standing import Standing


class Hit(NamedTuple):
    id: str
    title: str
    path: str
    score: float
    label: str
    confident: bool
    library: str
    neighbours: list[Link]
    factors: dict[str, float]
    """What the score is the sum of."""
    odds: float
    """The gate's log-odds that the entry applies."""
    entry: Entry


class Options(NamedTuple):
    limit: int = 10
    scope: Scope = Scope()
    lexical: bool = False
    seconds: float | None = None
    """Bounds the time spent embedding entries that have no vector yet."""
    refresh: bool = True


class _Found(NamedTuple):
    ranking: Ranking
    records: dict[int, Record]
    goals: factors.Goals


def rank(catalog: Catalog, text: str, options: Options) -> _Found:
    limit, scope, lexical, seconds, refresh = options
    semantic = None if lexical else catalog.semantic()
    model = (semantic, semantic.start_query(relevance.clip(text))) if semantic else None
    if refresh:
        catalog.published.refresh()
    if semantic:
        semantic.catch_up(seconds)

    def search(db: sqlite3.Connection) -> _Found:
        ranking = relevance.rank(db, text, condition(db, catalog.project, scope), limit, model)
        last = min((each.relevance for each in ranking.candidates[:limit]), default=0)
        contenders = [each.key for each in ranking.candidates if each.relevance >= last - factors.REACH]
        goals = [record.entry for record in records.under(db, "profiles/goals/")]
        return _Found(ranking, records.by_keys(db, contenders), factors.goals_of(goals))

    return catalog.published.read(search, refresh=False)


def recall(catalog: Catalog, text: str, options: Options) -> list[Hit]:
    found = rank(catalog, text, options)
    if not found.records:
        return []
    standing, gate = Standing(catalog), Gate(text, found.ranking)
    scored = [
        (_parts(text, each, found, standing), each, found.records[each.key])
        for each in found.ranking.candidates
        if each.key in found.records
    ]
    scored.sort(key=lambda row: (-sum(row[0].values()), row[2].id))
    return [
        _hit(catalog, standing, record, parts, gate.odds(each))
        for parts, each, record in scored[: options.limit]
    ]


def _parts(text: str, candidate: Candidate, found: _Found, standing: Standing) -> dict[str, float]:
    record, asked = found.records[candidate.key], set(found.ranking.query.counts)
    held = {*candidate.match.head, *candidate.match.body}
    main = {
        "trigger": relevance.TRIGGER * bool(candidate.trigger),
        "words": candidate.words,
        "meaning": candidate.meaning,
    }
    return main | factors.factors(text, asked, record.entry, held, standing.memory(record), found.goals)


def _hit(catalog: Catalog, standing: Standing, record: Record, parts: dict[str, float], odds: float) -> Hit:
    return Hit(
        id=record.id,
        title=record.entry.title,
        path=catalog.project.display(record.file),
        score=round(sum(parts.values()), 4),
        label=standing.label(record),
        # A profile is already in the start-of-conversation context.
        confident=odds > 0 and record.shelf != "profile",
        library=record.library,
        neighbours=catalog.published.read(lambda db: records.neighbours(db, record), refresh=False),
        factors={name: round(value, 4) for name, value in parts.items()},
        odds=round(odds, 2),
        entry=record.entry,
    )
