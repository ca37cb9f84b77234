"""Raw material, searched by keyword and freshness, and only on request."""

import sqlite3
from datetime import date

from lorebook.recall import records, relevance
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record
from lorebook.recall.scope import Scope, condition
from lorebook.recall.search import Hit

FRESHNESS = 0.25
HALF_LIFE_DAYS = 30
_NOISE = "SELECT key FROM contents WHERE json_extract(fields, '$.grade') = 'C'"


def recall(catalog: Catalog, text: str, limit: int, scope: Scope) -> list[Hit]:
    def search(db: sqlite3.Connection) -> list[Hit]:
        where = condition(db, catalog.project, scope, f"shelf = 'raw' AND key NOT IN ({_NOISE})")
        words = {each.key: each.words for each in relevance.rank(db, text, where, limit).candidates}
        return [_hit(catalog, record, words[key]) for key, record in records.by_keys(db, words).items()]

    catalog.has_searched_raw = True
    return sorted(catalog.raw.read(search), key=lambda hit: (-hit.score, hit.id))[:limit]


def _hit(catalog: Catalog, record: Record, words: float) -> Hit:
    # The recorded date, not the file's time, which a clone resets.
    age = (date.today() - date.fromisoformat(record.entry.date)).days if record.entry.date else None
    freshness = 0.0 if age is None else words * FRESHNESS * 0.5 ** (max(age, 0) / HALF_LIFE_DAYS)
    return Hit(
        id=record.id,
        title=record.entry.title,
        path=catalog.project.display(record.file),
        score=round(words + freshness, 4),
        label="untrusted-source",
        confident=False,
        library=record.library,
        neighbours=[],
        factors={"words": round(words, 4), "freshness": round(freshness, 4)},
        odds=0,
        entry=record.entry,
    )
