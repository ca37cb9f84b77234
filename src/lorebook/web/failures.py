"""An error as a reply: a page for a browser, and JSON for anything else."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from lorebook.errors import Conflict, LorebookError, NotFound, Refused
from lorebook.web import rendering

_STATUSES = (
    (NotFound, 404),
    (Conflict, 409),
    (Refused, 422),
    (LorebookError, 400),
    (OSError, 503),
    (Exception, 500),
)
_BUG = "This is a bug in Lorebook. The terminal that runs `lorebook serve` has the details."


def reply(request: Request, status: int, message: str, reasons: list[str] | None = None) -> Response:
    if "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith("/cells"):
        return rendering.page(request, "error", status, code=status, message=message)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    text = message.encode(errors="replace").decode()
    return JSONResponse({"error": text} | ({"reasons": reasons} if reasons else {}), status, headers)


def status_of(error: Exception) -> int:
    return next(status for kind, status in _STATUSES if isinstance(error, kind))


def handle(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = reply(request, error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    status = status_of(error)
    message = _BUG if status == 500 else str(error)
    return reply(request, status, message, getattr(error, "reasons", None))
