"""Codex. Its payloads are Claude Code's, but it gives no exit code and cannot ask the person."""

from lorebook.agents.adapters import Payload, claude_code
from lorebook.agents.adapters.common import nested_reply, text
from lorebook.delivery.events import Answer, Event


def read(payload: Payload, name: str) -> Event:
    event = claude_code.read(payload, name)
    return event._replace(host="codex", output=text(payload, "tool_response"), failed=None, can_ask=False)


def reply(answer: Answer, payload: Payload, name: str) -> Payload | None:
    return nested_reply(answer, name)
