"""The type table: each type's family, kind and decay rate; and the kinds of relation."""

from typing import NamedTuple


class EntryType(NamedTuple):
    family: str
    kind: str
    decay: float
    """The share of its strength that an unused entry loses each day."""


_RULE = EntryType("principle", "rule", 0.0)
_PROCEDURE = EntryType("skill", "pattern", 0.014)
_LESSON = EntryType("insight", "pattern", 0.010)
_STRUCTURE = EntryType("insight", "fact", 0.010)
_LASTING = EntryType("insight", "fact", 0.0)

TYPES = {
    "principle": _RULE,
    "code-standard": _RULE,
    "code-style": _RULE,
    "best-practice": _RULE,
    "boundary-constraint": _RULE,
    "correction": _RULE,
    "skill": _PROCEDURE,
    "strategy": _PROCEDURE,
    "code-pattern": _PROCEDURE,
    "solution": _PROCEDURE,
    "insight": _LESSON,
    "architecture": EntryType("insight", "pattern", 0.0),
    "anti-pattern": _LESSON,
    "concept": _LASTING,
    "code-relation": _STRUCTURE,
    "inheritance": _STRUCTURE,
    "call-chain": _STRUCTURE,
    "data-flow": _STRUCTURE,
    "project-profile": _LASTING,
    "experience": EntryType("experience", "fact", 0.030),
    "question": EntryType("question", "fact", 0.0),
}
DEFAULT_TYPE = "insight"
KINDS = ("rule", "pattern", "fact")

FOLDER_OF_FAMILY = {
    "principle": "principles",
    "skill": "skills",
    "insight": "insights",
    "experience": "experience",
    "question": "questions",
}
FAMILY_OF_FOLDER = {folder: family for family, folder in FOLDER_OF_FAMILY.items()}

RELATIONS = (
    "supersedes",
    "enriches",
    "confirms",
    "challenges",
    "distilled_from",
    "inherits",
    "implements",
    "calls",
    "depends_on",
    "data_flow",
    "conflicts",
    "extends",
    "related",
    "alternative",
    "prerequisite",
    "deprecated_by",
    "solves",
    "enforces",
    "references",
)

_DOMAINS = """
administration agriculture care computing construction education engineering finance food healthcare legal
maintenance management media personal production repair sales science security social transport
"""
DOMAINS = tuple(_DOMAINS.split())
"""Offered, not enforced."""

STATES = (
    "pending",
    "staging",
    "provisional",
    "active",
    "evolving",
    "stale",
    "decaying",
    "superseded",
    "deprecated",
    "rejected",
)
