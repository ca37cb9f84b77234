"""Lexical relevance.

FTS5 finds the candidates. They are then scored again here, because its own bm25() cannot weigh a
query's terms and its scale says nothing of how well a query was covered.
"""

import json
import math
import sqlite3
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, count
from typing import Any, NamedTuple

from lorebook.recall.analyzer import is_cjk, terms

K1, B = 1.2, 0.75
HEAD_WEIGHT = 3
MAX_TERMS = 40
WINDOW = 32
"""In terms: about two sentences."""
NEARNESS = 0.5
COMMON = 0.2
"""A term in more than this share of a large library costs most of a search and picks out nothing."""


class Query(NamedTuple):
    counts: dict[str, float]
    """How often each term is said, known to the library or not."""
    weights: dict[str, float]
    """The most telling terms that the library has."""
    frequencies: dict[str, int]
    entries: int
    average_length: float

    def idf(self, term: str) -> float:
        found = self.frequencies.get(term, 0)
        return math.log(1 + (self.entries - found + 0.5) / (found + 0.5))


class Match(NamedTuple):
    score: float
    counts: Counter[str]
    head: list[str]
    body: list[str]


def count_terms(text: str) -> dict[str, float]:
    """A path or a long identifier is many terms but was said once, so its terms share a weight."""
    counts: dict[str, float] = {}
    for chunk, times in Counter(text.split()).items():
        found = terms(chunk)
        share = times / math.sqrt(len(found)) if found and not any(map(is_cjk, found)) else times
        for term in found:
            counts[term] = counts.get(term, 0) + share
    return counts


def prepare(db: sqlite3.Connection, text: str) -> Query:
    entries, average = db.execute("SELECT count, length FROM totals").fetchone()
    counts = count_terms(text)
    query = Query(counts, {}, frequencies(db, list(counts)), entries, average or 1)
    weights = {term: math.sqrt(counts[term]) * query.idf(term) for term in query.frequencies}
    best = sorted(weights, key=lambda term: (-weights[term], term))[:MAX_TERMS]
    return query._replace(weights={term: weights[term] for term in best})


def frequencies(db: sqlite3.Connection, wanted: list[str]) -> dict[str, int]:
    """How many entries hold each term, for the terms that any holds."""
    query = "SELECT term, doc FROM json_each(?) CROSS JOIN vocabulary ON term = value"
    return dict(db.execute(query, [json.dumps(wanted)]))


def candidates(
    db: sqlite3.Connection, query: Query, where: str, values: Sequence[Any], limit: int
) -> list[int]:
    rare = [term for term in query.weights if query.frequencies[term] <= max(COMMON * query.entries, limit)]
    keys = matching(db, rare, where, values, limit)
    if len(keys) < limit and len(rare) < len(query.weights):
        return matching(db, list(query.weights), where, values, limit)
    return keys


def matching(
    db: sqlite3.Connection, wanted: list[str], where: str, values: Sequence[Any], limit: int
) -> list[int]:
    """The keys of the best files that hold any of these terms and meet a condition."""
    return ranked(db, " OR ".join(f'"{term}"' for term in wanted), where, values, limit) if wanted else []


def ranked(
    db: sqlite3.Connection, expression: str, where: str, values: Sequence[Any], limit: int
) -> list[int]:
    rows = db.execute(
        f"SELECT key FROM terms CROSS JOIN files ON key = terms.rowid WHERE terms MATCH ? AND {where}"
        f" ORDER BY bm25(terms, {HEAD_WEIGHT}, 1) LIMIT ?",
        [expression, *values, limit],
    )
    return [key for (key,) in rows]


def matches(db: sqlite3.Connection, query: Query, keys: Iterable[int]) -> dict[int, Match]:
    rows = db.execute(f"SELECT rowid, head, body FROM terms WHERE rowid IN ({','.join(map(str, keys))})")
    return {key: _match(query, head.split(), body.split()) for key, head, body in rows}


def _match(query: Query, head: list[str], body: list[str]) -> Match:
    words = head * HEAD_WEIGHT + body
    counts = Counter(filter(query.weights.__contains__, words))
    norm = K1 * (1 - B + B * len(words) / query.average_length)
    score = sum([query.weights[term] * times * (K1 + 1) / (times + norm) for term, times in counts.items()])
    return Match(score, counts, head, body)


def nearness(query: Query, match: Match) -> float:
    """The weight of the query's terms that stand close together, counting the title as near to all."""
    weights, body = query.weights, match.body
    in_head = weights.keys() & match.head
    places = list(compress(count(), map((match.counts.keys() - in_head).__contains__, body)))
    found, best = [body[place] for place in places], 0.0
    for start in {place - place % (WINDOW // 2) for place in places}:
        window = set(found[bisect_left(places, start) : bisect_left(places, start + WINDOW)])
        best = max(best, math.fsum(map(weights.__getitem__, window)))
    return best + math.fsum(map(weights.__getitem__, in_head))


def title_share(query: Query, match: Match) -> float:
    """How much of the title the query says."""
    head = set(match.head)
    return len(query.counts.keys() & head) / len(head) if head else 0.0
