"""The seven small factors that settle near ties.

At full strength such factors swamp relevance. Here each lies between 0 and 1 and the weights add up
to REACH, so no entry can pass one whose relevance is higher by more than that.
"""

from typing import NamedTuple

from lorebook.entry.model import Entry
from lorebook.recall import analyzer
from lorebook.recall.memory import Memory

WEIGHTS = {
    "overlap": 0.002,
    "phrase": 0.004,
    "topic": 0.003,
    "type": 0.002,
    "failure": 0.002,
    "memory": 0.004,
    "goal": 0.003,
}
REACH = sum(WEIGHTS.values())

_TYPE_VALUES = {"anti-pattern": 1.0, "strategy": 0.3, "concept": 0.1}
_FULL_STRENGTH = 1.5
_MAX_PHRASE = 200


class Goals(NamedTuple):
    """What the active goals are about."""

    domains: set[str]
    keywords: list[set[str]]


def is_active_goal(entry: Entry) -> bool:
    return entry.text("status").lower() in ("", "active")


def goals_of(entries: list[Entry]) -> Goals:
    active = [entry for entry in entries if is_active_goal(entry)]
    domains = {
        name.lower() for entry in active for name in (entry.text("domain"), *entry.items("domains")) if name
    }
    words = [word for entry in active for word in entry.items("keywords") + entry.items("tags")]
    return Goals(domains, [found for word in words if (found := set(analyzer.terms(word)))])


def factors(
    query: str, asked: set[str], entry: Entry, held: set[str], memory: Memory, goals: Goals
) -> dict[str, float]:
    """What each factor adds to the score. `asked` and `held` are the query's terms and the entry's."""
    topics = (entry.text("domain"), entry.text("category"), *entry.items("tags"))
    values = {
        "overlap": len(asked & held) / max(len(asked), 1),
        "phrase": _phrase(query, entry) if asked <= held else 0.0,
        "topic": any(terms and terms <= asked for terms in map(set, map(analyzer.terms, topics))),
        "type": _TYPE_VALUES.get(entry.type, 0.0),
        "failure": entry.text("outcome") == "failure",
        "memory": min(memory.strength / _FULL_STRENGTH, 1.0),
        "goal": _goal(entry, held, goals),
    }
    return {name: WEIGHTS[name] * value for name, value in values.items()}


def _goal(entry: Entry, held: set[str], goals: Goals) -> float:
    in_domain = entry.text("domain").lower() in goals.domains
    return (2 * in_domain + any(terms <= held for terms in goals.keywords)) / 3


def _phrase(query: str, entry: Entry) -> float:
    phrase = analyzer.phrase(query[:_MAX_PHRASE])
    if phrase in analyzer.phrase(entry.title):
        return 1.0
    return 0.5 if phrase in analyzer.phrase(entry.prose[:20_000]) else 0.0
