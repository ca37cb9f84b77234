"""Scores what was recalled for labelled queries."""

import math
from collections.abc import Sequence
from statistics import mean
from typing import NamedTuple

from lorebook.recall.cases import Case

INJECTED = 3
"""How many hits a hook may inject."""


class Miss(NamedTuple):
    query: str
    wanted: list[str]
    got: list[str]
    falsely_injected: list[str]


class Scores(NamedTuple):
    queries: int
    ndcg_at_10: float | None
    recall_at_5: float | None
    confident_when_right: float | None
    """Of the right answers in the top three."""
    false_injections: int
    """Queries for which a hook would inject a forbidden entry, or any where none is relevant."""
    misses: list[Miss]


def score(cases: Sequence[Case], results: Sequence[Sequence[tuple[str, bool]]]) -> Scores:
    """`results` has, for each case, the ids that were recalled and whether each was confident."""
    ndcg, recall, sure, misses = [], [], [], []
    for case, hits in zip(cases, results, strict=True):
        ids = [id for id, _ in hits]
        injected = [id for id, confident in hits[:INJECTED] if confident]
        false = [id for id in injected if id in case.forbidden or not case.relevant]
        if case.relevant:
            ideal = _gain(sorted(case.relevant.values(), reverse=True))
            ndcg.append(_gain([case.relevant.get(id, 0) for id in ids]) / ideal)
            recall.append(len(case.relevant.keys() & ids[:5]) / len(case.relevant))
            sure += [confident for id, confident in hits[:INJECTED] if id in case.relevant]
        if false or (case.relevant and not recall[-1]):
            misses.append(Miss(case.query, list(case.relevant), ids[:INJECTED], false))
    return Scores(
        queries=len(cases),
        ndcg_at_10=_mean(ndcg),
        recall_at_5=_mean(recall),
        confident_when_right=_mean(sure),
        false_injections=sum(bool(miss.falsely_injected) for miss in misses),
        misses=misses,
    )


def _mean(values: Sequence[float]) -> float | None:
    return round(mean(values), 4) if values else None


def _gain(gains: Sequence[float]) -> float:
    return sum(gain / math.log2(rank + 2) for rank, gain in enumerate(gains[:10]))
