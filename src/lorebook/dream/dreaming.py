"""Runs the checks, mends what is certain when asked to, and remembers what a person has dismissed."""

from collections.abc import Sequence
from typing import NamedTuple

from lorebook.dream.checks import CHECKS
from lorebook.dream.finding import Finding, Mend
from lorebook.dream.inventory import Inventory
from lorebook.entry import secrets
from lorebook.errors import Conflict, LorebookError
from lorebook.library import files, lifecycle
from lorebook.recall.catalog import Catalog

FOLDER = "dismissed"
# One mend can bring on another: a renamed twin is checked for the first time, and rule files follow entries.
_PASSES = 3
_MENDING = [name for name, check in CHECKS.items() if check.is_mechanical] + ["vanished-path"]


class Dream(NamedTuple):
    findings: list[Finding]
    fixed: list[Finding]
    dismissed: int


def run(catalog: Catalog, fix: bool) -> Dream:
    fixed = _mend_all(catalog) if fix else []
    found, dismissed = find(catalog, list(CHECKS))
    return Dream([finding for finding, _ in found], fixed, dismissed)


def find(catalog: Catalog, names: Sequence[str]) -> tuple[list[tuple[Finding, Mend | None]], int]:
    """The findings of these checks, and how many more there are that were dismissed."""
    inventory = Inventory(catalog, catalog.all())
    dismissed = {path.stem for path in catalog.project.library.path(FOLDER).glob("*.txt")}
    found = [(each.named(name), each.mend) for name in names for each in CHECKS[name].run(inventory)]
    distinct = {finding.key: (finding, mend) for finding, mend in found}
    return [each for key, each in distinct.items() if key not in dismissed], len(dismissed & distinct.keys())


def mend(catalog: Catalog, wanted: Finding) -> None:
    """It is looked for again, so that what is mended is the library as it is now."""
    with catalog.project.lock():
        found = {finding.key: mend for finding, mend in find(catalog, [wanted.check])[0]}
        if not (action := found.get(wanted.key)):
            raise Conflict("That finding no longer stands, or can no longer be mended unasked.")
        action()


def _mend_all(catalog: Catalog) -> list[Finding]:
    fixed: dict[str, Finding] = {}
    order = sorted(_MENDING, key=lambda name: name in ("duplicate-id", "out-of-date"))  # files move last
    with catalog.project.lock():
        for _ in range(_PASSES):
            mends = [(finding, mend) for finding, mend in find(catalog, order)[0] if mend]
            for finding, mend in mends:
                try:
                    mend()
                except LorebookError:
                    continue  # it is found again, and stays in the report
                fixed[finding.key] = finding
            if not mends:
                break
    return list(fixed.values())


def dismiss(catalog: Catalog, given: Sequence[str | Finding], reason: str) -> list[Finding]:
    """Each is a tracked file of its own, so that it holds for the team and two clones' never conflict."""
    project = catalog.project
    keys = [each if isinstance(each, str) else each.key for each in given]
    found = {each.key: each for each in given if isinstance(each, Finding)}
    if len(found) < len(given):
        found |= {finding.key: finding for finding, _ in find(catalog, list(CHECKS))[0]}
    if unknown := [key for key in keys if key not in found]:
        raise LorebookError(f"No open finding has the key {unknown[0]!r}; it may be dismissed already.")
    for finding in map(found.__getitem__, keys):
        subject = f"{finding.check}{f' @{finding.entry}' if finding.entry else ''}: {finding.message}"
        text = f"{subject}\nDismissed by {project.person} on {lifecycle.now()[:10]}. {reason}".strip()
        with project.lock():
            files.write(project.library.path(FOLDER, f"{finding.key}.txt"), secrets.redact(text) + "\n")
    return [found[key] for key in keys]
