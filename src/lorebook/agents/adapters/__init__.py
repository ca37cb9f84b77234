"""One thin adapter for each host: its payload into an `Event`, and an `Answer` into its reply."""

from typing import Any, Protocol

from lorebook.delivery.events import Answer, Event

Payload = dict[str, Any]

MODULES = {
    "claude-code": "claude_code",
    "codex": "codex",
    "copilot": "copilot",
    "cursor": "cursor",
    "gemini": "gemini",
    "opencode": "opencode",
}


class Adapter(Protocol):
    def read(self, payload: Payload, name: str) -> Event:
        """`name` is the host's own name for the event."""

    def reply(self, answer: Answer, payload: Payload, name: str) -> Payload | None: ...


def load(host: str) -> Adapter:
    adapter: Adapter = __import__(f"{__name__}.{MODULES[host]}", fromlist=["read"])
    return adapter
