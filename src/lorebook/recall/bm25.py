"""Lexical relevance.

FTS5 finds the candidates. They are then scored again here, because its own bm25() cannot weigh a
query's terms and its scale says nothing of how well a query was covered.
"""

import math
import sqlite3
from collections import Counter
from typing import NamedTuple

from lorebook.recall.analyzer import terms

K1, B = 1.2, 0.75
HEAD_WEIGHT = 3
MAX_TERMS = 32
MAX_QUERY_CHARACTERS = 8000
CANDIDATES = 60


class Query(NamedTuple):
    text: str
    weights: dict[str, float]
    """The most telling terms that the library has at all."""
    average_length: float


def prepare(db: sqlite3.Connection, text: str) -> Query:
    text = text[:MAX_QUERY_CHARACTERS]
    count, average = db.execute("SELECT count, length FROM totals").fetchone()
    counts = Counter(terms(text))
    weights = {
        term: math.sqrt(counts[term]) * math.log(1 + (count - found + 0.5) / (found + 0.5))
        for term, found in frequencies(db, list(counts)).items()
    }
    best = sorted(weights, key=lambda term: (-weights[term], term))[:MAX_TERMS]
    return Query(text, {term: weights[term] for term in best}, average or 1)


def frequencies(db: sqlite3.Connection, wanted: list[str]) -> dict[str, int]:
    """How many entries hold each term, for the terms that any holds."""
    marks = ",".join("?" * len(wanted))
    return dict(db.execute(f"SELECT term, doc FROM vocabulary WHERE term IN ({marks})", wanted))


def matching(
    db: sqlite3.Connection, wanted: list[str], where: str, values: list[str], limit: int
) -> list[int]:
    """The keys of the best files that hold any of these terms and meet a condition."""
    if not wanted:
        return []
    rows = db.execute(
        f"SELECT key FROM terms CROSS JOIN files ON key = terms.rowid WHERE terms MATCH ? AND {where}"
        f" ORDER BY bm25(terms, {HEAD_WEIGHT}, 1) LIMIT ?",
        [" OR ".join(f'"{term}"' for term in wanted), *values, limit],
    )
    return [key for (key,) in rows]


def stored_terms(db: sqlite3.Connection, keys: list[int]) -> dict[int, tuple[str, str]]:
    rows = db.execute(f"SELECT rowid, head, body FROM terms WHERE rowid IN ({','.join(map(str, keys))})")
    return {key: (head, body) for key, head, body in rows}


def score(query: Query, head: str, body: str) -> float:
    words = head.split() * HEAD_WEIGHT + body.split()
    counts = Counter(filter(query.weights.__contains__, words))
    norm = K1 * (1 - B + B * len(words) / query.average_length)
    return sum(query.weights[term] * count * (K1 + 1) / (count + norm) for term, count in counts.items())
