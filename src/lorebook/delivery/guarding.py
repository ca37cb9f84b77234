"""Guards an agent's edits: before the write where it can be seen, else after it, else at the stop."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from lorebook.code.worktree import inside
from lorebook.delivery.conversation import Conversation
from lorebook.delivery.events import Edit
from lorebook.errors import LorebookError
from lorebook.guard import diffs, rulebook
from lorebook.guard.model import Finding
from lorebook.guard.scanner import Scanner, normalise
from lorebook.recall.catalog import Catalog


class Guarding:
    def __init__(self, catalog: Catalog, conversation: Conversation) -> None:
        self.catalog, self.conversation, self.root = catalog, conversation, catalog.project.root
        self.rules = rulebook.published(catalog, refresh=False)

    @cached_property
    def scanner(self) -> Scanner:
        return Scanner(self.rules.guards)

    def versions(self, edits: Sequence[Edit]) -> list[tuple[str, str, str]]:
        """Each file as it is and as it would be."""
        olds = [(edit, self._text(edit.moved_from or edit.path)) for edit in edits]
        return [(edit.path, old, new) for edit, old in olds if (new := edit.applied_to(old)) is not None]

    def before(self, edits: Sequence[Edit]) -> list[Finding]:
        """The errors that these edits would add."""
        found = (finding for version in self.versions(edits) for finding in self._added(*version))
        errors = [finding for finding in found if finding.severity == "error"]
        self.conversation.claim_all(f"refused {key(finding)}" for finding in errors)
        return errors

    def after(self, edits: Sequence[Edit]) -> list[Finding]:
        found = []
        for edit in (each for each in edits if self.scanner.applying(each.path)):
            new = self._text(edit.path)
            if self._added(edit.path, "", new):
                old = edit.undone_in(new)
                found += self._added(edit.path, self._committed(edit.path) if old is None else old, new)
        return self._unseen(
            [each for each in found if f"old {key(each)}" not in self.conversation.notes], "shown finding"
        )

    def note_what_is_there(self, base: str) -> None:
        """So that the agent is not later blamed for the person's uncommitted work."""
        self.conversation.claim_all(f"old {key(finding)}" for finding in self._since(base))

    def at_stop(self, base: str) -> list[Finding]:
        """All that the conversation has added, by any means. An unmended error is said once more."""
        found = [each for each in self._since(base) if f"old {key(each)}" not in self.conversation.notes]
        self._count_fixes({key(each) for each in found})
        errors = self._unseen([each for each in found if each.severity == "error"], "stopped")
        return errors + self._unseen([each for each in found if each.severity == "warning"], "shown finding")

    def _count_fixes(self, standing: set[str]) -> None:
        """What the agent was told of, and has not left in the code."""
        notes = (re.fullmatch("(?:refused|shown finding) (.*)", note) for note in self.conversation.notes)
        mended = [f"fixed {told[1]}" for told in notes if told and told[1] not in standing]
        for note in self.conversation.claim_all(mended):
            self.catalog.usage.record_fix(note.removeprefix("fixed ").rpartition(" ")[0])

    def _since(self, base: str) -> list[Finding]:
        from lorebook.guard import branch, check

        with suppress(LorebookError):  # without git, there is no telling what is new
            if self.rules.guards:
                return check.report(
                    self.rules, branch.Branch(self.catalog, self.rules, (), base).scan()
                ).findings
        return []

    def _unseen(self, findings: list[Finding], kind: str) -> list[Finding]:
        new = self.conversation.claim_all(f"{kind} {key(finding)}" for finding in findings)
        return [finding for finding in findings if f"{kind} {key(finding)}" in new]

    def _added(self, path: str, old: str, new: str) -> list[Finding]:
        before, after = (text.encode(errors="replace") for text in (old, new))
        matches = diffs.added(self.scanner, path, before, after).matches
        return [self.rules.finding(path, match) for match in matches if not match.suppression]

    def _text(self, path: str) -> str:
        real = inside(self.root, path)
        return normalise(diffs.read(self.root, path)) if real and os.path.isfile(real) else ""

    def _committed(self, path: str) -> str:
        from lorebook.code import changes

        with suppress(LorebookError):
            return normalise(changes.contents(self.root, "HEAD", [path]).get(path, b""))
        return ""


def key(finding: Finding) -> str:
    """Holds no code, which may have a secret in it."""
    from zlib import crc32

    return f"{finding.entry} {crc32(f'{finding.file} {finding.source.split()}'.encode(errors='replace')):x}"
