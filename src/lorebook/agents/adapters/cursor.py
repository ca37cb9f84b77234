"""Cursor, from its documentation."""

from lorebook.agents.adapters import Payload
from lorebook.agents.adapters.common import mapping, text, with_tool
from lorebook.delivery.events import Answer, Event

_MOMENTS = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before",
    "postToolUse": "after",
    "postToolUseFailure": "after",
    "stop": "stop",
    "preCompact": "compacting",
}


def read(payload: Payload, name: str) -> Event:
    roots, result = payload.get("workspace_roots"), mapping(payload.get("tool_output"))
    was_stopped = (
        payload.get("is_interrupt")
        or payload.get("status") == "aborted"
        or payload.get("failure_type") == "permission_denied"
    )
    event = Event(
        "cursor",
        "" if was_stopped else _MOMENTS.get(name, ""),
        text(payload, "conversation_id", "session_id"),
        text(payload, "cwd") or (str(roots[0]) if isinstance(roots, list) and roots else ""),
        text(payload, "prompt"),
        output=text(payload, "error_message")
        or "\n".join(value for value in result.values() if isinstance(value, str)),
        failed=name == "postToolUseFailure" or bool(result.get("exitCode")),
        can_inject=name in ("sessionStart", "postToolUse"),
        repeated=bool(payload.get("loop_count")),
    )
    return with_tool(event, text(payload, "tool_name"), payload.get("tool_input"))


def reply(answer: Answer, payload: Payload, name: str) -> Payload:
    if answer.verdict == "continue":
        return {"followup_message": answer.text}
    if answer.verdict:
        return {"permission": "deny", "agent_message": answer.text, "user_message": answer.text}
    if name == "beforeSubmitPrompt":
        return {"continue": True}
    return {"additional_context": answer.text} if answer.text else {}
