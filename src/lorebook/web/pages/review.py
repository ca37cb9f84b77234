"""Review: the queue, and one draft on one screen."""

from operator import methodcaller

from starlette.responses import Response

from lorebook.errors import Changed, Conflict, LorebookError
from lorebook.web import apart
from lorebook.web.pages.visit import PAGE_SIZE, Notice, Visit, done, failed

_BACKTEST_SECONDS = 30
_CHANGED = Notice("This draft changed after it was shown, so nothing was done. Here it is again.", {}, True)


def home(visit: Visit) -> Response:
    return visit.go("/review")


def queue(visit: Visit) -> Response:
    offset = (visit.page_number - 1) * PAGE_SIZE
    drafts, total = visit.book.waiting(offset, PAGE_SIZE)
    return visit.show("queue", drafts=drafts, total=total, more=offset + PAGE_SIZE < total)


def draft(visit: Visit) -> Response:
    book, ids = visit.book, visit.book.queue()
    if visit.id not in ids:
        return visit.go("/review", Notice("@{id} is no longer waiting for review.", {"id": visit.id}, True))
    shown, place = book.draft(visit.id, backtest=False), ids.index(visit.id)
    backtest = "guards" in shown.entry.fields and visit.cell.slowly(
        ("backtest", shown.digest),
        None,
        _BACKTEST_SECONDS,
        lambda: apart.run(book, methodcaller("draft", shown.id))[0].backtest,
    )
    return visit.show(
        "draft",
        draft=shown,
        backtest=backtest,
        cited=book.cited(shown.entry),
        place=place + 1,
        total=len(ids),
        previous=ids[place - 1] if place else "",
        following=ids[place + 1] if place + 1 < len(ids) else "",
    )


def decide_one(visit: Visit) -> Response:
    approve = visit.choice("verdict", "approve", "reject") == "approve"
    try:
        notices = _decide(visit, {visit.id: visit["digest"]}, approve, in_full=True)
    except LorebookError as error:
        return visit.go(f"/review/{visit.id}", _CHANGED if isinstance(error, Changed) else failed(error))
    ids = visit.book.queue()
    following = visit["next"] if visit["next"] in ids else next(iter(ids), "")
    return visit.go(f"/review/{following}".rstrip("/"), *notices)


def decide_many(visit: Visit) -> Response:
    approve = visit.choice("verdict", "approve", "reject") == "approve"
    shown = {id: digest for digest, _, id in (each.partition(" ") for each in visit.given.getlist("draft"))}
    if not shown:
        return visit.go("/review", Notice("Select some drafts first.", {}, True))
    try:
        return visit.go("/review", *_decide(visit, shown, approve, in_full=False))
    except LorebookError as error:
        return visit.go("/review", failed(error))


def _decide(visit: Visit, shown: dict[str, str], approve: bool, in_full: bool) -> list[Notice]:
    decided = visit.book.decide(shown, approve, visit["reason"].strip(), in_full)
    notices = [failed(held.reason) for held in decided.held]
    notices += [failed(f"{path}: {reason}") for path, reason in visit.book.catalog.unsynced]
    if not decided.receipts:
        return notices
    visit.cell.decisions.append(decided)
    if len(decided.receipts) == 1:
        said = done("Published @{id}." if approve else "Rejected @{id}.", id=decided.receipts[0].moved.id)
    else:
        said = done("Published {n} entries." if approve else "Rejected {n} drafts.", n=len(decided.receipts))
    return [said, *notices]


def undo(visit: Visit) -> Response:
    try:
        ids = visit.book.undo(visit.cell.decisions.pop())
    except IndexError:
        return visit.go("/review", Notice("There is nothing to undo.", {}, True))
    except Conflict as error:
        return visit.go("/review", failed(error))
    return visit.go(f"/review/{ids[0]}" if len(ids) == 1 else "/review", done("The decision was undone."))
