"""Decides whether a hit is sure enough to put before an agent that did not ask.

Ranking only says which entry is best, and one always is. The gate asks how much evidence there is
that it applies. Its weights are fitted by `benchmarks/calibrate.py`.
"""

import math

from lorebook.recall import analyzer, bm25, small_talk
from lorebook.recall.gate_weights import HYBRID, LEXICAL
from lorebook.recall.relevance import Candidate, Ranking, clip

_CROWD = 10


class Gate:
    def __init__(self, text: str, ranking: Ranking) -> None:
        self.ranking, query = ranking, ranking.query
        # One Chinese character says too little to count as evidence.
        self.weights = {
            term: math.sqrt(times) * query.idf(term)
            for term, times in query.counts.items()
            if len(term) > 1 or not analyzer.is_cjk(term)
        }
        self.mass = sum(self.weights.values()) or 1
        self.norm = math.hypot(*self.weights.values()) or 1
        said = analyzer.terms(small_talk.without_chinese(clip(text)))
        self.subjects = {term for term in said if term in self.weights and _is_subject(term)}
        self.is_name = analyzer.is_identifier(text.strip("`'\" \n?()"))
        self.chinese = sum(map(analyzer.is_cjk, self.weights)) / max(len(self.weights), 1)

    def odds(self, candidate: Candidate) -> float:
        """The log of the odds that the entry applies; above zero, the hit is confident."""
        if candidate.trigger or self._is_named(candidate):
            return 10.0
        if self.is_terse(candidate):
            return -10.0
        features = self.features(candidate)
        weights = HYBRID if "passage" in features else LEXICAL
        return sum(weight * features[name] for name, weight in weights.items())

    def _is_named(self, candidate: Candidate) -> bool:
        """A bare identifier is too short to weigh, but it is exact."""
        query = self.ranking.query
        whole = next(iter(query.counts), "")
        return self.is_name and whole in candidate.match.counts and query.frequencies[whole] <= _CROWD

    def is_terse(self, candidate: Candidate) -> bool:
        if len(self.subjects) == 1 and len(self.weights) > 1:
            return self.subjects.isdisjoint(candidate.match.head)
        return len(self.subjects) < 2

    def features(self, candidate: Candidate) -> dict[str, float]:
        query, match, others = self.ranking.query, candidate.match, self.ranking.candidates
        found = self.weights.keys() & match.counts.keys()
        subjects = found & self.subjects
        crowd = others[min(_CROWD, len(others)) - 1]
        unknown = sum(term not in query.frequencies for term in self.weights) / max(len(self.weights), 1)
        features = {
            "bias": 1.0,
            "size": math.log(query.entries),
            "length": math.log1p(len(self.weights)),
            "score": math.log(0.1 + match.score / self.norm),
            "near": math.log(0.1 + candidate.nearness / self.norm),
            "covered": sum(map(self.weights.__getitem__, found)) / self.mass,
            "subjects": math.log1p(len(subjects)),
            "subject_share": len(subjects) / max(len(self.subjects), 1),
            "rarest": max(map(query.idf, subjects), default=0) / query.idf(""),
            "title": bm25.title_share(query, match),
            "in_title": math.log1p(len(self.subjects.intersection(match.head))),
            "unknown": unknown,
            "unknown_size": unknown * math.log(query.entries),
            "behind": min(others[0].relevance - candidate.relevance, 1),
            "ahead": (match.score - crowd.match.score * (len(others) >= _CROWD)) / self.norm,
            "chinese": self.chinese,
        }
        if candidate.closeness and self.ranking.understood > 0.8:
            features |= {"passage": candidate.closeness.passage, "whole": candidate.closeness.whole}
        return features


def _is_subject(term: str) -> bool:
    return len(term) > 1 and not term.isdigit() and term not in small_talk.WORDS
