"""What is read, what is counted and what is reported."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

SCRIPTS = ("javascript", "typescript")
CLEAR = 0.8
"""The share below which code counts as mixed."""
OTHER = "other"
"""A sighting that counts against every value, and is never claimed."""


class Convention(NamedTuple):
    language: str | None
    key: str
    value: str
    share: float
    samples: int
    examples: list[str]
    subtree: str
    """Empty for the whole repository."""
    basis: str
    """`code`, or the path of the file that states it."""


class Source(NamedTuple):
    path: str
    language: str
    is_test: bool
    text: str
    """Without comments."""
    code: str
    """Without comments, and with every string emptied."""
    strings: list[str]
    comments: list[str]
    modules: tuple[str, ...]
    """The repository's own modules; for JavaScript and TypeScript, the test runner that it depends on."""


Sighting = str | tuple[str, ...]
"""One place in the code, as the value that it shows or as all the values that it agrees with."""
Shares = dict[str, float]


class Ballot(NamedTuple):
    """How many sightings one file holds, and how many of them agree with each value."""

    sightings: int
    agreeing: dict[str, int]


def leader(shares: Shares, least: float = CLEAR) -> list[str]:
    best = max(sorted(shares), key=shares.__getitem__, default="")
    return [best] if best and shares[best] >= least else []


def every(shares: Shares) -> list[str]:
    return sorted(value for value, share in shares.items() if share >= CLEAR)


class Detector(NamedTuple):
    key: str
    look: Callable[[Source], Iterable[Sighting]]
    decide: Callable[[Shares], list[str]] = leader
    votes: int = 1
    """The most samples that one file gives, so that a long file cannot outvote the rest."""
    needs: int = 3
    """The fewest samples on which anything is claimed."""
    needs_a_file: float = 0
    """The same for each file read, where a handful of files must not speak for hundreds."""
