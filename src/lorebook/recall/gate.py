"""Decides whether a hit is sure enough to put before an agent that did not ask.

Ranking only says which entry is best, and one always is. The gate asks how much evidence there is
that it applies. Its weights are fitted by `benchmarks/calibrate.py`.
"""

import math
from functools import cached_property

from lorebook.recall import analyzer, bm25, small_talk
from lorebook.recall.gate_weights import HYBRID, LEXICAL
from lorebook.recall.relevance import Candidate, Ranking, clip

_CROWD = 10
_CERTAIN = 10.0
GAP = 3.0


class Gate:
    def __init__(self, text: str, ranking: Ranking) -> None:
        self.ranking, query = ranking, ranking.query
        meant = set(analyzer.terms(small_talk.without_grammar(clip(text))))
        # One Chinese character says too little to count as evidence.
        self.weights = {
            term: math.sqrt(times) * query.idf(term)
            for term, times in query.counts.items()
            if not analyzer.is_cjk(term) or (len(term) > 1 and term in meant)
        }
        self.mass = sum(self.weights.values()) or 1
        self.norm = math.hypot(*self.weights.values()) or 1
        said = analyzer.terms(small_talk.without_chinese(clip(text)))
        self.subjects = {term for term in said if term in self.weights and _is_subject(term)}
        self.is_question = text.lstrip().lower().startswith(("how ", "where ", "which ", "when "))
        self.is_name = analyzer.is_identifier(text.strip("`'\" \n?()"))

    def odds(self, candidate: Candidate) -> float:
        """The log of the odds that the entry applies; above zero, the hit is confident."""
        if candidate.trigger or self._is_named(candidate):
            return _CERTAIN
        if self.is_terse(candidate):
            return -_CERTAIN
        best = self.ranking.candidates[0]
        if candidate is best or self.is_terse(best):
            return self._weigh(candidate)
        # When the best hit is sure, one that nearly ties with it is as likely to be the answer.
        return max(self._weigh(candidate), self._weigh(best) - GAP * (best.relevance - candidate.relevance))

    def _weigh(self, candidate: Candidate) -> float:
        features = self.features(candidate)
        weights = HYBRID if "passage" in features else LEXICAL
        return sum(weight * features[name] for name, weight in weights.items())

    def _is_named(self, candidate: Candidate) -> bool:
        """A bare identifier is too short to weigh, but it is exact."""
        query = self.ranking.query
        whole = next(iter(query.counts), "")
        return self.is_name and whole in candidate.match.counts and query.frequencies[whole] <= _CROWD

    def is_terse(self, candidate: Candidate) -> bool:
        if self.is_question and len(self.weights) > 1 and self.weights.keys() <= set(candidate.match.head):
            return False  # as in "how do I run the tests", which is small talk word by word
        if len(self.subjects) == 1 and len(self.weights) > 1:
            return self.subjects.isdisjoint(candidate.match.head)
        return len(self.subjects) < 2

    def features(self, candidate: Candidate) -> dict[str, float]:
        return self._of_query | self._of_words(candidate) | self._of_meaning(candidate)

    @cached_property
    def _of_query(self) -> dict[str, float]:
        """How long the query is, and how much at home in this library."""
        query, terms = self.ranking.query, max(len(self.weights), 1)
        unknown = [weight for term, weight in self.weights.items() if term not in query.frequencies]
        return {
            "bias": 1.0,
            "library_size": math.log(query.entries),
            "query_length": math.log1p(len(self.weights)),
            "unknown_terms": len(unknown) / terms,
            "unknown_terms_by_size": len(unknown) / terms * math.log(query.entries),
            "unknown_weight": sum(unknown) / self.mass,
            "rarity": sum(map(query.idf, self.weights)) / terms / query.idf(""),
        }

    def _of_words(self, candidate: Candidate) -> dict[str, float]:
        query, match, others = self.ranking.query, candidate.match, self.ranking.candidates
        found = self.weights.keys() & match.counts.keys()
        subjects = found & self.subjects
        tenth = others[_CROWD - 1].match.score if len(others) >= _CROWD else 0
        return {
            "bm25": math.log(0.1 + match.score / self.norm),
            "lead_over_tenth": (match.score - tenth) / self.norm,
            "nearness": math.log(0.1 + candidate.nearness / self.norm),
            "nearness_share": candidate.nearness / self.mass,
            "weight_found": sum(map(self.weights.__getitem__, found)) / self.mass,
            "subjects_found": math.log1p(len(subjects)),
            "subjects_share": len(subjects) / max(len(self.subjects), 1),
            "subjects_in_title": math.log1p(len(self.subjects.intersection(match.head))),
            "title_share": bm25.title_share(query, match),
            "entry_length": math.log(len(match.body) + 5),
            # No library that the weights were fitted on has shorter entries than this.
            "usual_length": math.log(max(query.average_length, 50)),
        }

    def _of_meaning(self, candidate: Candidate) -> dict[str, float]:
        if not candidate.closeness or self.ranking.understood < 0.8:
            return {}
        crowd = [each.closeness for each in self.ranking.candidates[:_CROWD] if each.closeness]
        crowd = crowd or [candidate.closeness]
        return {
            "passage": candidate.closeness.passage,
            "whole": candidate.closeness.whole,
            "best_passage": max(each.passage for each in crowd),
            "top_passages": sum(each.passage for each in crowd) / len(crowd),
            "top_wholes": sum(each.whole for each in crowd) / len(crowd),
            "library_cosine": self.ranking.library_cosine,
        }


def _is_subject(term: str) -> bool:
    return len(term) > 1 and not term.isdigit() and term not in small_talk.WORDS
