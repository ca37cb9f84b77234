"""Lets a request through only with the token, for a loopback name, and from no other site."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lorebook.web import failures

_LOOPBACK = re.compile(r"(?i)(?:127\.0\.0\.1|localhost|\[::1\])(?::(\d{1,5}))?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, a browser would send `Origin: null` for this site's own forms.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_UNSIGNED = "Open the link that `lorebook serve` printed, or send its token as `Authorization: Bearer`."


class Access:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token
        # A browser sends cookies to every port of a host, so this must not be the lasting token.
        self.session = secrets.token_urlsafe(32)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        await (self._instead(Request(scope)) or self.app)(scope, receive, with_headers)

    def _instead(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not (local := _LOOPBACK.fullmatch(host)):
            return failures.reply(request, 403, "The Host header must be 127.0.0.1 or localhost.")
        if origin not in (None, f"http://{host}"):
            return failures.reply(request, 403, "The Origin header names another site.")
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(given.strip(), self.token):
            return None
        cookie, reads = f"lorebook-{local[1] or 80}", request.method in ("GET", "HEAD")
        if reads and _same(request.query_params.get("token", ""), self.token):
            return self._sign_in(request, cookie)
        if not _same(request.cookies.get(cookie, ""), self.session):
            return failures.reply(request, 401, _UNSIGNED)
        if not reads and origin is None:
            return failures.reply(request, 403, "A change made with the cookie needs the Origin header.")
        # Another local site could otherwise make this one do work, and time it, through an image or a frame.
        is_embedded = request.headers.get("sec-fetch-site") in ("same-site", "cross-site") and (
            request.headers.get("sec-fetch-dest") != "document"
        )
        return failures.reply(request, 403, "Another site asked for this.") if is_embedded else None

    def _sign_in(self, request: Request, cookie: str) -> Response:
        """The redirect takes the token out of the address bar."""
        response = RedirectResponse(request.url.remove_query_params("token"), 303)
        response.set_cookie(cookie, self.session, httponly=True, samesite="lax")
        return response


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
