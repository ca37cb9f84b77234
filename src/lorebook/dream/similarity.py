"""How alike entries are: in all their words, in their headlines and, if they have vectors, in meaning."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorebook.dream import neighbours
from lorebook.library.config import DEFAULT_MODEL
from lorebook.recall.analyzer import is_cjk, terms
from lorebook.recall.catalog import Catalog
from lorebook.recall.records import Record

LOOSE = 0.1
NOTE_TERMS = 50
"""Up to this many, an entry is a note: a few sentences that make one point."""


class Pair(NamedTuple):
    first: Record
    second: Record
    words: float
    headline: float
    meaning: float
    covered: float
    """The share of the shorter one's words that the other has."""
    shorter: int
    """Its number of distinct terms."""

    @property
    def has_note(self) -> bool:
        return 0 < self.shorter <= NOTE_TERMS

    @property
    def evidence(self) -> str:
        figures = {"words": self.words, "title and description": self.headline, "meaning": self.meaning}
        shares = ", ".join(f"{name} {min(value, 1):.0%}" for name, value in figures.items() if value > 0)
        held = f"; {self.covered:.0%} of the shorter is in the longer" * self.has_note
        return f"@{self.first.id} and @{self.second.id} are alike in {shares}{held}"


def of_entries(catalog: Catalog, found: Sequence[Record]) -> list[Pair]:
    def by_words(db: sqlite3.Connection) -> list[neighbours.Near]:
        return list(neighbours.nearest(_indexed(db, found), probes=32, keep=4, least=LOOSE))

    words = {each[:2]: each for each in catalog.published.read(by_words, False)}
    headlines = (words_of(f"{each.entry.title} {each.entry.text('description')}") for each in found)
    alike = {each[:2]: each.cosine for each in neighbours.nearest(headlines, 10, 2, 0.3)}
    places = sorted(words.keys() | alike.keys())
    meanings = _meanings(catalog, found, places)
    pairs = []
    for at in places:
        first, second, cosine, covered, shorter = words.get(at) or (*at, 0, 0, 0)
        figures = cosine, alike.get(at, 0), meanings.get(at, 0), covered
        pairs.append(Pair(found[first], found[second], *figures, shorter))
    return pairs


def words_of(text: str) -> list[str]:
    return terms(text) if text.isascii() else _telling(terms(text))


def _telling(found: list[str]) -> list[str]:
    """Any two Chinese texts share many single characters."""
    return [term for term in found if len(term) > 1 or not is_cjk(term)]


def _indexed(db: sqlite3.Connection, found: Sequence[Record]) -> Iterator[list[str]]:
    for record in found:
        row = db.execute("SELECT head || ' ' || head || ' ' || body FROM terms WHERE rowid = ?", [record.key])
        (text,) = row.fetchone() or [""]
        yield text.split() if text.isascii() else _telling(text.split())


def _meanings(
    catalog: Catalog, found: Sequence[Record], places: list[tuple[int, int]]
) -> dict[tuple[int, int], float]:
    """From the vectors that recall has already made. Nothing is embedded here."""
    manifest = catalog.manifest()
    if not manifest or not places:
        return {}
    from lorebook.vectors import cache

    # To a model that knows only English, all other text looks the same.
    readable = (each for each in found if catalog.project.config.model != DEFAULT_MODEL or _is_latin(each))
    vectors = cache.VectorCache(manifest)
    packed = vectors.wholes([each.content for each in readable])
    vectors.close()
    known = [at for at in places if found[at[0]].content in packed and found[at[1]].content in packed]
    cosines = cache.between(
        [(packed[found[one].content], packed[found[other].content]) for one, other in known]
    )
    return {
        at: (value - manifest.floor) / (1 - manifest.floor) for at, value in zip(known, cosines, strict=True)
    }


def _is_latin(record: Record) -> bool:
    sample = record.entry.title + record.entry.prose[:500]
    return len(sample.encode("ascii", "ignore")) > 0.9 * len(sample)


def groups(pairs: Sequence[Pair]) -> list[list[Record]]:
    """The entries that these pairs join, directly or through others."""
    group_of: dict[str, list[Record]] = {}
    for pair in pairs:
        small, large = sorted((group_of.setdefault(each.file, [each]) for each in pair[:2]), key=len)
        if small is not large:
            large += small
            group_of.update({each.file: large for each in small})
    distinct = {id(group): group for group in group_of.values()}
    return [sorted(group, key=lambda each: each.id) for group in distinct.values()]
