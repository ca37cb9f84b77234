"""What the hosts' payloads and replies have in common."""

import json
import re
from typing import Any

from lorebook.agents.adapters import Payload
from lorebook.delivery.events import Answer, Edit, Event

_READS = ("read", "read_file", "view")
_PATHS = ("file_path", "filePath", "path", "notebook_path", "target_file")


def text(source: Any, *keys: str) -> str:
    """The first of these keys that holds text."""
    values = (source.get(key) for key in keys) if isinstance(source, dict) else ()
    return _storable(next((value for value in values if isinstance(value, str)), ""))


def _storable(value: object) -> str:
    """A host that cuts a string may leave half a surrogate pair. No path can hold that, or a NUL."""
    return value.replace("\0", "").encode(errors="replace").decode() if isinstance(value, str) else ""


def mapping(value: Any) -> Payload:
    """Some hosts send an object as a string of JSON."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def with_tool(event: Event, tool: str, given: Any) -> Event:
    """Hosts name their tools and arguments differently, but there are only these few shapes."""
    arguments, tool = mapping(given), tool.lower()
    if re.match(r"mcp[_:]|lorebook", tool):
        return event._replace(moment="")
    command, path = text(arguments, "command", "cmd"), text(arguments, *_PATHS)
    patch = command or text(arguments, "input", "patch", "patchText") or _storable(given)
    if "*** Begin Patch" in patch:
        from lorebook.agents.adapters.patches import edits

        return event._replace(edits=tuple(edits(patch)), command="" if "patch" in tool else command)
    if not path:
        return event._replace(command=command)
    if tool in _READS:
        return event._replace(reads=(path,))
    if not re.search("edit|write|create|replace|delete|insert", tool):
        return event
    return event._replace(edits=(_edit(path, arguments),))


def _edit(path: str, arguments: Payload) -> Edit:
    if any(isinstance(arguments.get(key), str) for key in ("content", "contents", "file_text")):
        return Edit(path, text(arguments, "content", "contents", "file_text").replace("\r\n", "\n"))
    listed = arguments["edits"] if isinstance(arguments.get("edits"), list) else [arguments]
    pairs = (
        (text(e, "old_string", "oldString", "old_str"), text(e, "new_string", "newString", "new_str"))
        for e in listed
    )
    everywhere = any(arguments.get(key) is True for key in ("replace_all", "replaceAll", "allow_multiple"))
    return Edit(path, None, tuple(pair for pair in pairs if any(pair)), everywhere)


def nested_reply(answer: Answer, name: str) -> Payload | None:
    """Claude Code's shapes. Codex takes the same, and drops a reply that has any other key."""
    if answer.verdict == "continue":
        return {"decision": "block", "reason": answer.text}
    decision = {"permissionDecision": answer.verdict, "permissionDecisionReason": answer.text}
    said = decision if answer.verdict else {"additionalContext": answer.text}
    return {"hookSpecificOutput": {"hookEventName": name, **said}} if answer.text else None
