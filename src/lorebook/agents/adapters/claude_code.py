"""Claude Code."""

from lorebook.agents.adapters import Payload
from lorebook.agents.adapters.common import mapping, nested_reply, text, with_tool
from lorebook.delivery.events import Answer, Event

_MOMENTS = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "Stop": "stop",
}
_STARTS = {"resume": "resume", "compact": "compacted"}


def read(payload: Payload, name: str) -> Event:
    moment = (
        _STARTS.get(text(payload, "source"), "start") if name == "SessionStart" else _MOMENTS.get(name, "")
    )
    event = Event(
        "claude-code",
        "" if payload.get("is_interrupt") else moment,
        # A subagent has its own context, so what its parent was shown is new to it.
        f"{text(payload, 'session_id')} {text(payload, 'agent_id')}".strip(),
        text(payload, "cwd"),
        text(payload, "prompt"),
        output=text(payload, "error"),
        failed=name == "PostToolUseFailure",
        can_ask=text(payload, "permission_mode") not in ("bypassPermissions", "dontAsk"),
        repeated=payload.get("stop_hook_active") is True,
    )
    event = with_tool(event, text(payload, "tool_name"), payload.get("tool_input"))
    response = mapping(payload.get("tool_response"))
    if "originalFile" in response and (text(response, "originalFile") or response.get("type") == "create"):
        return event._replace(
            edits=tuple(each._replace(original=text(response, "originalFile")) for each in event.edits)
        )
    return event


def reply(answer: Answer, payload: Payload, name: str) -> Payload | None:
    # Context at a stop also brings another turn, and a block's reason would reach the model twice.
    return nested_reply(answer._replace(verdict="") if answer.verdict == "continue" else answer, name)
