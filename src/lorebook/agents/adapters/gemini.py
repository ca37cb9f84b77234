"""Gemini CLI."""

import re

from lorebook.agents.adapters import Payload
from lorebook.agents.adapters.common import mapping, nested_reply, text, with_tool
from lorebook.delivery.events import Answer, Event

_MOMENTS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "after",
    "AfterAgent": "stop",
}


def read(payload: Payload, name: str) -> Event:
    # An automatic PreCompress fires before every model call, with nothing compressed.
    moment = (
        "compacting"
        if (name, payload.get("trigger")) == ("PreCompress", "manual")
        else _MOMENTS.get(name, "")
    )
    response = mapping(payload.get("tool_response"))
    output = text(response, "llmContent")
    event = Event(
        "gemini",
        "resume" if payload.get("source") == "resume" else moment,
        text(payload, "session_id"),
        text(payload, "cwd"),
        # In headless mode, the start context comes back in front of the prompt.
        text(payload, "prompt").rpartition("</hook_context>")[2],
        output=re.sub(r"(?m)^(?:</?untrusted_context>|Output:|Exit Code:.*|Process Group.*)", "", output),
        failed=bool(response.get("error") or re.search(r"(?m)^Exit Code: [1-9]", output)),
        can_inject=moment in ("start", "prompt", "after") and not response.get("error"),
        repeated=payload.get("stop_hook_active") is True,
    )
    return with_tool(event, text(payload, "tool_name"), payload.get("tool_input"))


def reply(answer: Answer, payload: Payload, name: str) -> Payload | None:
    return {"decision": "deny", "reason": answer.text} if answer.verdict else nested_reply(answer, name)
