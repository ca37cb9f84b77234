"""A finding: what is wrong, the evidence, and the command that acts on it."""

import re
import shlex
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lorebook.library import files
from lorebook.recall.records import Record

Mend = Callable[[], object]


class Finding(NamedTuple):
    check: str
    entry: str | None
    message: str
    evidence: list[str]
    command: str
    others: list[str]
    """The further entries that it is about."""
    key: str
    """The same from run to run and from clone to clone, so that it can be dismissed."""
    fixable: bool


class Found(NamedTuple):
    """A finding as a check gives it."""

    about: Sequence[Record]
    message: str
    evidence: Sequence[str]
    command: str
    subject: str = ""
    """Tells it from the check's other findings on the same entries."""
    mend: Mend | None = None

    def named(self, check: str) -> Finding:
        # An entry's first id outlasts a rename, as its first alias.
        names = sorted((each.entry.items("aliases") or [each.id])[0] for each in self.about)
        key = files.digest("\n".join([check, *names, self.subject]).encode(errors="replace"))[:10]
        first, *others = [each.id for each in self.about] or [""]
        command = lorebook("dream", "--fix") if self.mend else self.command
        return Finding(
            check, first or None, self.message, [*self.evidence], command, others, key, bool(self.mend)
        )


def lorebook(*words: str) -> str:
    """A command that is safe to paste, whatever an id holds."""
    return " ".join(["lorebook", *map(_quoted, words)])


def _quoted(word: str) -> str:
    """Every shell reads double quotes, Windows' too, but they leave some signs active."""
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return f'"{word}"' if re.fullmatch(r"[\w./@#:, -]+", word) else shlex.quote(word)
