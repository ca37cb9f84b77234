"""The memory centre: the person's corrections, and the conventions found in the code."""

from starlette.responses import Response

from lorebook.errors import LorebookError
from lorebook.web.pages.visit import Visit, done, failed

_CONVENTION_SECONDS = 10


def show(visit: Visit) -> Response:
    conventions = visit.cell.slowly("conventions", None, _CONVENTION_SECONDS, visit.book.conventions)
    return visit.show("memory", corrections=visit.book.corrections(), conventions=conventions)


def act(visit: Visit) -> Response:
    action = visit.choice("action", "share", "forget", "prefer")
    try:
        if action == "share":
            draft = visit.book.share(visit["id"])
            return visit.go(f"/review/{draft.id}", done("Drafted @{id}.", id=draft.id))
        if action == "forget":
            visit.book.forget(visit["id"])
            return visit.go("/memory", done("Forgot @{id}.", id=visit["id"]))
        outcome = visit.book.prefer(visit["words"])
    except LorebookError as error:
        return visit.go("/memory", failed(error))
    return visit.go("/memory", failed(outcome.reason) if outcome.reason else done("Saved."))
