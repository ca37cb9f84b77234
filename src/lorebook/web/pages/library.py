"""Library: search, one entry, and editing."""

import difflib
from collections.abc import Callable
from itertools import islice

from starlette.responses import Response

from lorebook.entry import frontmatter
from lorebook.entry.types import FOLDER_OF_FAMILY, STATES
from lorebook.errors import Conflict, LorebookError
from lorebook.library.layout import OWN
from lorebook.review.browsing import Filter
from lorebook.review.listing import Shown
from lorebook.web.failures import status_of
from lorebook.web.pages.visit import PAGE_SIZE, Notice, Visit, done, failed

_NEW_FIELDS = ("type", "when", "do", "dont", "why", "paths", "sources")
_HISTORY_SECONDS = 2
"""A commit changes the history and not the file."""
_CONFLICT = "The file changed on disk while you were editing. Nothing was saved. Compare, then save again."


def browse(visit: Visit) -> Response:
    filters = {name: visit[name] for name in Filter._fields}
    found = visit.book.browse((visit.page_number - 1) * PAGE_SIZE, PAGE_SIZE, **filters)
    return visit.show(
        "library", found=found, is_filtered=any(filters.values()), states=STATES, families=FOLDER_OF_FAMILY
    )


def entry(visit: Visit) -> Response:
    book = visit.book
    is_opened = not visit["said"] and "x-refresh" not in visit.request.headers
    shown = book.show(visit.id, count_use=is_opened, backtest=False)
    if shown.draft:
        return visit.go(f"/review/{shown.id}")
    history = visit.cell.slowly(
        ("history", shown.id), shown.digest, _HISTORY_SECONDS, lambda: book.history(shown)
    )
    cited, usage = book.cited(shown.entry, shown.library), book.usage(shown.id)
    return visit.show("entry", shown=shown, cited=cited, usage=usage, history=history, is_own=_is_own(shown))


def _is_own(shown: Shown) -> bool:
    """Raw material and docs are shown in parts, and a mounted library is changed at its source."""
    return shown.library in OWN and shown.shelf not in ("raw", "doc")


def act(visit: Visit) -> Response:
    book, id = visit.book, visit.id
    actions: dict[str, tuple[Callable[[], object], str]] = {
        "comment": (lambda: book.comment(id, visit["text"]), "Your comment was added."),
        "retire": (lambda: book.retire(id, visit["reason"]), "Retired @{id}."),
        "restore": (lambda: book.restore(id), "Restored @{id}."),
        "confirm": (lambda: book.confirm(id), "Confirmed @{id}."),
    }
    action, said = actions[visit.choice("action", *actions)]
    try:
        action()
    except LorebookError as error:
        return visit.go(f"/entry/{id}", failed(error))
    return visit.go(f"/entry/{id}", done(said, id=id))


def _editable(visit: Visit) -> Shown:
    shown = visit.book.show(visit.id, count_use=False, backtest=False)
    if not _is_own(shown):
        raise LorebookError(f"@{shown.id} cannot be edited here.")
    return shown


def editor(visit: Visit) -> Response:
    shown = _editable(visit)
    return visit.show(
        "edit", shown=shown, text=shown.text.removeprefix("\ufeff"), digest=shown.digest, diff=""
    )


def save(visit: Visit) -> Response:
    """Whatever goes wrong, the page comes back with what was typed."""
    typed, digest = frontmatter.unix_lines(visit["text"]), visit["digest"]
    shown = None
    try:
        shown = _editable(visit)
        # A browser sends its own line ends, whatever the file had.
        mark = "\ufeff" if shown.text.startswith("\ufeff") else ""
        visit.book.rewrite(shown.id, mark + typed.replace("\n", frontmatter.line_end(shown.text)), digest)
    except Conflict:
        shown = _editable(visit)
        theirs = frontmatter.unix_lines(shown.text).removeprefix("\ufeff").split("\n")
        diff = "\n".join(islice(difflib.unified_diff(theirs, typed.split("\n"), lineterm=""), 2, None))
        notice = Notice(_CONFLICT, {}, True)
        return visit.show("edit", notice, status=409, shown=shown, text=typed, digest=shown.digest, diff=diff)
    except (LorebookError, OSError) as error:
        return visit.show(
            "edit", failed(error), status=status_of(error), shown=shown, text=typed, digest=digest, diff=""
        )
    return visit.go(f"/{'review' if shown.draft else 'entry'}/{shown.id}", done("Saved."))


def blank(visit: Visit, *notices: Notice, status: int = 200) -> Response:
    return visit.show("new", *notices, status=status, families=FOLDER_OF_FAMILY)


def add(visit: Visit) -> Response:
    fields = {name: visit[name] for name in _NEW_FIELDS if visit[name].strip()}
    links = {"relations": {"distilled_from": visit["from"]}} if visit["from"] else {}
    try:
        draft = visit.book.add(visit["title"], visit["body"], publish=False, **fields, **links)
    except (LorebookError, OSError) as error:
        return blank(visit, failed(error), status=status_of(error))
    return visit.go(f"/review/{draft.id}", done("Drafted @{id}.", id=draft.id))
