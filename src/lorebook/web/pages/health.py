"""Health: dream's findings with their actions, and the plots."""

from itertools import groupby

from starlette.responses import Response

from lorebook.book import Lorebook
from lorebook.dream.acting import action_of
from lorebook.dream.checks import CHECKS
from lorebook.dream.dreaming import Dream
from lorebook.dream.vitals import Vitals
from lorebook.errors import LorebookError
from lorebook.web import apart
from lorebook.web.cells import Cell
from lorebook.web.pages.visit import PAGE_SIZE, Notice, Visit, done, failed

_SECONDS = 60
"""The code may change while the library does not."""
_EACH_CHECK = 5


def show(visit: Visit) -> Response:
    cell, only = visit.cell, visit["check"]
    job = cell.slowly("health", cell.book.version(), _SECONDS, lambda: _examine(cell))
    dream, vitals = job.value or (None, None)
    standing = [each for each in dream.findings if each.key not in cell.settled] if dream else []
    start, size = ((visit.page_number - 1) * PAGE_SIZE, PAGE_SIZE) if only else (0, _EACH_CHECK)
    groups = [
        (name, list(found))
        for name, found in groupby(standing, lambda each: each.check)
        if only in ("", name)
    ]
    sections = [
        (name, CHECKS[name].heading, len(found), found[start : start + size]) for name, found in groups
    ]
    more = bool(only and groups and start + size < len(groups[0][1]))
    return visit.show(
        "health",
        job=job,
        vitals=vitals,
        sections=sections,
        total=len(standing),
        more=more,
        action_of=action_of,
    )


def _examine(cell: Cell) -> tuple[Dream, Vitals]:
    before = set(cell.settled)
    dream, vitals = apart.run(cell.book, Lorebook.dream, Lorebook.vitals)
    cell.settled -= before & {each.key for each in dream.findings}
    return dream, vitals


def act(visit: Visit) -> Response:
    """The form names a finding that the server made. No command is ever taken from a request."""
    dismiss = visit.choice("action", "act", "dismiss") == "dismiss"
    dream, _ = visit.cell.latest("health") or (Dream([], [], 0), None)
    finding = next((each for each in dream.findings if each.key == visit["key"]), None)
    if not finding or not (dismiss or action_of(finding)):
        return visit.go("/health", Notice("That finding no longer stands.", {}, True))
    try:
        if dismiss:
            visit.book.dismiss(finding)
        else:
            visit.book.act_on(finding)
    except LorebookError as error:
        return visit.go("/health", failed(error))
    visit.cell.settled.add(visit["key"])
    return visit.go("/health", done("Dismissed." if dismiss else "Done."))
