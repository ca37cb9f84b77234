"""One request for a page: its parameters, and the two ways to answer it."""

import re
import secrets
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from lorebook.errors import LorebookError
from lorebook.web import rendering
from lorebook.web.cells import Cell

PAGE_SIZE = 50
_YEAR = 365 * 86_400


class Notice(NamedTuple):
    text: str
    """In English, to be translated and then filled in."""
    values: dict[str, Any]
    is_error: bool = False


def done(text: str, **values: Any) -> Notice:
    return Notice(text, values)


def failed(cause: object) -> Notice:
    return Notice("{cause}", {"cause": str(cause)}, True)


class Visit:
    def __init__(self, request: Request, cell: Cell, body: bytes) -> None:
        self.request, self.cell, self.book = request, cell, cell.book
        self.id: str = request.path_params.get("id", "")
        try:
            form = parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=2000)
        except ValueError:
            raise LorebookError("The body is not a form in UTF-8 of at most 2,000 fields.") from None
        self.given = ImmutableMultiDict(
            form if request.method == "POST" else request.query_params.multi_items()
        )

    def __getitem__(self, name: str) -> str:
        return self.given.get(name, "")

    def choice(self, name: str, *choices: str) -> str:
        if self[name] not in choices:
            raise LorebookError(f"`{name}` must be one of: {', '.join(choices)}.")
        return self[name]

    @property
    def page_number(self) -> int:
        return max(1, int(self["page"])) if re.fullmatch("[0-9]{1,6}", self["page"]) else 1

    def link(self, **changes: Any) -> str:
        """This page with some parameters changed."""
        kept = {**self.request.query_params, "said": ""} | changes
        return "?" + urlencode({name: value for name, value in kept.items() if value}, errors="replace")

    def show(self, name: str, *notices: Notice, status: int = 200, **values: Any) -> Response:
        said = dict(list(self.cell.notices)).get(self.request.query_params.get("said", ""), [])
        shared = {"visit": self, "base": self.cell.base, "cells": self.request.app.state.cells}
        return rendering.page(self.request, name, status, notices=[*said, *notices], **shared, **values)

    def go(self, path: str, *notices: Notice) -> Response:
        """After a change, so that reloading the page does not make it again."""
        key = secrets.token_hex(4)
        self.cell.notices.append((key, list(notices)))
        return RedirectResponse(self.cell.base + quote(path) + f"?said={key}" * bool(notices), 303)


def settings(visit: Visit) -> Response:
    back = visit["back"] if re.fullmatch(r"/(?![/\\])[!-~]*", visit["back"]) else "/"
    response = RedirectResponse(back, 303)
    for name, choices in rendering.CHOICES.items():
        if visit[name]:
            response.set_cookie(f"lorebook-{name}", visit.choice(name, *choices), _YEAR, httponly=True)
    return response
