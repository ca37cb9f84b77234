"""How well each entry in scope answers a query, by its words and by its meaning."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from lorebook.recall import analyzer, bm25
from lorebook.recall.scope import Condition

if TYPE_CHECKING:
    from lorebook.recall.semantic import Closeness, Semantic
    from lorebook.vectors.runtime import Array

MAX_QUERY_CHARACTERS = 8000
LEXICAL_CANDIDATES, SEMANTIC_CANDIDATES, FINALISTS = 30, 15, 12
MEANING = 1.7
TITLE = 0.1
TRIGGER = 10.0
"""More than words and meaning together can give, so an entry whose trigger is met comes first."""
MIN_COSINE = 0.2
"""Every entry is some distance from every query. Below this, one that shares no word is not listed."""


class Candidate(NamedTuple):
    key: int
    words: float
    meaning: float
    trigger: str
    match: bm25.Match
    nearness: float
    closeness: Closeness | None

    @property
    def relevance(self) -> float:
        return self.words + self.meaning + (TRIGGER if self.trigger else 0)


class Ranking(NamedTuple):
    query: bm25.Query
    candidates: list[Candidate]
    understood: float
    """The share of the query that the model can read."""
    library_cosine: float
    """The mean cosine of the query with all entries."""


def clip(text: str) -> str:
    """A long log says what went wrong at its start or at its end."""
    half = MAX_QUERY_CHARACTERS // 2
    text = text if len(text) <= 2 * half else f"{text[:half]}\n{text[-half:]}"
    return text.encode(errors="replace").decode()


def rank(
    db: sqlite3.Connection,
    text: str,
    scope: Condition,
    limit: int,
    model: tuple[Semantic, Callable[[], Array]] | None = None,
) -> Ranking:
    """The best candidates, best first. There are more than `limit`, since near ties may yet be reordered."""
    query, triggers = bm25.prepare(db, clip(text)), triggered(db, text, scope)
    keys = {*bm25.candidates(db, query, scope.sql, scope.values, LEXICAL_CANDIDATES + limit), *triggers}
    understood = _understood(text, model[0]) if model and query.counts else 0.0
    closeness: dict[int, Closeness] = {}
    average = 0.0
    if model and understood:
        semantic, vector = model[0], model[1]()
        nearest, average = semantic.nearest(db, vector, SEMANTIC_CANDIDATES + limit, scope.keys(db))
        keys.update(nearest)
        closeness = semantic.closeness(db, vector, list(keys))
    matches = bm25.matches(db, query, keys)
    cosines = _cosines(matches, closeness)
    kept = [key for key in matches if matches[key].score or key in triggers or cosines[key] >= MIN_COSINE]
    meaning = {key: MEANING * understood * cosines[key] for key in kept}
    # Nearness is the costly part and a small one, so only the leaders are measured for it.
    most = max((matches[key].score for key in kept), default=0) or 1
    kept.sort(key=lambda key: (key not in triggers, -matches[key].score / most - meaning[key], key))
    nearness = {key: bm25.nearness(query, matches[key]) for key in kept[: FINALISTS + limit]}
    lexical = {key: matches[key].score + bm25.NEARNESS * near for key, near in nearness.items()}
    most = max(lexical.values(), default=0) or 1
    words = {key: lexical[key] / most + TITLE * bm25.title_share(query, matches[key]) for key in lexical}
    found = [
        Candidate(
            key=key,
            words=words[key],
            meaning=meaning[key],
            trigger=triggers.get(key, ""),
            match=matches[key],
            nearness=nearness[key],
            closeness=closeness.get(key),
        )
        for key in words
    ]
    return Ranking(query, sorted(found, key=lambda each: -each.relevance), understood, average)


def _understood(text: str, semantic: Semantic) -> float:
    """An English model's vector for Chinese text is noise, which would undo a good lexical ranking."""
    if semantic.manifest.multilingual or text.isascii():
        return 1.0
    letters = [character for character in text[:2000] if character.isalpha()]
    latin = sum(character < "\u0250" for character in letters)
    # A Chinese character says as much as several letters.
    share = latin / (latin + 3 * (len(letters) - latin)) if latin else 0.0
    return share if share >= 0.5 else 0.0


def _cosines(matches: dict[int, bm25.Match], closeness: dict[int, Closeness]) -> dict[int, float]:
    """An entry with no vector yet is given the cosine of those that match the words as well as it does."""
    known = {key: (each.whole + each.passage) / 2 for key, each in closeness.items()}
    cosines = dict(known)
    for key in matches.keys() - known.keys():
        peers = sorted(known, key=lambda other: abs(matches[other].score - matches[key].score))[:3]
        cosines[key] = max((known[peer] for peer in peers), default=0.0)
    return cosines


def triggered(db: sqlite3.Connection, text: str, scope: Condition) -> dict[int, str]:
    """The entries with a trigger that the text contains, however it is cased, spaced or punctuated."""
    if not db.execute("SELECT 1 FROM links WHERE kind = 'trigger'").fetchone():
        return {}
    said = analyzer.phrase(text[:100_000] + " " + text[100_000:][-100_000:])
    # Each trigger is filed under one of its words.
    filed = "SELECT key FROM links WHERE kind = 'trigger' AND target IN (SELECT value FROM json_each(?))"
    rows = db.execute(
        "SELECT files.key, value FROM files JOIN contents USING (key), json_each(fields, '$.triggers')"
        f" WHERE files.key IN (SELECT key FROM files WHERE key IN ({filed}) AND {scope.sql})"
        " ORDER BY length(value)",
        [json.dumps(list(set(said.split()))), *scope.values],
    )
    return {key: trigger for key, trigger in rows if _is_met(trigger, said, text)}


def _is_met(trigger: str, said: str, text: str) -> bool:
    phrase = analyzer.phrase(trigger)
    # In `C++` or `.env`, the punctuation is most of the meaning.
    if len(phrase.split()) == 1 and not trigger.isalnum() and trigger.casefold() not in text.casefold():
        return False
    return bool(phrase.strip()) and phrase in said
