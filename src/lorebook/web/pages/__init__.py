"""The dashboard's pages, and where each is."""

from collections.abc import Callable, Iterator
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from lorebook.web.cells import Cell
from lorebook.web.pages import agent, graph, health, library, memory, review, visit
from lorebook.web.pages.visit import Visit

_PAGES: dict[str, Callable[[Visit], Response]] = {
    "GET /": review.home,
    "GET /review": review.queue,
    "POST /review": review.decide_many,
    "GET /review/{id}": review.draft,
    "POST /review/{id}": review.decide_one,
    "POST /undo": review.undo,
    "GET /library": library.browse,
    "GET /entry/{id:path}": library.entry,
    "POST /entry/{id:path}": library.act,
    "GET /edit/{id:path}": library.editor,
    "POST /edit/{id:path}": library.save,
    "GET /new": library.blank,
    "POST /new": library.add,
    "GET /graph": graph.show,
    "GET /agent": agent.show,
    "POST /agent": agent.show,
    "GET /memory": memory.show,
    "POST /memory": memory.act,
    "GET /health": health.show,
    "POST /health": health.act,
    "POST /settings": visit.settings,
}


def routes() -> Iterator[tuple[str, str, Callable[[Request, Cell, bytes], Response]]]:
    for where, page in _PAGES.items():
        method, path = where.split()
        yield method, path, partial(_serve, page)


def _serve(page: Callable[[Visit], Response], request: Request, cell: Cell, body: bytes) -> Response:
    return page(Visit(request, cell, body))
