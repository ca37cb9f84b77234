"""Copilot: the CLI in its own format or in Claude Code's, and VS Code."""

import re

from lorebook.agents.adapters import Payload
from lorebook.agents.adapters.common import mapping, nested_reply, text, with_tool
from lorebook.delivery.events import Answer, Event

_MOMENTS = {
    "sessionstart": "start",
    "subagentstart": "subagent",
    "userpromptsubmitted": "prompt",
    "userpromptsubmit": "prompt",
    "pretooluse": "before",
    "posttooluse": "after",
    "posttoolusefailure": "after",
    "agentstop": "stop",
    "stop": "stop",
    "precompact": "compacting",
}


def read(payload: Payload, name: str) -> Event:
    moment = _MOMENTS.get(name.lower(), "")
    result = mapping(payload.get("toolResult") or payload.get("tool_result"))
    output = text(result, "textResultForLlm", "text_result_for_llm") or text(payload, "error")
    event = Event(
        "copilot",
        "resume" if payload.get("source") == "resume" else moment,
        text(payload, "sessionId", "session_id"),
        text(payload, "cwd"),
        text(payload, "prompt"),
        output=output.rpartition("<shellId:")[0] or output,
        failed=bool(payload.get("error") or re.search(r"exit code [1-9]\d*>\s*$", output[-100:])),
        can_inject=moment != "compacting",
        repeated=payload.get("stop_hook_active") is True,
    )
    return with_tool(
        event, text(payload, "toolName", "tool_name"), payload.get("toolArgs") or payload.get("tool_input")
    )


def reply(answer: Answer, payload: Payload, name: str) -> Payload | None:
    nested = nested_reply(answer, text(payload, "hook_event_name") or name)
    if not nested or answer.verdict == "continue":
        return nested
    flat = {key: value for key, value in nested["hookSpecificOutput"].items() if key != "hookEventName"}
    # Where the payload is in Claude Code's format, the CLI reads one shape and VS Code the other.
    return flat | nested if "hook_event_name" in payload else flat
