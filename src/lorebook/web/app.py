"""Joins the pages and the API into one application."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path

import anyio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from lorebook.book import Lorebook
from lorebook.errors import LorebookError, NotFound
from lorebook.web import api, failures, openapi, pages
from lorebook.web.access import Access
from lorebook.web.cells import Cell

MAX_BODY = 5_000_000
_THREADS = 4
"""The work is mostly Python, so more would only take turns."""

Handler = Callable[[Request, Cell, bytes], Response]


def build(books: Mapping[str, Lorebook], token: str) -> ASGIApp:
    for book in books.values():
        book.project.require_library()
    cells = {name: Cell(name, book) for name, book in books.items()}
    endpoint = partial(_endpoint, cells, anyio.CapacityLimiter(_THREADS))
    routes: list[BaseRoute] = [
        Route("/openapi.json", lambda request: JSONResponse(openapi.document())),
        Route("/cells", lambda request: JSONResponse({"cells": list(cells)})),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        *(
            Route(f"/cells/{{cell}}{each.path}", endpoint(each.serve), methods=[each.method])
            for each in api.OPERATIONS
        ),
        *(
            Route(prefix + path, endpoint(handler), methods=[method])
            for prefix in ("", "/in/{cell}")
            for method, path, handler in pages.routes()
        ),
    ]
    handled = dict.fromkeys((LorebookError, OSError, HTTPException, Exception), failures.handle)
    application = Starlette(routes=routes, exception_handlers=handled)
    application.state.cells = cells
    return Access(application, token)


def _endpoint(
    cells: Mapping[str, Cell], limiter: anyio.CapacityLimiter, handler: Handler
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        name = request.path_params.get("cell", "default")
        if name not in cells:
            raise NotFound(f"There is no cell {name!r}. The cells are: {', '.join(cells)}.")
        body = await _body(request)
        return await anyio.to_thread.run_sync(handler, request, cells[name], body, limiter=limiter)

    return endpoint


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body is larger than the limit of {MAX_BODY // 1_000_000} MB.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None
    return bytes(body)
