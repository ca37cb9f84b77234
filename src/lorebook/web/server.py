"""Starts uvicorn on loopback."""

import gc
import socket
from collections.abc import Callable, Mapping
from urllib.parse import quote

import uvicorn

from lorebook.book import Lorebook
from lorebook.errors import LorebookError
from lorebook.web import app

HOST, PORT = "127.0.0.1", 7337


def run(
    books: Mapping[str, Lorebook], port: int | None, token: str, announce: Callable[[str, str], None]
) -> None:
    application = app.build(books, token)
    with _listen(port) as listener:
        address = f"http://{HOST}:{listener.getsockname()[1]}"
        announce(address, f"{address}/?token={quote(token, safe='')}")
        gc.freeze()
        # The access log would hold the sign-in link.
        settings = uvicorn.Config(
            application,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=3,
        )
        uvicorn.Server(settings).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((HOST, PORT if port is None else port))
    except (OSError, OverflowError):
        if port is None:
            return _listen(0)
        raise LorebookError(f"The port {port} cannot be used. Give another with --port.") from None
    # Connections inherit this. Without it each reply on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
