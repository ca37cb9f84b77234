"""The JSON API. Each operation's signature says what it takes and gives, and OpenAPI is made from that."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, get_type_hints

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from lorebook.book import Lorebook
from lorebook.conventions.model import Convention
from lorebook.delivery.preview import Preview
from lorebook.guard.model import Report
from lorebook.learn.corrections import Correction
from lorebook.learn.teach import Outcome
from lorebook.recall.context import Context
from lorebook.recall.search import Hit
from lorebook.results import plain
from lorebook.review.browsing import Page
from lorebook.review.decisions import Moved
from lorebook.review.listing import Shown
from lorebook.review.queue import Draft, Waiting
from lorebook.review.submit import Submitted
from lorebook.web import inputs
from lorebook.web.cells import Cell

Function = TypeVar("Function", bound=Callable[..., Any])
EMBEDDING_SECONDS = 0.03
"""A request spends no longer than this on entries that have no vector yet."""


class Operation(NamedTuple):
    method: str
    path: str
    status: int
    run: Callable[..., Any]
    takes: type[BaseModel]

    def serve(self, request: Request, cell: Cell, body: bytes) -> Response:
        arguments: dict[str, Any] = {"id": request.path_params["id"]} if "id" in request.path_params else {}
        given = self._read(request, body)
        arguments |= {} if self.takes is inputs.Nothing else {"given": given}
        result = plain(self.run(cell.book, **arguments))
        return Response(json.dumps(result), self.status, media_type="application/json")

    def _read(self, request: Request, body: bytes) -> BaseModel:
        try:
            if self.method == "GET":
                return self.takes.model_validate(dict(request.query_params))
            return self.takes.model_validate_json(body.removeprefix(b"\xef\xbb\xbf") or b"{}", strict=True)
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False)
            said = [
                f"{'.'.join(map(str, each['loc']))[:100] or 'The body'}: {each['msg']}."
                for each in faults[:10]
            ]
            raise HTTPException(400 if faults[0]["type"] == "json_invalid" else 422, " ".join(said)) from None


OPERATIONS: list[Operation] = []


def _operation(method: str, path: str, status: int = 200) -> Callable[[Function], Function]:
    def register(run: Function) -> Function:
        takes = get_type_hints(run).get("given", inputs.Nothing)
        OPERATIONS.append(Operation(method, path, status, run, takes))
        return run

    return register


class Queue(NamedTuple):
    drafts: list[Waiting]
    total: int


class Results(NamedTuple):
    results: list[Hit]


class Conventions(NamedTuple):
    conventions: list[Convention]


class Corrections(NamedTuple):
    corrections: list[Correction]


@_operation("GET", "/entries")
def list_entries(book: Lorebook, given: inputs.Browsing) -> Page:
    """A page of the entries, in every state."""
    return book.browse(**given.model_dump())


@_operation("POST", "/entries", 201)
def add_entry(book: Lorebook, given: inputs.NewEntry) -> Submitted:
    """Write a draft, or with `revises` a revision."""
    fields: dict[str, Any] = {"title": "", **given.fields}
    return book.propose(fields, given.agent) if given.agent else book.add(**fields)


@_operation("POST", "/entries/{id:path}/comments", 201)
def add_comment(book: Lorebook, id: str, given: inputs.Comment) -> Moved:
    """Add a dated comment."""
    return book.comment(id, given.text)


@_operation("POST", "/entries/{id:path}/retire")
def retire_entry(book: Lorebook, id: str, given: inputs.Reason) -> Moved:
    """Archive a published entry."""
    return book.retire(id, given.reason)


@_operation("POST", "/entries/{id:path}/restore")
def restore_entry(book: Lorebook, id: str) -> Moved:
    """Return an archived entry to where it was."""
    return book.restore(id)


@_operation("GET", "/entries/{id:path}")
def show_entry(book: Lorebook, id: str) -> Shown:
    """One entry in full."""
    return book.show(id, backtest=False)


@_operation("PATCH", "/entries/{id:path}")
def edit_entry(book: Lorebook, id: str, given: inputs.Changes) -> Moved:
    """Change some fields and no other byte. Null removes a field."""
    return book.edit(id, digest=given.digest, **given.fields)


@_operation("GET", "/review")
def list_drafts(book: Lorebook, given: inputs.Paging) -> Queue:
    """The review queue, fast lane first."""
    return Queue(*book.waiting(given.offset, given.limit))


@_operation("GET", "/review/{id}")
def show_draft(book: Lorebook, id: str) -> Draft:
    """A draft with its validation, hidden characters, similar entries, diff and backtest."""
    return book.draft(id)


@_operation("POST", "/review/{id}/approve")
def approve_draft(book: Lorebook, id: str, given: inputs.Approval) -> Moved:
    """Publish a draft. One with hidden characters, or an outdated revision, needs its digest."""
    return book.approve(id, digest=given.digest).approved[0]


@_operation("POST", "/review/{id}/reject")
def reject_draft(book: Lorebook, id: str, given: inputs.Rejection) -> Moved:
    """Archive a draft, so that it is not proposed again."""
    if given.digest is None:
        return book.reject(id, given.reason)
    return book.decide({id: given.digest}, False, given.reason).receipts[0].moved


@_operation("GET", "/recall")
def recall(book: Lorebook, given: inputs.Recall) -> Results:
    """The published entries that best answer a query."""
    options: dict[str, Any] = given.model_dump() | {"path": given.path and book.project.within(given.path)}
    roles = tuple(filter(None, options.pop("role").split(",")))
    return Results(book.recall(**options, roles=roles, seconds=EMBEDDING_SECONDS))


@_operation("POST", "/recall")
def recall_long(book: Lorebook, given: inputs.Recall) -> Results:
    """The same, for a query that is too long for an address."""
    return recall(book, given)


@_operation("GET", "/context")
def context(book: Lorebook, given: inputs.Context) -> Context:
    """What an agent is told when a conversation starts."""
    return book.context([*filter(None, given.role.split(","))], given.budget)


@_operation("POST", "/context")
def preview(book: Lorebook, given: inputs.Preview) -> Preview:
    """What a host would be given for a file and a prompt, what would be left out, and why."""
    return book.preview(given.agent, given.file and book.project.within(given.file), given.prompt)


@_operation("POST", "/check")
def check(book: Lorebook, given: inputs.Check) -> Report:
    """Run the published guards. Nothing is changed."""
    return book.check(given.paths, staged=given.staged, since=given.since)


@_operation("POST", "/learn/scan-conventions")
def scan_conventions(book: Lorebook) -> Conventions:
    """Detect the conventions of the code as it is now."""
    return Conventions(book.conventions())


@_operation("POST", "/learn/edit-rejected")
def edit_rejected(book: Lorebook, given: inputs.EditRejected) -> Outcome:
    """Learn from an edit that the person turned down."""
    return book.learn(book.project.within(given.file), given.proposed, original=given.original)


@_operation("POST", "/learn/edit-modified")
def edit_modified(book: Lorebook, given: inputs.EditModified) -> Outcome:
    """Learn from an edit that the person changed."""
    return book.learn(book.project.within(given.file), given.ai_edit, given.user_edit, given.original)


@_operation("GET", "/learn/corrections")
def list_corrections(book: Lorebook) -> Corrections:
    """The corrections learned in this cell, and the preferences given in words."""
    return Corrections(book.corrections())


@_operation("GET", "/learn/conventions")
def list_conventions(book: Lorebook) -> Conventions:
    """The conventions. They follow the code, so no scan need come first."""
    return scan_conventions(book)
