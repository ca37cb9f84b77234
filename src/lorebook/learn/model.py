"""The stages of learning: a candidate pattern for one change, and the lesson that is made of the best."""

from typing import Any, NamedTuple

from lorebook.errors import LorebookError
from lorebook.guard.patterns import Rule
from lorebook.learn.trees import Node

NAMED_CONSTANT = r"(?:\w+\.)?[A-Z]\w+"


class Candidate(NamedTuple):
    old: Node
    new: Node
    pattern: str
    fix: str
    is_safe: bool
    """Whether the fix needs nothing that is particular to the place where it was made."""
    anchors: tuple[str, ...]
    """The words that make it this rule and no other."""
    conditions: tuple[Rule, ...]
    constraints: Rule
    wider: Rule | None
    """A rule for its shape alone, where the pattern fixes more than the change needed."""
    constant: str
    """The named constant that is compared with, for which another example may have another."""
    has_sample: bool
    """Whether the pattern spells out a text or a variable of the code that it was made from."""
    initialised: tuple[str, ...]
    """The holes that stand for a name together with its first value."""
    needs: tuple[str, ...]
    """The names that the fix brings in, which a file may not have in scope."""
    following: str
    """The pattern of a second statement, which the change took into the first."""
    context: str = ""
    """In words, for the sentence."""


class NothingLearned(LorebookError):
    """The edit teaches nothing, and the message says why."""


class Lesson(NamedTuple):
    sentence: str
    key: str
    """The same for another example of the same rule."""
    language: str
    bad: str
    good: str
    line: int
    guards: list[dict[str, Any]]
    preferred: str = ""
    """A pattern for the form that was wanted."""
    kind: str = ""
    """Of the node that the guard flags."""
    constant: str = ""
    """The named constant in its pattern, if another could stand there."""
    has_sample: bool = False
    """Whether its guards spell out a text or a variable of the project's."""
    stands_alone: bool = False
    """Whether the example was a statement of its own, whose result nothing used."""
