"""The conventions of a worktree, in full and as an agent is told them."""

from lorebook.conventions import ballots, commits, selection, summary, tally
from lorebook.conventions.ballots import Ballots
from lorebook.conventions.checkout import Checkout
from lorebook.conventions.detectors.table import DETECTORS
from lorebook.conventions.model import Convention
from lorebook.conventions.selection import File
from lorebook.conventions.settings import Setting, Settings
from lorebook.recall.catalog import Catalog

__all__ = ["Convention", "detect", "snapshot"]


def detect(catalog: Catalog) -> list[Convention]:
    """The language with the most files first, and what holds for the repository last."""
    checkout = Checkout(catalog.project)
    settings = Settings(checkout)
    sample = checkout.written_by_hand(selection.sample(checkout.paths, settings.paths))
    languages: dict[str, dict[File, Ballots]] = {}
    for file, cast in ballots.collect(catalog, checkout, sample).items():
        languages.setdefault(file.language, {})[file] = cast
    found = [
        claim
        for files in sorted(languages.values(), key=len, reverse=True)
        for name in DETECTORS
        for claim in _claims(name, files, settings)
    ]
    return found + commits.detect(checkout)


def snapshot(catalog: Catalog) -> str:
    return summary.write(detect(catalog))


def _claims(name: str, files: dict[File, Ballots], settings: Settings) -> list[Convention]:
    detector = DETECTORS[name]

    def stated(subtree: str, within: list[File]) -> Setting | None:
        typical = within[len(within) // 2]
        return settings.stated(typical.language, detector.key, subtree, typical.path)

    cast = {file: each[name] for file, each in files.items() if name in each}
    return tally.claims(detector, cast, len(files), stated) if cast else []
