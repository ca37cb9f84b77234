"""`lorebook hook HOST [EVENT]`. Whatever goes wrong, the agent goes on, and `status` names the fault."""

import json
import os
import sys
from contextlib import suppress

from lorebook.agents import adapters
from lorebook.agents.adapters import Payload
from lorebook.book import Lorebook
from lorebook.delivery.events import Answer
from lorebook.errors import LorebookError
from lorebook.library import database

MAX_PAYLOAD_BYTES = 20_000_000


def run(host: str, name: str = "") -> None:
    database.BUSY_SECONDS = 3.0
    payload: Payload = {}
    answer, book, caller = Answer(), None, host
    try:
        if host not in adapters.MODULES:
            raise LorebookError(
                f"{host!r} has no hooks; the hosts with hooks are: {', '.join(adapters.MODULES)}"
            )
        payload = _payload()
        name, caller = str(name or payload.get("hook_event_name", "")), _caller(host, payload)
        event = adapters.load(caller).read(payload, name)
        event = event._replace(cwd=event.cwd if os.path.isdir(event.cwd) else os.getcwd())
        book = Lorebook.open(event.cwd) if event.moment else None
        if book and book.project.initialised and (caller == host or not _has_own_hooks(book, caller)):
            answer = book.hook(event)
            if book.notice:
                book.log_fault(f"{host} {name}: {book.notice}")
    except Exception as error:
        with suppress(Exception):
            (book or Lorebook.open()).log_fault(f"{host} {name}: {_describe(error)}")
    reply = adapters.load(caller).reply(answer, payload, name) if caller in adapters.MODULES else None
    if reply is not None:
        print(json.dumps(reply))


def _payload() -> Payload:
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(data) > MAX_PAYLOAD_BYTES:
        while sys.stdin.buffer.read(1 << 20):  # or the host would meet a broken pipe
            continue
        raise LorebookError("the payload is larger than 20 MB")
    try:
        return dict(json.loads(data.decode("utf-8-sig", "replace")))
    except (ValueError, TypeError, RecursionError):
        raise LorebookError("the payload is not a JSON object") from None


def _caller(host: str, payload: Payload) -> str:
    """Cursor and Copilot also run the hooks in Claude Code's settings."""
    if host != "claude-code":
        return host
    return "cursor" if "cursor_version" in payload else "copilot" if "timestamp" in payload else host


def _has_own_hooks(book: Lorebook, host: str) -> bool:
    from lorebook.delivery import hosts, wiring

    file = wiring.COPILOT_HOOKS if host == "copilot" else wiring.CURSOR_HOOKS
    return "lorebook hook" in hosts.read(book.root, file)


def _describe(error: Exception) -> str:
    if isinstance(error, LorebookError | OSError):
        return str(error)
    import traceback

    # Only the place: the message of an unforeseen error may quote the prompt.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"a bug: {type(error).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}"
