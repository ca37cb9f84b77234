"""OpenCode, through the plugin that `init` writes."""

from lorebook.agents.adapters import Payload
from lorebook.agents.adapters.common import mapping, text, with_tool
from lorebook.delivery.events import Answer, Event

_MOMENTS = {
    "start": "start",
    "chat.message": "prompt",
    "tool.execute.before": "before",
    "tool.execute.after": "after",
    "session.idle": "stop",
    "session.compacted": "compacting",
}


def read(payload: Payload, name: str) -> Event:
    given, made = mapping(payload.get("input")), mapping(payload.get("output"))
    parts, moment = made.get("parts"), _MOMENTS.get(name, "")
    event = Event(
        "opencode",
        moment,
        text(given, "sessionID") or text(given.get("properties"), "sessionID"),
        prompt="\n".join(text(part, "text") for part in parts) if isinstance(parts, list) else "",
        output=text(made, "output"),
        failed=bool(mapping(made.get("metadata")).get("exit")),
        can_inject=moment in ("start", "prompt", "after"),
    )
    return with_tool(event, text(given, "tool"), made.get("args") or given.get("args"))


def reply(answer: Answer, payload: Payload, name: str) -> Payload:
    return {answer.verdict or "context": answer.text} if answer.text else {}
