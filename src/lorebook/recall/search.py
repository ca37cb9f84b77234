"""Recall: the published entries that best answer a query."""

import sqlite3
from typing import NamedTuple

from lorebook.entry.model import Entry
from lorebook.recall import bm25, records
from lorebook.recall.catalog import Catalog
from lorebook.recall.standing import Standing


class Hit(NamedTuple):
    id: str
    title: str
    path: str
    score: float
    label: str
    confident: bool
    library: str
    entry: Entry


def recall(catalog: Catalog, text: str, limit: int) -> list[Hit]:
    def rank(db: sqlite3.Connection) -> list[tuple[records.Record, float, bool]]:
        query = bm25.prepare(db, text)
        keys = bm25.matching(db, list(query.weights), records.LIVE, [], max(limit, bm25.CANDIDATES))
        scores = {key: bm25.score(query, *found) for key, found in bm25.stored_terms(db, keys).items()}
        best = sorted(scores, key=lambda key: -scores[key])[:limit]
        found = records.by_keys(db, best)
        return [(found[key], scores[key], scores[key] > sum(query.weights.values())) for key in best]

    ranked = catalog.published.read(rank)
    standing, display = Standing(catalog), catalog.project.display
    return [
        Hit(
            r.id, r.entry.title, display(r.file), round(score, 4), standing.label(r), sure, r.library, r.entry
        )
        for r, score, sure in ranked
    ]
