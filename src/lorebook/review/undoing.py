"""Decides on drafts as they were shown, and keeps what is needed to take each decision back."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lorebook.errors import Conflict, LorebookError
from lorebook.library import files, lifecycle
from lorebook.library.batch import Batch
from lorebook.recall.catalog import Catalog
from lorebook.review import decisions, holding
from lorebook.review.decisions import Held, Moved


class Receipt(NamedTuple):
    moved: Moved
    draft: Path
    text: str
    replaced: str | None
    """For an approved revision, the text that it took the place of."""
    digest: str
    """Of the file as the decision left it."""


class Decided(NamedTuple):
    receipts: list[Receipt]
    held: list[Held]


def decide(catalog: Catalog, shown: Mapping[str, str], approve: bool, reason: str, in_full: bool) -> Decided:
    """`shown` has each draft's digest. Only one seen `in_full` is approved despite its warnings."""
    result = Decided([], [])
    with catalog.project.lock():
        for id, digest in shown.items():
            try:
                result.receipts.append(_decide(catalog, id, digest, approve, reason, in_full))
            except LorebookError as error:
                if len(shown) == 1:
                    raise
                result.held.append(Held(id, str(error)))
    return result


def _decide(catalog: Catalog, id: str, digest: str, approve: bool, reason: str, in_full: bool) -> Receipt:
    record = holding.on_shelf(catalog, id, "drafts")
    text, revised = decisions.as_shown(catalog, record, digest), record.entry.text("revises")
    replaced = files.read_text(catalog.find_published(revised).file) if approve and revised else None
    if approve:
        moved = decisions.publish(catalog, record, False, digest if in_full else None)
    else:
        moved = decisions.archive(catalog, id, "drafts", reason)
    return Receipt(moved, Path(record.file), text, replaced, _digest(catalog, moved))


def _digest(catalog: Catalog, moved: Moved) -> str:
    path = catalog.project.root / moved.path
    return files.digest(files.read_bytes(path)) if path.exists() else ""


def undo(catalog: Catalog, receipts: Sequence[Receipt]) -> list[str]:
    """All of them or none: an entry that someone has changed since must not be put back over their work."""
    with catalog.project.lock():
        for each in receipts:
            if _digest(catalog, each.moved) != each.digest or lifecycle.unit(each.draft).exists():
                raise Conflict(f"@{each.moved.id} has changed since, so the decision cannot be undone.")
        batch = Batch()
        for each in reversed(receipts):
            now = catalog.project.root / each.moved.path
            if each.replaced is None:
                batch.move(now, each.draft)
            batch.write(each.draft, each.text)
            if each.replaced is not None:
                batch.write(now, each.replaced)
        batch.run()
    return [lifecycle.unit(each.draft).name.removesuffix(each.draft.suffix) for each in receipts]
